// The shape of a pin. Its tuples are the stored and synced format: a memory holds dozens, so they are kept compact.

export type LineRange = [from: number, to: number];

/**
 * A stretch of code, known only by its length in tokens and their hash. `copies` is how many times it should occur in
 * its file. `lines` holds the hashes of the lines that it covers, and is dropped when the memory is saved.
 */
export type TokenSpan = [tokens: number, hash: number, copies: number, ...lines: number[]];

export const spanLength = ([tokens]: TokenSpan): number => tokens;
export const spanHash = ([, hash]: TokenSpan): number => hash;
export const spanCopies = ([, , copies]: TokenSpan): number => copies;

/**
 * How far a line is indented: the hash of its part, how many copies are indented this way, which of its tokens
 * starts the line, the width of the white space, and how many lines it is nested under, or -1 if that is not known.
 */
export type Indent = [part: number, copies: number, token: number, width: number, depth: number];

/** In place of a scope's index: the file itself, and no scope in particular. */
export const TOP = -1;
export const ANYWHERE = -2;

/**
 * What a span's tokens do not say: the hash of its form, the index of its scope, how many copies have both, if that is
 * more than one, and the index of the statement that it is a piece of.
 */
export type Mark = [form: number, scope: number, copies?: number, statement?: number];

/** The span and the mark of a part's statement, which still match after a formatter has joined its lines. */
export type Statement = [tokens: number, hash: number, form: number, scope: number, copies: number];

/**
 * A function, block, call or key: the hash of its header, and the index of the scope around it, which comes earlier in
 * the list. One whose header was not in the diff has ANYWHERE around it.
 */
export type ScopeEntry = [header: number, parent: number];

/** A line that is not pinned, but shows where the block was: its span, its scope, and -1 for above or 1 for below. */
export type Neighbour = [tokens: number, hash: number, scope: number, side: number];

/** One run of changed or cited lines. */
export interface Block {
  /** Its line numbers when it was pinned, if the host gave them. */
  lines?: LineRange;
  /** All of its lines at once, which still match after a formatter has joined some of them. */
  whole?: TokenSpan;
  /** Its lines one by one, which still match after some have moved. None for a deletion. */
  parts: TokenSpan[];
  /** The text that the change replaced: the file must hold no more than `copies` of each. */
  absent: TokenSpan[];
  /** Hashes of the lines that it removed. */
  removed: number[];
  /** The parts that were inside block comments when pinned, and how many copies of each. */
  commented?: [part: number, copies: number][];
  /** Only in a language where indentation has a meaning. */
  indents?: Indent[];
  /** One for each part. Pins of format 1 have none, nor the fields below. */
  marks?: Mark[];
  wholeMark?: Mark;
  scopes?: ScopeEntry[];
  neighbours?: Neighbour[];
  statements?: Statement[];
  /** The hash of the file from which the scopes were taken. It is dropped when the memory is saved. */
  seenIn?: number;
}

/** A scope and those around it, ending in TOP or ANYWHERE. A pin from outside may hold any numbers. */
export function scopeChain({ scopes }: Pick<Block, 'scopes'>, entry: number): number[] {
  const chain = [entry];
  for (let at = entry; at >= 0; chain.push(at)) {
    const parent = scopes?.[at]?.[1] ?? ANYWHERE;
    at = parent < at ? parent : ANYWHERE;
  }
  return chain;
}

export interface FilePin {
  path: string;
  /** Pins the absence of the whole file. */
  deleted?: boolean;
  blocks: Block[];
}

/** Line numbers from hosts and transcripts are unchecked input. */
export const isLineNumber = (value: number | undefined): value is number =>
  value !== undefined && Number.isInteger(value) && value >= 1 && value < 2 ** 31;

/** Sorted, with those that touch or overlap joined. */
export function mergeRanges(ranges: readonly (LineRange | undefined)[]): LineRange[] {
  const merged: LineRange[] = [];
  for (const [from, to] of ranges.filter((range) => !!range).sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && from <= last[1] + 1) last[1] = Math.max(last[1], to);
    else merged.push([from, to]);
  }
  return merged;
}

/** `src/cart.js:3-9,14` */
export function formatLocation(
  path: string,
  ranges: readonly LineRange[],
  maxRanges = Number.POSITIVE_INFINITY,
): string {
  const shown = ranges.slice(0, maxRanges).map(([from, to]) => (from === to ? from : `${from}-${to}`));
  return ranges.length > 0 ? `${path}:${shown.join(',')}${ranges.length > maxRanges ? ',…' : ''}` : path;
}
