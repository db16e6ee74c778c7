// A text's tokens, and the search for a span among them.

import { maskSource } from './mask';
import type { LineRange, TokenSpan } from './pin';
import { spanLength } from './pin';
import { Scopes } from './scopes';
import { commentedLines, indentDepths, type Syntax, syntaxForPath } from './syntax';
import { BASE, hashWord, isWordChar, MAY_END, MAY_START, tokenize } from './tokens';
import { unwrap } from './unwrap';

const WIDEST_LINE = 160;
const MAX_SCANS = 12;

/** Words too common to help identify a line. */
const KEYWORDS = new Set(
  `return null nil None undefined true false True False else elif if end fi done break continue pass try catch finally
  except default const let var self this err error throw raise await async for while void int div span`
    .split(/\s+/)
    .map((word) => hashWord(word)),
);

function power(exponent: number): number {
  let result = 1;
  for (let factor = BASE, left = exponent; left > 0; left >>= 1, factor = Math.imul(factor, factor)) {
    if (left & 1) result = Math.imul(result, factor);
  }
  return result;
}

const liesBetweenEdges = (gaps: Uint8Array, start: number, length: number) =>
  (gaps[start] ?? 0) & MAY_START && (gaps[start + length] ?? 0) & MAY_END;

/** Kept small and apart, so that it is soon compiled in a process that has just started. */
function scan(prefixes: Int32Array, gaps: Uint8Array, length: number, hash: number): number[] {
  const starts: number[] = [];
  const shift = power(length);
  for (let start = 0, end = length; end < prefixes.length; start++, end++) {
    const found = ((prefixes[end] ?? 0) - Math.imul(prefixes[start] ?? 0, shift)) | 0;
    if (found === hash && liesBetweenEdges(gaps, start, length)) starts.push(start);
  }
  return starts;
}

export const nameHash = (name: string): number => hashWord(name);

export class CodeText {
  readonly source: string;
  readonly #prefixes: Int32Array;
  readonly #offsets: Int32Array;
  readonly #gaps: Uint8Array;
  readonly #lineStarts: Int32Array;
  readonly #lineEnds: Int32Array;
  readonly #startsByLength = new Map<number, Map<number, number[]>>();
  readonly #scansByLength = new Map<number, Map<number, number[]>>();
  #lineStartsByHash: Map<number, number[]> | undefined;
  #mask: string | undefined;
  #scopes: Scopes | undefined;
  #commented: boolean[] | undefined;
  #depths: (number | undefined)[] | undefined;
  #rejoined: CodeText | false | undefined;
  #unwrapped: CodeText | false | undefined;

  constructor(
    readonly lines: readonly string[],
    readonly syntax: Syntax = syntaxForPath(''),
    /** It does not begin at the top of its file, so it may begin in a string, a comment or any scope. */
    readonly isPartial = false,
  ) {
    this.source = lines.join('\n');
    const tokens = tokenize(this.source, lines.length);
    this.#prefixes = tokens.prefixes;
    this.#offsets = tokens.offsets;
    this.#gaps = tokens.gaps;
    this.#lineStarts = tokens.lineStarts;
    this.#lineEnds = tokens.lineEnds;
  }

  get mask(): string {
    this.#mask ??= maskSource(this.source, this.syntax.grammar);
    return this.#mask;
  }

  get scopes(): Scopes {
    this.#scopes ??= new Scopes(this, this.syntax.grammar, this.isPartial);
    return this.#scopes;
  }

  /** Of all its tokens. */
  get hash(): number {
    return this.#prefixes.at(-1) ?? 0;
  }

  offsetOf(token: number): number {
    return this.#offsets[token] ?? this.source.length;
  }

  offsetAfter(token: number): number {
    const { source } = this;
    let at = this.offsetOf(token);
    if (isWordChar(source.charCodeAt(at))) while (isWordChar(source.charCodeAt(at + 1))) at++;
    return at + 1;
  }

  get commented(): readonly boolean[] {
    this.#commented ??= commentedLines(this.lines, this.source, this.syntax);
    return this.#commented;
  }

  get depths(): readonly (number | undefined)[] {
    this.#depths ??= indentDepths(this.lines, this.commented, this.syntax);
    return this.#depths;
  }

  /** The text without the brackets that a formatter has put around long expressions, if it has any. */
  get unwrapped(): CodeText | undefined {
    if (this.#unwrapped === undefined) {
      const lines = this.syntax.wraps && unwrap(this.lines);
      this.#unwrapped = lines ? new CodeText(lines, this.syntax) : false;
    }
    return this.#unwrapped || undefined;
  }

  /** As `unwrapped`, but only where the expression is short enough for a formatter to put it on one line. */
  get rejoined(): CodeText | undefined {
    if (this.#rejoined === undefined) {
      const lines = this.syntax.wraps && !this.isPartial && unwrap(this.lines, WIDEST_LINE);
      this.#rejoined = lines ? new CodeText(lines, this.syntax) : false;
    }
    return this.#rejoined || undefined;
  }

