// A body as the list of chunks that it arrived in, which can be compared, edited and sent on without being joined.
import type { JsonEdit } from './json-spans';

export const totalLength = (chunks: readonly Buffer[]): number => chunks.reduce((sum, { length }) => sum + length, 0);

/** The bytes from `start` to `end`, in pieces that share the memory of `chunks`. */
export function between(chunks: readonly Buffer[], start: number, end = Infinity): Buffer[] {
  const pieces: Buffer[] = [];
  let at = 0;
  for (const chunk of chunks) {
    if (at >= end) break;
    const from = Math.max(start - at, 0);
    const to = Math.min(end - at, chunk.length);
    if (from < to) pieces.push(to - from === chunk.length ? chunk : chunk.subarray(from, to));
    at += chunk.length;
  }
  return pieces;
}

/** How many bytes `chunks` and `bytes` open with alike. */
export function sharedLength(chunks: readonly Buffer[], bytes: Buffer): number {
  let at = 0;
  for (const chunk of chunks) {
    const isAlike = (from: number, to: number) => chunk.compare(bytes, at + from, at + to, from, to) === 0;
    let alike = 0;
    let most = Math.min(chunk.length, bytes.length - at);
    if (isAlike(0, most)) alike = most;
    while (alike < most) {
      const middle = Math.ceil((alike + most) / 2);
      if (isAlike(alike, middle)) alike = middle;
      else most = middle - 1;
    }
    at += alike;
    if (alike < chunk.length) break;
  }
  return at;
}

/** Insertions at one place keep their order. */
export function splice(chunks: readonly Buffer[], edits: readonly JsonEdit[]): Buffer[] {
  let at = 0;
  const pieces = edits
    .toSorted((a, b) => a.start - b.start)
    .flatMap(({ start, end, text }) => {
      const kept = between(chunks, at, start);
      at = end;
      return [...kept, Buffer.from(text)];
    });
  return [...pieces, ...between(chunks, at)];
}
