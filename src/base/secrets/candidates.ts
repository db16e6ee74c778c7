// Cuts a word into the values that it may hold. A word here is all that stands between two spaces.
import { randomness } from './randomness';
import { isHex, isPattern, isTechnicalTerm } from './values';

export interface Candidate {
  /** Within the word. */
  start: number;
  text: string;
  /** Its randomness. */
  bits: number;
}

const MIN_LENGTH = 8;
/** Below this randomness, a run of letters is a real word. */
const WORD_BITS = 3;

/** Letters and digits, with the symbols that join them in keys and passwords but do not part values in any syntax. */
const TOKEN = /[\w!#$^*+~-]{8,}={0,2}(?!\w)|[\w!#$^*+~-]{8,}/g;
const BASE64 = /[A-Za-z\d+/]{8,}={0,2}/g;
/** What parts one value from the next, where symbols alone cannot: joints between strings, tags, and real words. */
const JOINT = /\\?["'`][,:=(]\\?["'`]|<\/[\w-]+>|<[a-z][a-z-]{3,}>|[a-z\d]+:\/\/|\bid=|;base64,|[A-Za-z]{3,}/g;
/** An option's letter, emphasis, or the opening of a value. */
const LEADING = /^(?:-[a-zA-Z](?=.{8})|\*\*|[=:>]?[([{]{0,2}(?:\\?["'`])?)/;
const TRAILING = /(?:\*\*|\\?["'`])?[)\]}]{0,3}[,;.:]?$/;
/** Formats, expansions, calls, hashes, times, escapes, sed's ranges, versions, shortcuts, and lists such as `P1/P2` and `1h/4h`. */
const IDIOM =
  /%[a-zA-Z].?%[a-zA-Z].?%|%\d\d|\$\{\w+\}|\$\(\(|\w\(\)|[a-f\d]{7}|\d\d:\d\d|\\[ux][\da-f]{2}|\\\||\d,\d+p|@v\d|\("%|\.\.\.|\\"|Ctrl|Cmd|\b[A-Z]\d\/[A-Z]\d\b|^[\d.]+[a-z]\d*\/\d/;

function trimmed(start: number, whole: string): Omit<Candidate, 'bits'> {
  const skipped = LEADING.exec(whole)?.[0].length ?? 0;
  return { start: start + skipped, text: whole.slice(skipped).replace(TRAILING, '') };
}

/** A token is as random as its most random run, so that a prefix does not hide a key. Hex is left to its context. */
function* tokens(word: string): Generator<Candidate> {
  for (const { 0: token, index } of word.matchAll(TOKEN)) {
    const { start, text } = trimmed(index, token);
    if (/^--[a-z-]+$/.test(text)) continue;
    const runs = (text.match(/[a-z\d]{8,}/gi) ?? []).filter((run) => !isHex(run) && !isTechnicalTerm(run));
    if (isHex(text) && /\d/.test(text) && /^(?!0x).*[a-f]/i.test(text)) yield { start, text, bits: 0 };
    else if (runs.length > 0)
      yield { start, text, bits: runs.reduce((most, run) => Math.max(most, randomness(run)), 0) };
  }
}

/** A slash parts a path, but not base64. */
function* base64Values(word: string): Generator<Candidate> {
  const isName = (part: string) => /^[A-Z]?[a-z]{3,}$/.test(part) && randomness(part) < 0;
  for (const { 0: text, index } of word.matchAll(BASE64)) {
    const hasAll = /[A-Z]/.test(text) && /[a-z]/.test(text) && /.\/./.test(text);
    if (hasAll && word[index - 1] !== '_' && !IDIOM.test(text) && !text.split(/[/+]/).some(isName))
      yield { start: index, text, bits: randomness(text) };
  }
}

/** What lies between the joints of a word. */
function* stretches(word: string): Generator<[start: number, text: string]> {
  let start = 0;
  for (const { 0: joint, index } of word.matchAll(JOINT)) {
    const standsApart = !/[a-z\d]/i.test(word.charAt(index - 1) + word.charAt(index + joint.length));
    if (/^\w+$/.test(joint) && !(standsApart && randomness(joint) < WORD_BITS)) continue;
    yield [start, word.slice(start, index)];
    start = index + joint.length;
  }
  yield [start, word.slice(start)];
}

/** Code is dense with punctuation too, but a password has more than lower case between it, and no known idiom. */
function* valuesWithSymbols(word: string): Generator<Candidate> {
  for (const stretch of stretches(word)) {
    if (stretch[1].length < MIN_LENGTH) continue;
    const { start, text } = trimmed(...stretch);
    const minLength = /[^\w!@#$%^&*+/-]/.test(text) ? MIN_LENGTH + 2 : MIN_LENGTH;
    const isMixed = /\w[^a-z\d]+\w/i.test(text) && /[a-z]/.test(text) && /[A-Z\d]/.test(text);
    if (text.length >= minLength && isMixed && !isPattern(text) && !IDIOM.test(text))
      yield { start, text, bits: randomness(text) };
  }
}

/** Most words are names and paths in which nothing is odd. This finds that out at once. */
function isOrdinary(word: string): boolean {
  const runs = word.match(/[A-Za-z\d]+/g) ?? [];
  const odd = runs.filter((run) => !/^(?:[a-z]{1,3}|\d+)$/.test(run) && randomness(run) >= WORD_BITS);
  return odd.length === 0 && runs.some((run) => run.length > 3) && !/[!#$%&*+@^]|[a-f\d]{8}/.test(word);
}

/** They may overlap. */
export function* candidates(word: string): Generator<Candidate> {
  if (isOrdinary(word)) return;
  yield* tokens(word);
  if (!/[A-Z\d]/.test(word)) return;
  if (word.includes('/')) yield* base64Values(word);
  const isDottedName = /^[\w.,:-]+$/.test(word) && (!/[A-Z]/.test(word) || /[A-Za-z\d]{8}/.test(word));
  if (!isDottedName) yield* valuesWithSymbols(word);
}