  /** The first token from this line on. */
  firstToken(line: number): number {
    return this.#tokens(line, this.lines.length)[0];
  }

  /** The line that holds a token, counted from 0. */
  lineAtToken(token: number): number {
    let low = 0;
    let high = this.#lineEnds.length - 1;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#lineEnds[middle] ?? 0) > token) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  lineOpenedBy(token: number): number | undefined {
    const line = this.lineAtToken(token);
    return this.#lineStarts[line] === token ? line : undefined;
  }

  endsLine(token: number): boolean {
    return this.#lineEnds[this.lineAtToken(token)] === token + 1;
  }

  /** Lines `from` up to `to`, counted from 0. Undefined if they hold no token. */
  span(from: number, to: number): TokenSpan | undefined {
    const [start, end] = this.#tokens(from, to);
    return end > start ? [end - start, this.#hash(start, end, power(end - start)), 1] : undefined;
  }

  lineHashes(from: number, to: number): number[] {
    return this.lines.slice(from, to).flatMap((_, index) => this.span(from + index, from + index + 1)?.[1] ?? []);
  }

  /** Whether these lines are specific enough to find again. `}` and `return null` are not. */
  isDistinctive(from: number, to: number): boolean {
    const [start, end] = this.#tokens(from, to);
    let weight = 0;
    for (let token = start; token < end && weight < 12; token++) {
      const [at, after] = [this.offsetOf(token), this.offsetAfter(token)];
      const isName = isWordChar(this.source.charCodeAt(at)) && !KEYWORDS.has(hashWord(this.source, at, after));
      if (isName) weight += after - at;
    }
    const isAllThereIs = from === 0 && to === this.lines.length;
    return weight >= 12 || (end - start >= 3 && weight >= (isAllThereIs ? 2 : 5));
  }

  /** The first token of each occurrence that begins and ends where a line could. */
  find([length, hash]: TokenSpan): readonly number[] {
    const indexed = this.#startsByLength.get(length);
    if (indexed) return indexed.get(hash) ?? [];
    const scans = this.#scansByLength.get(length) ?? new Map<number, number[]>();
    // An index costs as much as many scans, and most lengths are asked for once or twice.
    if (scans.has(hash) || scans.size < MAX_SCANS) {
      const found = scans.get(hash) ?? scan(this.#prefixes, this.#gaps, length, hash);
      this.#scansByLength.set(length, scans.set(hash, found));
      return found;
    }
    const starts = new Map<number, number[]>();
    const shift = power(length);
    for (let start = 0; start + length < this.#gaps.length; start++) {
      if (!liesBetweenEdges(this.#gaps, start, length)) continue;
      const found = this.#hash(start, start + length, shift);
      starts.get(found)?.push(start) ?? starts.set(found, [start]);
    }
    this.#startsByLength.set(length, starts);
    return starts.get(hash) ?? [];
  }

  /**
   * Only the occurrences that are one whole line.
   * Faster than `find`, which scans the text once for each span length.
   */
  findLines([, hash]: TokenSpan): readonly number[] {
    if (!this.#lineStartsByHash) {
      const starts = new Map<number, number[]>();
      for (let line = 0; line < this.#lineStarts.length; line++) {
        const start = this.#lineStarts[line] ?? 0;
        const end = this.#lineEnds[line] ?? 0;
        if (end === start) continue;
        const found = this.#hash(start, end, power(end - start));
        starts.get(found)?.push(start) ?? starts.set(found, [start]);
      }
      this.#lineStartsByHash = starts;
    }
    return this.#lineStartsByHash.get(hash) ?? [];
  }

  /** Those that are one whole line, or if there is none, the others. */
  occurrences(span: TokenSpan): readonly number[] {
    const lines = this.findLines(span);
    return lines.length > 0 ? lines : this.find(span);
  }

  has(span: TokenSpan, copies = 1): boolean {
    return this.findLines(span).length >= copies || this.find(span).length >= copies;
  }

  /** The lines, counted from 1, of the occurrence nearest to line `near`. */
  locate(span: TokenSpan, near: number): LineRange | undefined {
    const target = this.#lineStarts[near - 1] ?? this.#gaps.length;
    const [start] = this.occurrences(span).toSorted((a, b) => Math.abs(a - target) - Math.abs(b - target));
    return start === undefined
      ? undefined
      : [this.lineAtToken(start) + 1, this.lineAtToken(start + spanLength(span) - 1) + 1];
  }

  #tokens(from: number, to: number): [number, number] {
    let first = from;
    while (first < to && this.#lineStarts[first] === this.#lineEnds[first]) first++;
    return first < to ? [this.#lineStarts[first] ?? 0, this.#lineEnds[to - 1] ?? 0] : [0, 0];
  }

  #hash(start: number, end: number, shift: number): number {
    return ((this.#prefixes[end] ?? 0) - Math.imul(this.#prefixes[start] ?? 0, shift)) | 0;
  }
}
