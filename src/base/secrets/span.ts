/** The start and end offset of a stretch of text. */
export type Span = readonly [start: number, end: number];

export const REDACTED = '[redacted]';

/** Where the last group of a match stands. It must end the match. */
export function lastGroupSpan(match: RegExpExecArray): Span {
  const end = match.index + match[0].length;
  return [end - (match.at(-1) ?? '').length, end];
}

/** The match of a sticky pattern at an offset. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

export const textBefore = (text: string, at: number, length: number): string =>
  text.slice(Math.max(0, at - length), at);
