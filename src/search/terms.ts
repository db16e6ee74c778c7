import { stemmer } from 'stemmer';
import { COMMON_WORDS, STOP_CHARACTERS, STOP_WORDS } from './vocabulary';

// Scripts that are cut into pairs of characters: Thai and Lao, Burmese, Khmer, hiragana, katakana, Han, Hangul.
const HAN = '\\u3400-\\u9fff\\u{20000}-\\u{323af}';
const UNSPACED = [
  '\\u0e01-\\u0eff',
  '\\u1000-\\u109f',
  '\\u1780-\\u17ff',
  '\\u3041-\\u309f',
  '\\u30a1-\\u30ff',
  HAN,
  '\\uac00-\\ud7a3',
];
const NOT_ASCII = /[^\0-\x7f]/;
const ACCENTS = /[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/g;
const ASCII_WORDS = /[A-Za-z\d]{1,80}(?:(?:[.-]|_{1,3})[A-Za-z\d]{1,80}){0,12}/g;
const ASCII_PARTS = /[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g;
const PLAIN_WORD = /^[A-Z]?[a-z]+$/;
const HEXADECIMAL = /^(?:0x[\da-f]+|(?=.*\d)[\da-f]{7,})$/i;
/** In an alphabet that has no stemmer here, a word is cut to this many letters. */
const PREFIX_LETTERS = 5;

export function once<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= make();
    return value;
  };
}

// Built on first use: a hook is a new process, and most prompts never need Unicode's tables.
const unicode = once(() => {
  const letters = `(?:(?![${UNSPACED.join('')}])[\\p{L}\\p{M}\\p{N}]){1,80}`;
  return {
    words: new RegExp(
      `${UNSPACED.map((script) => `[${script}]{1,400}|`).join('')}${letters}(?:(?:[.-]|_{1,3})${letters}){0,12}`,
      'gu',
    ),
    parts: /\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}]+|\p{N}+/gu,
    unspaced: new RegExp(`^[${UNSPACED.join('')}]`, 'u'),
    han: new RegExp(`^[${HAN}]`, 'u'),
    grammar: new RegExp(`[${STOP_CHARACTERS}]`),
  };
});
const stopWords = once(() => new Set(STOP_WORDS.split(/\s+/)));
const commonForeignTerms = once(() => new Set(contentTerms(COMMON_WORDS.slice(COMMON_WORDS.search(NOT_ASCII)))));

function words(text: string): string[] {
  if (!NOT_ASCII.test(text)) return text.match(ASCII_WORDS) ?? [];
  const folded = text.normalize('NFKD').replace(ACCENTS, '').replaceAll('ß', 'ss').normalize('NFC');
  return folded.match(/[^\0-\x7f\u2000-\u2bff]/.test(folded) ? unicode().words : ASCII_WORDS) ?? [];
}

const stem = (word: string): string =>
  NOT_ASCII.test(word) ? word.replace(/(?<=...)[аеиоуыэюяь]+$/, '').slice(0, PREFIX_LETTERS) : stemmer(word);

function characterPairs(run: string): string[] {
  const characters = [...run];
  const pairs = characters.slice(1).map((character, at) => characters[at] + character);
  // One Han character is often a word, and so is a Korean word's first syllable before its particle.
  if (unicode().han.test(run) || pairs.length === 0) return [...characters, ...pairs];
  return run >= '\uac00' ? [run.charAt(0), ...pairs] : pairs;
}

/** An identifier's parts and their joined form, so that `refreshToken`, `refresh_token` and "refresh token" match. */
function splitWord(word: string): string[] {
  if (PLAIN_WORD.test(word)) {
    const lower = word.toLowerCase();
    return stopWords().has(lower) ? [] : [stemmer(lower)];
  }
  const isAscii = !NOT_ASCII.test(word);
  if (!isAscii && unicode().unspaced.test(word)) return word.split(unicode().grammar).flatMap(characterPairs);
  const terms: string[] = [];
  const add = (text: string) => {
    const lower = text.toLowerCase();
    if (!stopWords().has(lower)) terms.push(stem(lower));
  };
  const names = word.split('.');
  for (const name of names) {
    const pieces = name.split(/[_-]+/);
    for (const piece of pieces) {
      const parts = HEXADECIMAL.test(piece) ? [] : (piece.match(isAscii ? ASCII_PARTS : unicode().parts) ?? []);
      if (parts.length > 1) for (const part of parts) if (part.length > 1) add(part);
      add(piece);
    }
    if (pieces.length > 1) add(pieces.join(''));
  }
  if (names.length > 1 && terms.length > 0) terms.push(word.toLowerCase());
  return terms;
}

/** A text's terms in order: stemmed, without accents or stop words, code words both split and whole. */
export function contentTerms(text: string): string[] {
  const terms: string[] = [];
  for (const word of words(text)) for (const term of splitWord(word)) terms.push(term);
  return terms;
}

/** Whether a term is one that any project's prompts are full of, such as those of "run the tests". */
export function isCommonTerm(term: string): boolean {
  if (/^(?:\d\d?|[a-z]|[\u3041-\u309f]+)$/.test(term)) return true;
  if (NOT_ASCII.test(term)) return commonForeignTerms().has(term);
  // Only the few words with the same prefix are stemmed; stemming the whole list would slow every hook.
  const start = ` ${term.slice(0, Math.max(2, term.length - 1))}`;
  for (let at = COMMON_WORDS.indexOf(start); at >= 0; at = COMMON_WORDS.indexOf(start, at + 1)) {
    if (stemmer(COMMON_WORDS.slice(at, COMMON_WORDS.indexOf(' ', at + 1)).trim()) === term) return true;
  }
  return false;
}

/** The index holds these 32-bit FNV-1a hashes, and never a word. */
export function hashTerm(term: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < term.length; at++) hash = Math.imul(hash ^ term.charCodeAt(at), 0x01000193);
  // Terms are sharded by their highest bits, which FNV's last character barely affects, so they are mixed again.
  return Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d);
}
