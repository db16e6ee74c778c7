// Tells a generated value from a word or an identifier. Entropy cannot: twelve letters are too few to measure it, and
// "subscription" has as much as any twelve.
import LETTERS from './letters.json';

/** The parts that a person would build a name from: `parseJWT2_b` has `parse`, `JWT`, `2`, `_` and `b`. */
const PART = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|./g;
const LETTER_PART_BITS = 2;
const NUMBER_BITS = 5;
const SEPARATOR_BITS = 3;
const SYMBOL_BITS = 8;
/** The start of a longer value is enough to judge it by. */
const MAX_LENGTH = 64;

/** `npm run fit:letters` makes the table. Letters count from 1, a word's edge is 0, and an entry of `a` is 0 half bits. */
function wordBits(word: string): number {
  let bits = 0;
  let first = 0;
  let second = 0;
  for (let at = 0; at <= word.length; at++) {
    const letter = at < word.length ? word.charCodeAt(at) & 31 : 0;
    bits += ((LETTERS[first] ?? '').charCodeAt(second * 27 + letter) - 97) / 2;
    first = second;
    second = letter;
  }
  return bits;
}

function partBits(part: string): number {
  const first = part.charAt(0).toLowerCase();
  if (first >= 'a' && first <= 'z') return LETTER_PART_BITS + wordBits(part);
  if (first >= '0' && first <= '9') return NUMBER_BITS + part.length * Math.log2(10);
  return '_-./:'.includes(part) ? SEPARATOR_BITS : SYMBOL_BITS;
}

function alphabetSize(value: string): number {
  if (/[^a-z\d]/i.test(value)) return 76;
  if (/^[a-f\d]+$/i.test(value)) return 16;
  return (/[a-z]/.test(value) ? 26 : 0) + (/[A-Z]/.test(value) ? 26 : 0) + (/\d/.test(value) ? 10 : 0);
}

/**
 * The evidence, in bits, that a value was drawn at random from its alphabet rather than written. At 10 it is about a
 * thousand times likelier; words and identifiers are below 0.
 */
export function randomness(whole: string): number {
  const value = whole.slice(0, MAX_LENGTH);
  // Most values are plain words.
  if (/^[a-f]*[g-z][a-z]*$/.test(value)) return partBits(value) - value.length * Math.log2(26);
  let bits = 0;
  for (const part of value.match(PART) ?? []) bits += partBits(part);
  return bits - value.length * Math.log2(alphabetSize(value));
}
