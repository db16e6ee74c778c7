import type { Hunk } from './events';

/** The hunks of one file's unified diff. A header without line numbers, as in Codex's patches, is allowed. */
export function parseHunks(lines: readonly string[]): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of lines) {
    if (line.startsWith('@@')) {
      const start = /^@@ -\S+ \+(\d+)/.exec(line)?.[1];
      hunks.push({ start: start ? Math.max(1, Number(start)) : undefined, lines: [] });
    } else if (/^[ +-]/.test(line)) hunks.at(-1)?.lines.push(line);
  }
  return hunks;
}

export const splitLines = (text: string): string[] => (text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : []);

/** One hunk that turns `before` into `after`, with up to three unchanged lines on each side. */
export function hunkBetween(before: string, after: string, start?: number): Hunk {
  const old = splitLines(before);
  const next = splitLines(after);
  const shorter = Math.min(old.length, next.length);
  let head = 0;
  while (head < shorter && old[head] === next[head]) head++;
  let tail = 0;
  while (tail < shorter - head && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  const from = Math.max(0, head - 3);
  const mark = (sign: string, lines: string[]) => lines.map((line) => sign + line);
  return {
    start: start === undefined ? undefined : start + from,
    lines: [
      ...mark(' ', old.slice(from, head)),
      ...mark('-', old.slice(head, old.length - tail)),
      ...mark('+', next.slice(head, next.length - tail)),
      ...mark(' ', old.slice(old.length - tail, old.length - tail + 3)),
    ],
  };
}
