// Files that are not data: one that is all Grove's, and one in which Grove has a marked block.
import { type ConfigFormat, lineEnding } from './format';

const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

/** The document is `{ text }`. */
export const wholeFile: ConfigFormat = {
  parse: (text) => ({ text: withLf(text) || undefined }),
  set: (_text, _path, value) => String(value),
  remove: () => '',
};

/** The document is `{ block }`: the part of the text that `pattern` matches, if any. */
export const blockFormat = (pattern: RegExp): ConfigFormat => ({
  parse: (text) => ({ block: pattern.exec(withLf(text))?.[0] }),

  set(text, _path, value) {
    const eol = lineEnding(text);
    const block = String(value).replaceAll('\n', eol);
    return pattern.test(text) ? text.replace(pattern, () => block) : (text && text + eol) + block + eol;
  },

  remove(text) {
    const found = pattern.exec(text);
    if (!found) return text;
    const before = text.slice(0, found.index);
    const after = text.slice(found.index + found[0].length).replace(/^\r?\n/, '');
    const trimmed = before.replace(/\r?\n$/, '');
    // The line break that came with the block stays if two of the user's lines would otherwise become one.
    return (after && !trimmed.endsWith('\n') ? before : trimmed) + after;
  },
});

export const BLOCK_START = '<!-- grove:begin -->';
export const BLOCK_END = '<!-- grove:end -->';

const betweenMarkers = blockFormat(new RegExp(`^${BLOCK_START}(?:(?!${BLOCK_START})[^])*?${BLOCK_END}`, 'm'));

/** Refuses a block that has lost its end marker, since it cannot tell where the user's own text resumes. */
export const groveBlock: ConfigFormat = {
  ...betweenMarkers,
  parse(text) {
    const count = (marker: string) => text.split('\n').filter((line) => line.startsWith(marker)).length;
    if (count(BLOCK_START) > count(BLOCK_END)) throw new Error(`${BLOCK_START} has no ${BLOCK_END}`);
    return betweenMarkers.parse(text);
  },
};
