// Files that are not data: one that is all Grove's, and one in which Grove has a marked block.
import { type ConfigFormat, lineEnding } from './format';

const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

/** The document is `{ text }`. */
export const wholeFile: ConfigFormat = {
  parse: (text) => ({ text: withLf(text) || undefined }),
  set: (_text, _path, value) => String(value),
  remove: () => '',
};

export const BLOCK_START = '<!-- grove:begin -->';
export const BLOCK_END = '<!-- grove:end -->';

const BLOCKS: Readonly<Record<string, RegExp>> = {
  block: new RegExp(`^${BLOCK_START}(?:(?!${BLOCK_START})[^])*?${BLOCK_END}`, 'm'),
  // Its first versions had no end mark, and wrote a heading and one paragraph.
  grpvn:
    /^<!-- grpvn:coordination -->(?:[\s\S]*?<!-- \/grpvn:coordination -->|\s+## grpvn.*\s+Check unread.*(?:\r?\n[^\s#<].*)*)/m,
};

/** The document has each of `BLOCKS` that the text holds. */
export const markedBlocks: ConfigFormat = {
  parse(text) {
    const count = (mark: string) => text.split('\n').filter((line) => line.startsWith(mark)).length;
    if (count(BLOCK_START) > count(BLOCK_END)) throw new Error(`${BLOCK_START} has no ${BLOCK_END}`);
    return Object.fromEntries(Object.entries(BLOCKS).map(([name, block]) => [name, block.exec(withLf(text))?.[0]]));
  },

  set(text, [name = ''], value) {
    const eol = lineEnding(text);
    const pattern = BLOCKS[name] as RegExp;
    const block = String(value).replaceAll('\n', eol);
    return pattern.test(text) ? text.replace(pattern, () => block) : (text && text + eol) + block + eol;
  },

  remove(text, [name = '']) {
    const found = BLOCKS[name]?.exec(text);
    if (!found) return text;
    const before = text.slice(0, found.index);
    const after = text.slice(found.index + found[0].length).replace(/^\r?\n/, '');
    const trimmed = before.replace(/\r?\n$/, '');
    // The line break that came with the block stays if two of the user's lines would otherwise become one.
    return (after && !trimmed.endsWith('\n') ? before : trimmed) + after;
  },
};
