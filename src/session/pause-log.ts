// The lines of pauses.log: `pause TIME`, `resume TIME`, `turn ID` for a prompt that was skipped, and `older BASE64`, a Bloom
// filter of the turns that no longer have a line.
import { createHash } from 'node:crypto';

interface Span {
  from: number;
  to: number;
}

interface Pauses {
  spans: Span[];
  /** Oldest first. */
  turns: Set<string>;
  older?: Buffer;
  /** The start of a pause that has not ended. */
  openSince?: number;
}

const TURNS_KEPT = 250;
const SPANS_KEPT = 500;
/** With four bits a turn, it wrongly holds 0.1% of other turns once it has 20,000, and 2.5% once it has 50,000. */
const FILTER_BYTES = 48 * 1024;

function filterBits(turn: string): { byte: number; mask: number }[] {
  const hash = createHash('sha256').update(turn).digest();
  return [0, 4, 8, 12].map((at) => {
    const bit = hash.readUInt32BE(at) % (8 * FILTER_BYTES);
    return { byte: bit >>> 3, mask: 1 << (bit & 7) };
  });
}

export const isInFilter = (filter: Buffer, turn: string): boolean =>
  filterBits(turn).every(({ byte, mask }) => (filter[byte] ?? 0) & mask);

export function parsePauses(text: string): Pauses {
  const pauses: Pauses = { spans: [], turns: new Set() };
  for (const [, kind, value = ''] of text.matchAll(/^(\w+) (\S+)/gm)) {
    const from = pauses.openSince;
    if (kind === 'turn') pauses.turns.add(value);
    if (kind === 'older') pauses.older = Buffer.from(value, 'base64');
    if (kind === 'resume' && from !== undefined) pauses.spans.push({ from, to: Number(value) });
    if (kind === 'pause' || kind === 'resume') pauses.openSince = kind === 'pause' ? Number(value) : undefined;
  }
  return pauses;
}

/** At most `count` spans that cover all of these, and as little else as can be. */
function joinNearest(spans: readonly Span[], count: number): Span[] {
  const joinWithin = (sorted: readonly Span[], gap: number) => {
    const joined: Span[] = [];
    for (const { from, to } of sorted) {
      const last = joined.at(-1);
      if (last && from - last.to <= gap) last.to = Math.max(last.to, to);
      else joined.push({ from, to });
    }
    return joined;
  };
  const apart = joinWithin(
    spans.toSorted((a, b) => a.from - b.from),
    0,
  );
  const gaps = apart.slice(1).map(({ from }, index) => from - (apart[index] as Span).to);
  return joinWithin(apart, gaps.sort((a, b) => b - a)[count - 1] ?? 0);
}

/**
 * A shorter log that keeps out at least the same turns. A transcript may be imported years later, so nothing can be
 * dropped: old turns go into the filter, and pauses that lie close together become one.
 */
export function foldPauses(text: string): string {
  const { spans, turns, older, openSince } = parsePauses(text);
  const filter = Buffer.alloc(FILTER_BYTES);
  older?.copy(filter);
  const all = [...turns];
  for (const { byte, mask } of all.slice(0, -TURNS_KEPT).flatMap(filterBits)) filter[byte] = (filter[byte] ?? 0) | mask;
  const lines = [
    `older ${filter.toString('base64')}`,
    ...joinNearest(spans, SPANS_KEPT).flatMap(({ from, to }) => [`pause ${from}`, `resume ${to}`]),
    ...all.slice(-TURNS_KEPT).map((turn) => `turn ${turn}`),
    ...(openSince === undefined ? [] : [`pause ${openSince}`]),
  ];
  return `${lines.join('\n')}\n`;
}
