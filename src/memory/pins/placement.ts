// Judges the occurrences of a block's spans: tokens that are in the file count only if they still stand on their own,
// have their form, and are in their scope.

import { type CodeText, nameHash } from './code-text';
import { hasForm, makesTuple, nextCode, type Stretch, wasBracketed } from './form';
import { isCondition } from './headers';
import { isLiteral, KIND } from './mask';
import { ANYWHERE, type Block, type Mark, scopeChain, spanCopies, spanLength, TOP, type TokenSpan } from './pin';
import { isBracket, type Scope } from './scopes';
import { matchesAt } from './tokens';

/** No formatter puts a statement after another on its line, so a semicolon is no separator but in these cases. */
const AFTER_SEPARATOR = /(?<=[([{,][ \t]*|^[ \t]*;)|[)\]}]|(?<=;[ \t]*)(?:then|do)\b/my;
const BEFORE_SEPARATOR = /[ \t]*[)\]},;]|(?<=[([{,])/y;
const LINE_END = new RegExp(`[ \\t;,]*(?:${KIND.comment}|$)`, 'my');

/** Lines such as `return null` are no neighbours, yet take room in a scope. */
const UNPINNED_WORDS = 4;
const AT_COMMA = /(?<=,)|,/y;
const CALL = /[\w$.]+\(/y;

export const headerHash = (text: CodeText, scope: Scope): number => nameHash(text.scopes.header(scope) ?? '') >>> 8;

const OWN_CODE = /[^\s)\]},;]/g;

/** The offset of a stretch's first code, past any brackets that it closes. A comment has none. */
function firstCode({ text, start, length }: Stretch): number | undefined {
  const isFound = matchesAt(OWN_CODE, text.mask, text.offsetOf(start));
  return isFound && OWN_CODE.lastIndex <= text.offsetAfter(start + length - 1) ? OWN_CODE.lastIndex - 1 : undefined;
}

export function scopeOf(stretch: Stretch): Scope | undefined {
  const at = firstCode(stretch);
  return at === undefined ? undefined : stretch.text.scopes.at(at);
}

/** Where a stretch shares its line, whether the rest is another statement, another item or a comment. */
function hasCleanEdges({ text, start, length }: Stretch): boolean {
  const { nesting } = text.syntax.grammar;
  const mayShare = nesting !== undefined && nesting !== 'outline';
  const isFirst = text.lineOpenedBy(start) !== undefined;
  if (!isFirst && !(mayShare && matchesAt(AFTER_SEPARATOR, text.mask, text.offsetOf(start)))) return false;
  if (text.endsLine(start + length - 1)) return true;
  const end = text.offsetAfter(start + length - 1);
  return matchesAt(LINE_END, text.mask, end) || (mayShare && matchesAt(BEFORE_SEPARATOR, text.mask, end));
}

/** The bracket or bare body that opens before a stretch on its own line: a formatter's join, or something new. */
function wrapperOf(stretch: Stretch): Scope | undefined {
  const { text, start } = stretch;
  const at = text.lineOpenedBy(start) === undefined ? firstCode(stretch) : undefined;
  if (at === undefined) return undefined;
  const scope = text.scopes.innermost(at);
  return scope.parent && scope.open > text.source.lastIndexOf('\n', at) ? scope : undefined;
}

const contains = ({ open, close }: Scope, offset: number) => open < offset && offset <= close;

/** Statements and arguments have an order. A formatter sorts imports, and the order of a list's items seldom matters. */
function hasOrder({ text, start, length }: Stretch): boolean {
  const at = text.offsetOf(start);
  const scope = text.scopes.innermost(at);
  if (!scope.parent) return text.syntax.grammar.nesting === 'shell' || matchesAt(CALL, text.mask, at);
  if (scope.kind === '(') return text.scopes.header(scope) !== null;
  return (
    !['[', 'directive'].includes(scope.kind) && !matchesAt(AT_COMMA, text.mask, text.offsetAfter(start + length - 1))
  );
}

interface Found {
  span: TokenSpan;
  start: number;
  entry: number;
}

export class Placement {
  readonly #matches = new Map<Scope, Map<number, boolean>>();
  #neighbours: { entry: number; side: number; offsets: number[] }[] | undefined;

  constructor(
    private readonly text: CodeText,
    private readonly block: Block,
  ) {}

  /** The first token of an occurrence that passes, if it has enough twins. Without a mark, the pin is of format 1. */
  find(span: TokenSpan, mark: Mark | undefined): number | undefined {
    const { text } = this;
    const [form, entry = ANYWHERE, copies = 1] = mark ?? [];
    // Where the scope is known, copies in other scopes do not matter.
    const isKnown = this.isKnown(entry);
    if (!isKnown && !text.has(span, spanCopies(span))) return undefined;
    const among = (starts: readonly number[]) => {
      let passing: number | undefined;
      let twins = 0;
      for (const start of starts) {
        const stretch = { text, start, length: spanLength(span) };
        // What looked like scopes in a diff may have been the text of a long string.
        const isFree = entry === ANYWHERE || (!isKnown && isLiteral(text.mask[text.offsetOf(start) - 1]));
        const scope = isFree ? undefined : scopeOf(stretch);
        const isPlaced = !scope || this.#isIn(entry, scope);
        if (!isPlaced && !(copies > 1 && this.#hasHeaders(entry, scope))) continue;
        if (!hasCleanEdges(stretch) || this.#isWrapped(stretch, mark)) continue;
        if (form === undefined ? this.#isBareTuple(stretch) : !hasForm(stretch, form)) continue;
        if (isPlaced) passing ??= start;
        if (++twins >= copies && passing !== undefined) return passing;
      }
      return undefined;
    };
    return among(text.findLines(span)) ?? among(text.find(span));
  }

  /** Whether all scopes from this one up to the file itself were recorded. */
  isKnown(entry: number): boolean {
    return scopeChain(this.block, entry).at(-1) === TOP;
  }

  /** Whether lines that share a block are in the order in which they were pinned, and between their neighbours. */
  isInOrder(found: readonly Found[]): boolean {
    const { text } = this;
    const latest = new Map<number, number>();
    return found.every(({ span, start, entry }) => {
      const scopeAt = (token: number) => scopeOf({ text, start: token, length: spanLength(span) });
      const scope = scopeAt(start);
      if (!scope || !hasOrder({ text, start, length: spanLength(span) })) return true;
      // Of twins that both fit, it is not known which one was pinned.
      const isTwin = (other: number) => other !== start && this.#isIn(entry, scopeAt(other) ?? scope);
      if (text.occurrences(span).some(isTwin)) return true;
      const at = text.offsetOf(start);
      const isAfterLast = at >= (latest.get(entry) ?? 0);
      latest.set(entry, at);
      const hasPassed = this.#nearby().some(({ entry: home, side, offsets }) => {
        const here = home === entry ? offsets.filter((other) => contains(scope, other)) : [];
        return here.length > 0 && here.every((other) => (other - at) * side < 0 && text.scopes.at(other) === scope);
      });
      return isAfterLast && !hasPassed;
    });
  }

  #nearby() {
    const { text } = this;
    this.#neighbours ??= (this.block.neighbours ?? []).map(([tokens, hash, entry, side]) => ({
      entry,
      side,
      offsets: text.occurrences([tokens, hash, 1]).map((start) => text.offsetOf(start)),
    }));
    return this.#neighbours;
  }

  #hasHeaders(entry: number, scope: Scope | undefined): boolean {
    const [header, parent = ANYWHERE] = this.block.scopes?.[entry] ?? [];
    if (entry === TOP || parent === ANYWHERE || parent >= entry) return entry !== TOP || !scope?.parent;
    return (
      !!scope?.parent &&
      headerHash(this.text, scope) === header &&
      this.#hasHeaders(parent, this.text.scopes.around(scope))
    );
  }

  #isIn(entry: number, scope: Scope): boolean {
    const known = this.#matches.get(scope) ?? new Map<number, boolean>();
    const matches = known.get(entry) ?? this.#compare(entry, scope);
    this.#matches.set(scope, known.set(entry, matches));
    return matches;
  }

  #compare(entry: number, scope: Scope): boolean {
    const { text } = this;
    if (entry === TOP) return !scope.parent;
    const [header, parent = ANYWHERE] = this.block.scopes?.[entry] ?? [];
    const own = () => this.#nearby().filter((neighbour) => scopeChain(this.block, neighbour.entry).includes(entry));
    const votes = (other: Scope) => own().filter(({ offsets }) => offsets.some((at) => contains(other, at))).length;
    // Its header was not seen, so only its neighbours can show that the lines have left it.
    if (parent === ANYWHERE || parent >= entry)
      return votes(scope) > 0 || own().every(({ offsets }) => offsets.length !== 1);

    const around = text.scopes.around(scope);
    if (!around || !this.#isIn(parent, around)) return false;
    const rivals = () => text.scopes.beside(scope).filter((other) => headerHash(text, other) === header);
    const ours = votes(scope);
    // Two scopes may have one header, as overloads do.
    if (headerHash(text, scope) === header)
      return ours === own().length || rivals().every((other) => votes(other) <= ours);
    // The header was edited, or the lines have moved. If the old one is still there they have moved, unless a function
    // was split above them, which leaves them among all their neighbours.
    if (rivals().length === 0) return ours > 0 || (own().length === 0 && (!this.isKnown(entry) || this.#fills(scope)));
    const isAmongThem = ours >= Math.min(3, own().length) && rivals().every((other) => ours - votes(other) >= 2);
    return isAmongThem && !isCondition(text.scopes.header(scope) ?? '');
  }

  /** Whether the pinned lines can be about all that a scope holds, as they were if they had no neighbour in it. */
  #fills({ open, close }: Scope): boolean {
    const pinned = this.block.parts.reduce((sum, span) => sum + spanLength(span), 0);
    const held = this.text.mask.slice(open, close).match(/\w+/g)?.length ?? 0;
    return held <= pinned + UNPINNED_WORDS;
  }

  #isWrapped(stretch: Stretch, mark: Mark | undefined): boolean {
    const { text } = this;
    const wrapper = wrapperOf(stretch);
    if (!wrapper) return false;
    const [form = 0, entry = ANYWHERE] = mark ?? [];
    const [header, parent = ANYWHERE] = this.block.scopes?.[entry] ?? [];
    const isGroup = text.scopes.header(wrapper) === null;
    const isFirst = nextCode(text.mask, wrapper.open + 1) === text.offsetOf(stretch.start);
    // A formatter that joins the one expression in a pair of brackets takes them off.
    const isLast = nextCode(text.mask, text.offsetAfter(stretch.start + stretch.length - 1)) === wrapper.close;
    if (mark && isGroup && isFirst && (isLast || !wasBracketed(form))) return true;
    if (entry === TOP) return false;
    if (parent !== ANYWHERE) return headerHash(text, scopeOf(stretch) ?? wrapper) !== header;
    // Nothing says what was around it, so the bracket must be in code that is pinned too, or hold a neighbour.
    const opensIt = (span: TokenSpan) =>
      text
        .find(span)
        .some(
          (start) =>
            text.offsetOf(start) <= wrapper.open && wrapper.open < text.offsetAfter(start + spanLength(span) - 1),
        );
    const holdsNeighbour = this.#nearby().some(({ offsets }) => offsets.some((at) => contains(wrapper, at)));
    return !holdsNeighbour && !this.block.parts.some(opensIt);
  }

  /** Format 1 did not record the comma, and a statement that ends in one is rare enough to doubt. */
  #isBareTuple({ text, start, length }: Stretch): boolean {
    if (text.syntax.grammar.tuples !== 'bare' || !text.syntax.wraps) return false;
    const end = text.offsetAfter(start + length - 1);
    return (
      matchesAt(/[ \t]*,/y, text.source, end) &&
      text.mask[nextCode(text.mask, end)] === ',' &&
      !isBracket(text.scopes.innermost(end)) &&
      makesTuple(text, end)
    );
  }
}

