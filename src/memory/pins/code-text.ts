// Reduces code to a stream of tokens that a formatter does not change: no white space, one kind of quote, no brackets
// around an arrow function's only parameter, and no trailing comma or semicolon. The stream is the same in every
// language and only finds a line: `form.ts` checks what it leaves out. Stored pins are hashes of this stream, so any
// change to these rules is a new store format.

import { maskSource } from './mask';
import type { LineRange, TokenSpan } from './pin';
import { spanLength } from './pin';
import { Scopes } from './scopes';
import { commentedLines, indentDepths, type Syntax, syntaxForPath } from './syntax';
import { unwrap } from './unwrap';

const BASE = 0x01000193;
const MAX_SCANS = 4;
const MAY_START = 1;
const MAY_END = 2;
const COMMA = 44;
const SEMICOLON = 59;
const DOUBLE_QUOTE = 34;
const SINGLE_QUOTE = 39;

const LONE_PARAMETER = /\(([\w$]+)\)(?= ?=>)/g;

export const isWordChar = (code: number) =>
  (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || (code >= 48 && code <= 57) || code === 95 || code > 160;
const isOpener = (code: number) => code === 40 || code === 91 || code === 123;
const isCloser = (code: number) => code === 41 || code === 93 || code === 125;

function hashWord(text: string, from = 0, to = text.length): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = from; at < to; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x5bd1e995) ^ (hash >>> 13);
  return hash;
}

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

export const nameHash = (name: string): number => hashWord(name);

export class CodeText {
  /** A rolling hash: entry N covers the first N tokens, so the hash of any range takes two lookups. */
  readonly #prefixes = [0];
  /** Entry N counts the letters in the first N tokens, not counting keywords. */
  readonly #weights = [0];
  /** For the gap before each token: whether a formatter could put a line's start or end there. */
  readonly #gaps = [0];
  /** Where each token begins in `source`. */
  readonly #offsets: number[] = [];
  readonly #lineStarts: number[] = [];
  readonly #lineEnds: number[] = [];
  readonly #startsByLength = new Map<number, Map<number, number[]>>();
  readonly #scansByLength = new Map<number, Map<number, number[]>>();
  #lineStartsByHash: Map<number, number[]> | undefined;
  /** The offset of the comma that ended the last line. It becomes a token unless a closing bracket follows. */
  #pendingComma: number | undefined;
  #source: string | undefined;
  #mask: string | undefined;
  #scopes: Scopes | undefined;
  #commented: boolean[] | undefined;
  #depths: (number | undefined)[] | undefined;
  #unwrapped: CodeText | false | undefined;

  constructor(
    readonly lines: readonly string[],
    readonly syntax: Syntax = syntaxForPath(''),
    /** It does not begin at the top of its file, so it may begin in a string, a comment or any scope. */
    readonly isPartial = false,
  ) {
    let offset = 0;
    for (const line of lines) {
      this.#scan(line, offset);
      offset += line.length + 1;
    }
  }

  get source(): string {
    this.#source ??= this.lines.join('\n');
    return this.#source;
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
    this.#commented ??= commentedLines(this.lines, this.syntax);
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
    const weight = (this.#weights[end] ?? 0) - (this.#weights[start] ?? 0);
    const isAllThereIs = from === 0 && to === this.lines.length;
    return weight >= 12 || (end - start >= 3 && weight >= (isAllThereIs ? 2 : 5));
  }

  /** The first token of each occurrence that begins and ends where a line could. */
  find([length, hash]: TokenSpan): readonly number[] {
    const indexed = this.#startsByLength.get(length);
    if (indexed) return indexed.get(hash) ?? [];
    const scans = this.#scansByLength.get(length) ?? new Map<number, number[]>();
    const known = scans.get(hash);
    if (known) return known;
    // An index costs as much as several scans, and most lengths are asked for once or twice.
    const isIndexed = scans.size >= MAX_SCANS;
    const starts = isIndexed ? new Map<number, number[]>() : scans.set(hash, []);
    const gaps = this.#gaps;
    const shift = power(length);
    for (let start = 0; start + length < gaps.length; start++) {
      if (!((gaps[start] ?? 0) & MAY_START && (gaps[start + length] ?? 0) & MAY_END)) continue;
      const found = this.#hash(start, start + length, shift);
      if (isIndexed || found === hash) starts.get(found)?.push(start) ?? starts.set(found, [start]);
    }
    (isIndexed ? this.#startsByLength : this.#scansByLength).set(length, starts);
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

  #push(token: number, offset: number, weight = 0): void {
    this.#offsets.push(offset);
    const last = this.#gaps.length - 1;
    this.#prefixes.push((Math.imul(this.#prefixes[last] ?? 0, BASE) + token) | 0);
    this.#weights.push((this.#weights[last] ?? 0) + weight);
    this.#gaps.push(0);
  }

  #allow(edges: number): void {
    const last = this.#gaps.length - 1;
    this.#gaps[last] = (this.#gaps[last] ?? 0) | edges;
  }

  #scan(written: string, lineOffset: number): void {
    const indented = (written.includes('=>') ? written.replace(LONE_PARAMETER, ' $1 ') : written).trimEnd();
    const line = indented.trimStart();
    const offset = lineOffset + indented.length - line.length;
    if (line && this.#pendingComma !== undefined && !isCloser(line.charCodeAt(0)))
      this.#push(hashWord(','), this.#pendingComma);
    if (line) this.#pendingComma = undefined;
    this.#lineStarts.push(this.#gaps.length - 1);
    this.#allow(MAY_START);
    // No match may start inside a comment, so code that was commented out does not count as present.
    let inner = /^(\/[/*]|#|-- |\* |<!--)/.test(line) ? 0 : MAY_START | MAY_END;
    for (let at = 0, depth = 0; at < line.length; at++) {
      const code = line.charCodeAt(at);
      if (isWordChar(code)) {
        const from = at;
        while (isWordChar(line.charCodeAt(at + 1))) at++;
        const word = hashWord(line, from, at + 1);
        this.#push(word, offset + from, KEYWORDS.has(word) ? 0 : at + 1 - from);
      } else if (code <= 32 || code === 160) {
        if (!line.startsWith('// ', at + 1) && !line.startsWith('# ', at + 1)) continue;
        this.#allow(inner & MAY_END);
        inner = 0;
      } else if (code === SEMICOLON && ' \t}'.includes(line.charAt(at + 1))) {
        this.#allow(inner);
      } else if (code === COMMA && at === line.length - 1) {
        this.#pendingComma = offset + at;
      } else {
        const isListComma = code === COMMA && depth > 0;
        depth += Number(isOpener(code)) - Number(isCloser(code));
        if (isCloser(code) || isListComma) this.#allow(inner);
        this.#push(
          code === SINGLE_QUOTE || code === DOUBLE_QUOTE ? hashWord('"') : hashWord(line, at, at + 1),
          offset + at,
        );
        // Without semicolons, a formatter puts one before a line that opens with a bracket.
        if (isOpener(code) || isListComma || (code === SEMICOLON && at === 0)) this.#allow(inner);
      }
    }
    this.#allow(MAY_END);
    this.#lineEnds.push(this.#gaps.length - 1);
  }
}
