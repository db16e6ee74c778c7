// The header of a scope is what tells it from the others beside it: a function's name, a block's condition, a key.
// It is made of words alone, which a formatter leaves as they are.
import { KIND } from './mask';
import { matchesAt } from './tokens';

export interface Masked {
  source: string;
  mask: string;
}

const MAX_HEADER_LENGTH = 2000;
const MAX_SCAN = 50_000;
const BLANKS = /\s+/y;
const CONTROL = /^\s*(?:if|else|elif|elsif|unless|for|foreach|while|until|switch|match|case|when|catch|except|with)\b/;
const MODIFIERS = new Set(
  'export default async static public private protected pub final abstract override const let var function'.split(' '),
);
/** Before a bracket, these do not call it. A formatter may add or remove the bracket. */
const OPERATOR_WORDS = new Set(
  'return yield await throw in of and or is as assert import elif else case with del typeof async'.split(' '),
);

export const isCondition = (header: string): boolean => CONTROL.test(header);

/** Leaves out comments, and keeps what strings say. */
export function wordsIn({ source, mask }: Masked, from: number, to: number): string[] {
  const words = [...source.slice(from, Math.min(to, from + MAX_HEADER_LENGTH)).matchAll(/[\w$\xa1-\uffff]+|!/g)];
  return words.filter(({ index }) => mask[from + index] !== KIND.comment).map(([word]) => word);
}

/** All of a condition, and of a declaration only its name, so that a new parameter does not make another function. */
export function statementHeader(text: Masked, from: number, to: number): string {
  const code = text.mask.slice(from, to);
  if (CONTROL.test(code)) return wordsIn(text, from, to).join(' ');
  const [name = '', receiver = ''] = /^(\s*func\s*\([^)]*\)(?=\s*\w+\())?(?:::|[^(=:])*/.exec(code) ?? [];
  // A function's return type may be on the line above, so it is left out.
  const called = code[name.length] === '(' ? /[\w$:]+\s*(?:<.*>)?\s*$/.exec(name.slice(-200)) : null;
  const start = called ? name.length - called[0].length : receiver.length;
  const words = [...wordsIn(text, from, from + receiver.length), ...wordsIn(text, from + start, from + name.length)];
  return words.filter((word) => !MODIFIERS.has(word)).join(' ');
}

const CONTINUED = /(?<=[=&|+.?<]\s*|=>\s*)|(?<![;}]\s*)\s*(?:[{.?:&|=+>]|(?:extends|implements|throws|where)\b)/y;
const KEY_FOLLOWS = /,\s*[^\s:,(){}]+:(?![=:])/y;
const WORD_FOLLOWS = /.\s*\w/y;

/** Where the statement or list item that leads up to `open` begins. */
export function statementStart(mask: string, open: number, isInList: boolean): number {
  let at = open - 1;
  for (let depth = 0; at >= Math.max(0, open - MAX_HEADER_LENGTH); at--) {
    const char = mask.charAt(at);
    if (depth === 0) {
      if (char === '\n' && !matchesAt(CONTINUED, mask, at)) break;
      if (char === ',' && (isInList || matchesAt(KEY_FOLLOWS, mask, at))) break;
      if (char === '}' && matchesAt(WORD_FOLLOWS, mask, at)) break;
    }
    if (')]}'.includes(char)) depth++;
    else if ('([{'.includes(char) && --depth < 0) break;
  }
  return at + 1;
}

const CALLEE = /(?<=([\w$]{1,80}[!?]?)[ \t]{0,9}|(!|[^\s=]>|[)\]]))/y;

/** What the round or square bracket at `open` calls, indexes or negates, if anything. */
export function calleeAt(mask: string, open: number): string | undefined {
  CALLEE.lastIndex = open;
  const [, word, sign] = CALLEE.exec(mask) ?? [];
  return word && OPERATOR_WORDS.has(word) ? undefined : (word ?? sign?.slice(-1));
}

const FIRST_STRING = new RegExp(String.raw`\(\s*[${KIND.string}${KIND.quote}]+`, 'y');

/** The string that a call begins with, such as the route or the test that its callback serves. */
export function firstArgument(text: Masked, open: number): string {
  return matchesAt(FIRST_STRING, text.mask, open) ? wordsIn(text, open, FIRST_STRING.lastIndex).join(' ') : '';
}

/** The offset of the first of `stops` that is outside any bracket opened since `from`, or of the closer around it. */
export function scanTo(mask: string, from: number, stops: string): number {
  let at = from;
  for (let depth = 0; at < Math.min(mask.length, from + MAX_SCAN); at++) {
    const char = mask.charAt(at);
    if (depth === 0 && stops.includes(char)) break;
    if ('([{'.includes(char)) depth++;
    else if (')]}'.includes(char) && --depth < 0) break;
  }
  return at;
}

/** What the decorators, annotations or attributes at this offset belong to. Empty if there is none. */
export function decoratedName(text: Masked, decorator: RegExp, from: number): string {
  const { mask } = text;
  let at = from;
  while (matchesAt(decorator, mask, at)) {
    at = decorator.lastIndex;
    if ('(['.includes(mask.charAt(at))) at = scanTo(mask, at + 1, '') + 1;
    if (matchesAt(BLANKS, mask, at)) at = BLANKS.lastIndex;
  }
  return at === from ? '' : statementHeader(text, at, scanTo(mask, at, '({=:;,') + 1);
}