/** Whether the block's lines are all in the text, as they were. */
export function isInPlace(text: CodeText, block: Block): boolean {
  const { whole, wholeMark, parts, statements } = block;
  const marks = block.marks?.length === parts.length ? block.marks : [];
  const placement = new Placement(text, block);
  let unwrapped: Placement | undefined;
  const found: Found[] = [];

  function isPresent(span: TokenSpan, mark: Mark | undefined, isOrdered: (start: number) => boolean): boolean {
    const start = placement.find(span, mark);
    if (start === undefined) {
      unwrapped ??= text.unwrapped && new Placement(text.unwrapped, block);
      return unwrapped?.find(span, mark) !== undefined;
    }
    if (mark && mark[1] !== ANYWHERE && isOrdered(start)) found.push({ span, start, entry: mark[1] });
    return true;
  }

  function hasPart(span: TokenSpan, at: number): boolean {
    // A span of several lines may overlap its neighbours, so it has no order among them.
    if (isPresent(span, marks[at], (start) => text.findLines(span).includes(start))) return true;
    const [tokens, hash = 0, form = 0, entry = ANYWHERE, copies = 1] = statements?.[marks[at]?.[3] ?? -1] ?? [];
    return !!tokens && isPresent([tokens, hash, copies], [form, entry, copies], () => tokens < spanLength(span));
  }

  // Tokens alone rule out most blocks that have changed, before the file's strings and scopes have to be read.
  const mayHavePart = (span: TokenSpan, at: number) =>
    marks[at]?.[3] !== undefined || text.has(span) || !!text.unwrapped?.has(span);
  const hasParts = () => parts.every(mayHavePart) && parts.every(hasPart);
  const isThere = (!!whole && isPresent(whole, wholeMark, () => true)) || hasParts();
  return isThere && (!text.syntax.grammar.isOrdered || placement.isInOrder(found));
}
