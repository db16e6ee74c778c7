// The form of a span is what the token stream leaves out of it and its language gives a meaning to: the white space in
// its strings, the kind of its quotes, some gaps and semicolons, and the comma after it.

import { type CodeText, nameHash } from './code-text';
import { calleeAt, decoratedName, scanTo } from './headers';
import { isLiteral, KIND, maskSource } from './mask';
import { isBracket } from './scopes';
import { isWordChar, matchesAt } from './tokens';

/** A form is a hash and these flags. The lowest two bits say what follows the span. */
const ENDING = 3;
const [NO_COMMA, LAST_ITEM, COMMA] = [0, 1, 2];
/** Its lines were read on their own, since the text above them was not known. */
const ALONE = 4;
/** It came straight after a round bracket. */
const BRACKETED = 8;
/** It came straight after an operator that makes it depend on what is before it. */
const GUARDED = 16;
/** It is a decorator, so its hash covers the name of what it decorates. */
const DECORATES = 32;
/** An operator or a method call came straight after it. */
const CONTINUED = 64;
const HASH_SHIFT = 7;
const HASH_BITS = 0xffffff;

/** Tokens of a text, from `start` on. */
export interface Stretch {
  text: CodeText;
  start: number;
  length: number;
}

const NEW_STATEMENT = /(?<![\\,:=+*/&|-])\s*[-+*([]/y;
const CODE = /\S/g;

/** The offset of the next character that is neither white space nor comment, or the length of the mask. */
export function nextCode(mask: string, from: number): number {
  CODE.lastIndex = from;
  return CODE.test(mask) ? CODE.lastIndex - 1 : mask.length;
}

/** Whether a comma at this offset would make a tuple out of one value. */
export function makesTuple({ mask, scopes, syntax }: CodeText, at: number): boolean {
  const { tuples } = syntax.grammar;
  if (!tuples) return false;
  const scope = scopes.innermost(at);
  const { kind, open } = scope;
  if (!isBracket(scope)) return tuples === 'bare' && kind !== 'unknown';
  const isCalled = /^(?!if$|while$|not$)/.test(calleeAt(mask, open) ?? 'if');
  const isList =
    kind === '(' ? isCalled || /\b(?:import|with) $/.test(mask.slice(Math.max(0, open - 8), open)) : !isCalled;
  return kind !== '{' && !isList && scanTo(mask, open + 1, ',') >= at;
}

/** What a gap has inside strings. */
function literalText(gap: string, kinds: string): string {
  const kind = [...kinds].find(isLiteral);
  if (!kind) return '';
  const text = gap.replace(/./gs, (char, at: number) => (isLiteral(kinds[at]) ? char : '')).replaceAll('\r', '');
  return kind === KIND.string ? text : text.replace(/\s*\n\s*/g, kind === KIND.folded ? ' ' : '\n');
}

function measure({ text, start, length }: Stretch, isAlone: boolean): number {
  const { source, syntax } = text;
  const { grammar } = syntax;
  const first = text.offsetOf(start);
  const last = text.offsetAfter(start + length - 1);
  const lineStart = source.lastIndexOf('\n', first) + 1;
  const lineEnd = source.indexOf('\n', last);
  const from = text.lineOpenedBy(start) === undefined ? first : lineStart;
  const base = isAlone ? from : 0;
  const mask = isAlone ? maskSource(source.slice(from, lineEnd < 0 ? undefined : lineEnd), grammar) : text.mask;
  const kindAt = (at: number) => mask[at - base];
  const inStrings = (a: number, b: number) => literalText(source.slice(a, b), mask.slice(a - base, b - base));

  function between(after: number, at: number): string {
    if (kindAt(after - 1) === KIND.comment) return '';
    if (kindAt(at) === KIND.comment) return '#';
    const gap = source.slice(after, at);
    const literal = gap === ' ' ? (isLiteral(kindAt(after)) ? gap : '') : inStrings(after, at);
    if (isLiteral(kindAt(at - 1))) return literal;
    if (grammar.tuples && gap.includes(',') && text.scopes.innermost(after).open >= first && makesTuple(text, after))
      return ',';
    // Outside brackets, `a` and `+ b` on two lines are two statements.
    const mayBreak = grammar.nesting === 'indentation' && !isAlone && gap.includes('\n');
    if (mayBreak && matchesAt(NEW_STATEMENT, mask, after) && !isBracket(text.scopes.innermost(at))) return '\n';
    if (!grammar.gap || !matchesAt(grammar.gap, mask, after - base + literal.length)) return literal;
    return literal + (gap.includes(';') || (gap.includes('\n') && !grammar.folds) ? '\n' : ' ');
  }

  // Code that has been put in a string or a comment has the same tokens.
  let details = kindAt(first) === KIND.comment ? '#' : isLiteral(kindAt(first)) ? '"' : '';
  const decorated = !isAlone && grammar.decorator ? decoratedName(text, grammar.decorator, first) : '';
  details += decorated;
  if (kindAt(from) === KIND.string) details += inStrings(from, first).replace('\ufeff', '');
  for (let token = 0, after = first; token < length; token++) {
    const at = text.offsetOf(start + token);
    const gap = token > 0 && (at > after || kindAt(at) === KIND.comment) ? between(after, at) : '';
    // Two words always have a space between them, which need not be recorded.
    if (gap && !(gap === ' ' && isWordChar(source.charCodeAt(after - 1)) && isWordChar(source.charCodeAt(at))))
      details += `${token}${gap}`;
    const char = source[at];
    if ((char === '"' || char === "'") && isLiteral(kindAt(at))) details += `${token}${char}`;
    after = text.offsetAfter(start + token);
  }
  const rest = /^[ \t;,]*/.exec(source.slice(last, last + 200))?.[0] ?? '';
  if (rest) details += inStrings(last, last + rest.length);
  if (rest.includes(';') && grammar.end && matchesAt(grammar.end, mask, last - base)) details += ';';

  const hasComma = kindAt(last + rest.indexOf(',')) === ',' && rest.includes(',');
  const isLast = source[last - 1] === '}' || ')]}'.includes(text.mask.charAt(nextCode(text.mask, last)));
  const ending = hasComma ? COMMA : isLast ? LAST_ITEM : NO_COMMA;
  const hash = details ? (nameHash(details) >>> 4) & HASH_BITS || 1 : 0;
  return (hash << HASH_SHIFT) | (isAlone ? ALONE : 0) | (decorated ? DECORATES : 0) | ending;
}

const AFTER_BRACKET = /(?<=\(\s*)/y;

const AFTER_GUARD = /(?<=(?:&&|\|\||[^\w)\]]!|\b(?:not|and|or))\s*)/y;

function isGuarded({ text, start }: Stretch): boolean {
  const { mask, source, syntax } = text;
  const at = text.offsetOf(start);
  if (syntax.grammar.nesting === 'shell' && matchesAt(/(?<=\\\r?\n[ \t]*)/y, source, at)) return true;
  return !!syntax.grammar.isOrdered && matchesAt(AFTER_GUARD, mask, at);
}

const BEFORE_CONTINUATION = /(?<![([{])\s*(?:&&|\|\||\?[?. ]|\.[a-z]|(?:and|or)\b)/iy;

function isContinued({ text, start, length }: Stretch): boolean {
  const { isOrdered, nesting } = text.syntax.grammar;
  const end = text.offsetAfter(start + length - 1);
  return !!isOrdered && nesting !== 'shell' && matchesAt(BEFORE_CONTINUATION, text.mask, end);
}

export function formOf(stretch: Stretch, isAlone = stretch.text.isPartial): number {
  const { text, start, length } = stretch;
  const isBracketed = matchesAt(AFTER_BRACKET, text.mask, text.offsetOf(start));
  // In an excerpt, what came before or after may be out of sight.
  const mayBeGuarded = isGuarded(stretch) || (text.isPartial && start === 0);
  const isAtEnd = text.isPartial && nextCode(text.mask, text.offsetAfter(start + length - 1)) === text.mask.length;
  const mayBeContinued = isContinued(stretch) || isAtEnd;
  const flags = (isBracketed ? BRACKETED : 0) | (mayBeGuarded ? GUARDED : 0) | (mayBeContinued ? CONTINUED : 0);
  return measure(stretch, isAlone) | flags;
}

export const decorates = (form: number): boolean => (form & DECORATES) > 0;
export const wasBracketed = (form: number): boolean => (form & BRACKETED) > 0;

/** A formatter may end the members of a TypeScript type with commas, with semicolons or with nothing. */
const MEMBER = /(?:readonly )?["']?[\w$-]+["']?\??:/y;

export function hasForm(stretch: Stretch, form: number): boolean {
  const now = measure(stretch, (form & ALONE) > 0);
  if (now >> HASH_SHIFT !== form >> HASH_SHIFT || (!(form & GUARDED) && isGuarded(stretch))) return false;
  if (!(form & CONTINUED) && isContinued(stretch)) return false;
  const endings = [now & ENDING, form & ENDING];
  if (endings[0] === endings[1] || !endings.includes(COMMA)) return true;
  const { text, start, length } = stretch;
  if (makesTuple(text, text.offsetAfter(start + length - 1))) return false;
  if (!endings.includes(NO_COMMA)) return true;
  return !text.syntax.grammar.tuples && !!text.syntax.wraps && matchesAt(MEMBER, text.source, text.offsetOf(start));
}
