// A file as the model sees it, which is its lines, and all that the model does not see: encoding, byte-order mark and
// line endings. Decoding a file and encoding it again gives the same bytes.
import { isUtf8 } from 'node:buffer';

type Encoding = 'utf8' | 'utf16le' | 'utf16be';

export interface TextFile {
  lines: string[];
  /** The ending of each line. The last may be empty. */
  endings: string[];
  encoding: Encoding;
  hasBom: boolean;
  /** The lines that are not valid UTF-8. They are read as Windows-1252, which has a character for every byte. */
  legacy: ReadonlySet<number>;
}

/** New text for a file. */
export interface Revision {
  lines: string[];
  /** For each line, the old line that it is, replaces or stands next to. It gets that line's ending and encoding. */
  origins: number[];
  endsInNewline: boolean;
}

const BOMS: Record<Encoding, Buffer> = {
  utf8: Buffer.from([0xef, 0xbb, 0xbf]),
  utf16le: Buffer.from([0xff, 0xfe]),
  utf16be: Buffer.from([0xfe, 0xff]),
};
/** Bytes 0x80 to 0x9f, where Windows-1252 differs from Latin-1. Some versions of Node decode the two alike. */
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';
const SNIFFED_LENGTH = 8000;

const isAscii = (text: string) => !/[\x80-\uffff]/.test(text);

/** Without a byte-order mark, UTF-16 shows by the zero in every other byte of mostly Latin text. */
function guessEncoding(bytes: Buffer): Encoding {
  const start = bytes.subarray(0, SNIFFED_LENGTH);
  const [even, odd] = [0, 1].map((side) => start.filter((byte, at) => byte === 0 && at % 2 === side).length);
  if (start.length < 4) return 'utf8';
  if (even === 0 && Number(odd) > start.length * 0.4) return 'utf16le';
  return odd === 0 && Number(even) > start.length * 0.4 ? 'utf16be' : 'utf8';
}

/** A carriage return alone ends a line only in a file that has no line feed, or at the very end. */
function splitAtEndings(text: string): Pick<TextFile, 'lines' | 'endings'> {
  const pieces = text.split(text.includes('\n') ? /((?<!\r)(?:\r*\n|\r+$))/ : /(\r)/);
  if (pieces.at(-1) === '') pieces.pop();
  else pieces.push('');
  return { lines: pieces.filter((_, at) => at % 2 === 0), endings: pieces.filter((_, at) => at % 2 === 1) };
}

/** Undefined for a binary file. */
export function decodeFile(bytes: Buffer): TextFile | undefined {
  const marked = (Object.keys(BOMS) as Encoding[]).find((name) =>
    bytes.subarray(0, BOMS[name].length).equals(BOMS[name]),
  );
  const encoding = marked ?? guessEncoding(bytes);
  const body = bytes.subarray(marked ? BOMS[marked].length : 0);
  if (encoding !== 'utf8' && body.length % 2 === 1) return undefined;
  const isLegacy = encoding === 'utf8' && !isUtf8(body);
  const text =
    encoding === 'utf16be'
      ? Buffer.from(body).swap16().toString('utf16le')
      : body.toString(isLegacy ? 'latin1' : encoding);
  if (text.slice(0, SNIFFED_LENGTH).includes('\0')) return undefined;
  const { lines, endings } = splitAtEndings(text);
  const legacy = new Set<number>();
  for (const [at, line] of isLegacy ? lines.entries() : []) {
    if (isAscii(line)) continue;
    const raw = Buffer.from(line, 'latin1');
    if (!isUtf8(raw)) legacy.add(at);
    lines[at] = legacy.has(at)
      ? line.replace(/[\x80-\x9f]/g, (byte) => WINDOWS_1252.charAt(byte.charCodeAt(0) - 0x80))
      : raw.toString();
  }
  return { lines, endings, encoding, hasBom: marked !== undefined, legacy };
}

/** The file's text with a line feed after every line, the last one too. */
export const plainText = ({ lines }: Pick<TextFile, 'lines'>): string =>
  lines.length > 0 ? `${lines.join('\n')}\n` : '';

/** A model may send a byte-order mark, which the file keeps anyway. */
export const withoutBom = ({ hasBom, lines }: TextFile, text: string): string =>
  hasBom && !lines[0]?.startsWith('\ufeff') ? text.replace(/^\ufeff/, '') : text;

function encodeLegacy(line: string): Buffer {
  const bytes = line.replace(/[^\0-\x7f\xa0-\xff]/gu, (character) => {
    const at = WINDOWS_1252.indexOf(character);
    if (at >= 0) return String.fromCharCode(0x80 + at);
    throw new Error(
      `The file is not UTF-8, and its encoding has no "${character}". Nothing was written. Use another character or an escape.`,
    );
  });
  return Buffer.from(bytes, 'latin1');
}

/** Tells whether a line is to be written as Windows-1252, in a file that has such lines. */
function legacyRule({ lines, legacy, hasBom }: TextFile): (line: string, origin: number) => boolean {
  const known = new Map(lines.flatMap((line, at) => (isAscii(line) ? [] : [[line, legacy.has(at)] as const])));
  const isMostlyLegacy = !hasBom && legacy.size * 2 > lines.filter((line) => !isAscii(line)).length;
  return (line, origin) => {
    const old = lines[origin] ?? '';
    if (line === old) return legacy.has(origin);
    return known.get(line) ?? (isAscii(old) ? isMostlyLegacy : legacy.has(origin));
  };
}

/** The bytes of `file` with new text. Throws if its encoding cannot hold that text. */
export function encodeFile(file: TextFile, { lines, origins, endsInNewline }: Revision): Buffer {
  const { endings, encoding, hasBom, legacy } = file;
  const usual = endings.at(-2) || endings[0] || '\n';
  const ended = lines.map((line, at) => {
    const isLast = at === lines.length - 1;
    if (isLast && !endsInNewline) return line;
    const ending = endings[origins[at] ?? 0] || usual;
    return line + (isLast || ending.endsWith('\n') ? ending : usual);
  });
  const bom = hasBom ? [BOMS[encoding]] : [];
  if (legacy.size > 0) {
    const isLegacy = legacyRule(file);
    const encoded = ended.map((line, at) =>
      isLegacy(lines[at] ?? '', origins[at] ?? 0) ? encodeLegacy(line) : Buffer.from(line),
    );
    return Buffer.concat([...bom, ...encoded]);
  }
  const body = Buffer.from(ended.join(''), encoding === 'utf8' ? 'utf8' : 'utf16le');
  return Buffer.concat([...bom, encoding === 'utf16be' ? body.swap16() : body]);
}
