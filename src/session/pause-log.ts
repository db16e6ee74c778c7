// The lines of pauses.log: `pause TIME`, `resume TIME`, and `turn ID TIME` for a prompt that was skipped.

interface Span {
  from: number;
  to: number;
}

interface Pauses {
  spans: Span[];
  /** The time of each turn's prompt, oldest first. Release 0.1.0 noted none. */
  turns: Map<string, number | undefined>;
  /** The start of a pause that has not ended. */
  openSince?: number;
}

const MAX_ENTRIES = 1000;
const TURNS_KEPT = 250;
const SPANS_KEPT = 500;
/** How far the time of a prompt in a transcript may be from that of its hook. */
const MARGIN_MS = 60_000;

export function parsePauses(text: string): Pauses {
  const pauses: Pauses = { spans: [], turns: new Map() };
  for (const [, kind, value = '', time] of text.matchAll(/^(\w+) (\S+)(?: (\d+))?/gm)) {
    const from = pauses.openSince;
    if (kind === 'turn') pauses.turns.set(value, time ? Number(time) : undefined);
    if (kind === 'resume' && from !== undefined) pauses.spans.push({ from, to: Number(value) });
    if (kind !== 'turn') pauses.openSince = kind === 'pause' ? Number(value) : undefined;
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
 * A shorter log that keeps out at least the same turns, or undefined if this one is short enough. A transcript may be
 * imported years later, so nothing can be dropped: old turns become pauses, and pauses that lie close together become one.
 */
export function foldPauses(text: string): string | undefined {
  const { spans, turns, openSince } = parsePauses(text);
  const timed = [...turns].flatMap(([id, at]) => (at === undefined ? [] : { id, at }));
  if (spans.length + timed.length <= MAX_ENTRIES) return undefined;
  const ofOldTurns = timed.slice(0, -TURNS_KEPT).map(({ at }) => ({ from: at - MARGIN_MS, to: at + MARGIN_MS }));
  const lines = [
    ...[...turns].flatMap(([id, at]) => (at === undefined ? `turn ${id}` : [])),
    ...joinNearest([...spans, ...ofOldTurns], SPANS_KEPT).flatMap(({ from, to }) => [`pause ${from}`, `resume ${to}`]),
    ...timed.slice(-TURNS_KEPT).map(({ id, at }) => `turn ${id} ${at}`),
    ...(openSince === undefined ? [] : [`pause ${openSince}`]),
  ];
  return `${lines.join('\n')}\n`;
}
