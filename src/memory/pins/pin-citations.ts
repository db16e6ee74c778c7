// Pins for the lines that a text cites, among those that the agent had read.

import { posix } from 'node:path';
import { splitLines } from '../../base/hunks';
import { escapeRegExp } from '../../base/text';
import { CodeText, nameHash } from './code-text';
import { createMarker, neighboursAround, settingOf, withUsedScopes } from './marks';
import {
  type Block,
  type FilePin,
  type Indent,
  type LineRange,
  type Mark,
  mergeRanges,
  spanHash,
  spanLength,
  type TokenSpan,
} from './pin';
import { hasWord, pinLines } from './pin-changes';
import { type CurrentFile, commentedParts, pinIndent, surroundingsFor } from './surroundings';
import { syntaxForPath } from './syntax';

/** Lines that were read, as hashes only. */
export interface Excerpt extends Pick<Block, 'commented' | 'scopes' | 'statements'> {
  start: number;
  /** One for each line, as are `indents` and `marks`. */
  spans: (TokenSpan | null)[];
  indents?: (Indent | null)[];
  marks?: (Mark | null)[];
  definitions: [name: number, ...LineRange][];
}

export interface Reading {
  path: string;
  excerpt?: Excerpt;
}

/** A file that is named with no line or symbol is pinned whole, up to this length. */
const MAX_WHOLE_FILE_LINES = 300;

const DEFINITION =
  /\b(?:function\*?|class|interface|type|enum|struct|trait|const|let|var|val|def|fn|fun|func(?: \([^)]*\))?|define) +([\w$]+)|^\s*(?:[\w<>*]+ +){0,4}\*?([\w$]+) *(?:=(?!=)|\(.*\{$)/;

const indentColumn = (line: string) => line.search(/\S/);

/** The last line of the indented body that follows a line, with its closing bracket. */
function endOfBody(lines: readonly string[], first: number): number {
  const depth = indentColumn(lines[first] ?? '');
  let last = first;
  for (let at = first + 1; at < lines.length && at < first + MAX_WHOLE_FILE_LINES; at++) {
    const line = lines[at] ?? '';
    if (indentColumn(line) < 0) continue;
    if (indentColumn(line) < depth || (indentColumn(line) === depth && !/^\s*[{})\]]/.test(line))) break;
    last = at;
  }
  return last;
}

/** `currentFile` is called only for an excerpt that does not start at line 1. */
export function makeExcerpt(path: string, content: string, start = 1, currentFile?: () => CurrentFile): Excerpt {
  const lines = splitLines(content);
  const text = new CodeText(lines, syntaxForPath(path), start > 1);
  const pinned = lines.map((line, at) => (hasWord(line) ? pinLines(text, at) : undefined));
  const spans = pinned.map((line): TokenSpan | null => (line ? [spanLength(line.span), spanHash(line.span), 1] : null));
  const file = start > 1 && currentFile ? currentFile() : { text };
  const commented = commentedParts(
    text,
    pinned.filter((line) => !!line),
    file,
  );
  const indents = text.syntax.indentation && pinned.map((line) => (line && pinIndent(text, line, file.text)) ?? null);
  const definitions = lines.flatMap((line, at): Excerpt['definitions'] => {
    const found = line.length < 300 ? DEFINITION.exec(line) : null;
    const name = found?.[1] ?? found?.[2];
    return name ? [[nameHash(name), start + at, start + endOfBody(lines, at)]] : [];
  });
  const setting = settingOf(text, start, start > 1 ? file.text : undefined);
  const { scopes, statements, markPart } = createMarker();
  const marks = pinned.map((line) => {
    if (!line) return null;
    // Two copies make the marker count the line's twins, so that none of them can stand in for it.
    const span: TokenSpan = [spanLength(line.span), spanHash(line.span), setting.text.isPartial ? 1 : 2];
    return markPart(span, setting.text, setting.text.firstToken(setting.shift + line.from), line.at - line.from);
  });
  return { start, spans, definitions, commented, indents, marks, scopes, statements };
}

export function pinRanges(excerpt: Excerpt, ranges: readonly LineRange[]): Block[] {
  const { start, spans, commented, scopes, statements } = excerpt;
  return mergeRanges(ranges).flatMap(([first, last]): Block[] => {
    const from = Math.max(first, start);
    const to = Math.min(last, start + spans.length - 1);
    const within = <Item>(items: (Item | null)[]) =>
      items.slice(from - start, to - start + 1).filter((item) => item !== null);
    const parts = from > to ? [] : within(spans);
    if (parts.length === 0) return [];
    const own = {
      parts,
      commented,
      indents: excerpt.indents && within(excerpt.indents),
      marks: excerpt.marks && within(excerpt.marks),
    };
    const neighbours = neighboursAround(from - start, to - start + 1, (line) => {
      const [span, mark] = [spans[line], excerpt.marks?.[line]];
      return span && mark ? [span, mark] : undefined;
    });
    return [
      withUsedScopes({
        lines: [from, to],
        parts,
        absent: [],
        removed: [],
        ...surroundingsFor(parts, own),
        scopes,
        statements,
        neighbours,
      }),
    ];
  });
}

/** Where the excerpt defines the names that the text writes as code. */
export function citedDefinitions(text: string, { definitions }: Excerpt): LineRange[] {
  const asCode = text.match(/`[^`\n]+`|\b\w+(?:_|[a-z][A-Z])\w+|\b\w+(?=\()/g) ?? [];
  const names = new Set(asCode.flatMap((code) => code.match(/[\w$]{3,}(?![\w$]*[./]\w{1,4}\b)/g) ?? []).map(nameHash));
  return definitions.filter(([name]) => names.has(name)).map(([, from, to]) => [from, to]);
}

function citedBlocks(text: string, reading: Reading): Block[] {
  const name = escapeRegExp(posix.basename(reading.path));
  const place = String.raw`(?:(?::|#L|\W{1,3}(?:at |on )?lines? )(\d+)(?:[-–]L?(\d+))?)?`;
  const mentions = [
    ...text.matchAll(new RegExp(String.raw`(?<![\w./-])((?:[\w.-]*/)*${name})(?!\w)${place}`, 'g')),
  ].filter(([, path = '']) => `/${reading.path}`.endsWith(`/${path.replace(/^\.\//, '')}`));
  const { excerpt } = reading;
  if (!excerpt) return [];
  const numbered = mentions.flatMap(([, , from, to = from]): LineRange[] => (from ? [[Number(from), Number(to)]] : []));
  const ranges = [...numbered, ...citedDefinitions(text, excerpt)];
  const isWholeFile = ranges.length === 0 && mentions.length > 0 && excerpt.spans.length <= MAX_WHOLE_FILE_LINES;
  return pinRanges(excerpt, isWholeFile ? [[1, Number.MAX_SAFE_INTEGER]] : ranges);
}

export function pinCitations(text: string, readings: readonly Reading[]): FilePin[] {
  const pins = new Map<string, Map<string, Block>>();
  for (const reading of readings) {
    for (const block of citedBlocks(text, reading)) {
      pins.set(reading.path, (pins.get(reading.path) ?? new Map()).set(String(block.lines), block));
    }
  }
  return [...pins].map(([path, blocks]) => ({ path, blocks: [...blocks.values()] }));
}
