// Fast tokenising for indexing. A text is split at characters that no word can contain, and each piece's terms are
// cached under two hashes of it, so that a repeated piece needs no substring, no string comparison and no stemming.
import { contentTerms, hashTerm, once } from './terms';

const SLOT_BITS = 16;

const pieceCache = once(() => ({
  hashes: new Int32Array(2 << SLOT_BITS),
  terms: new Array<number[] | undefined>(1 << SLOT_BITS),
}));

/** Letters, digits, `.`, `-`, `_`, and all that is not ASCII. */
const mayBeInWord = (code: number): boolean =>
  (code >= 97 && code <= 122) ||
  (code >= 65 && code <= 90) ||
  (code >= 45 && code <= 57 && code !== 47) ||
  code === 95 ||
  code > 127;

/** `contentTerms` as hashes. */
export function hashedTerms(text: string): number[] {
  const { hashes, terms } = pieceCache();
  const all: number[] = [];
  for (let at = 0; at < text.length; at++) {
    const start = at;
    let first = 0x811c9dc5 | 0;
    let second = 0;
    for (; at < text.length && mayBeInWord(text.charCodeAt(at)); at++) {
      first = Math.imul(first ^ text.charCodeAt(at), 0x01000193);
      second = Math.imul(second ^ text.charCodeAt(at), 0x5bd1e995) ^ (second >>> 13);
    }
    if (at === start) continue;
    const slot = Math.imul(first, 0x2c1b3c6d) >>> (32 - SLOT_BITS);
    let piece = terms[slot];
    if (!piece || hashes[2 * slot] !== first || hashes[2 * slot + 1] !== second) {
      piece = contentTerms(text.slice(start, at)).map(hashTerm);
      terms[slot] = piece;
      hashes[2 * slot] = first;
      hashes[2 * slot + 1] = second;
    }
    for (let term = 0; term < piece.length; term++) all.push(piece[term] as number);
  }
  return all;
}
