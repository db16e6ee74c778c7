// A posting is one 32-bit number: a passage's ordinal, and in the low byte the impact (BM25's term-frequency factor).
import { FOLDERS, HEADER, PATHS, TITLE } from './passages';

export const IMPACT_BITS = 8;
export const MAX_IMPACT = 255;

/** A term's postings. */
export interface PostingList {
  flushed: Int32Array;
  /** Those of the newest passages, which are not in a stored list yet. */
  tail: Int32Array;
}

// BM25's k1, b and average length. The length is a constant, since passages are bounded, so stored impacts stay valid.
const K1 = 1.2;
const B = 0.6;
const TYPICAL_LENGTH = 70;
export const TITLE_COUNT = 2;

export function impact(count: number, length: number): number {
  const damping = K1 * (1 - B + (B * length) / TYPICAL_LENGTH);
  return Math.round((MAX_IMPACT * count) / (count + damping));
}

/** Terms are filtered through a table with a slot for each value of their highest 12 bits. */
export const FILTER_SLOTS = 4096;
export const FILTER_SHIFT = 20;

/**
 * The postings of passages that are laid end to end. A term is taken from a passage if the ordinal is at least the
 * term's slot in `firstOrdinals`.
 */
export function invert(passages: Int32Array, firstOrdinals: Int32Array): Map<number, number[]> {
  const lists = new Map<number, number[]>();
  const touched: number[][] = [];
  for (let start = 0; start < passages.length; start += passages[start + FOLDERS] as number) {
    const ordinal = passages[start] as number;
    const titleEnd = start + (passages[start + TITLE] as number);
    const end = start + (passages[start + FOLDERS] as number);
    for (let at = start + HEADER; at < end; at++) {
      const term = passages[at] as number;
      if (ordinal < (firstOrdinals[term >>> FILTER_SHIFT] as number)) continue;
      let list = lists.get(term);
      if (!list) {
        list = [];
        lists.set(term, list);
      }
      // While a passage is being read, the list's last entry holds the term's count in it, negated.
      const count = at < titleEnd ? TITLE_COUNT : 1;
      const last = list.length > 0 ? (list[list.length - 1] as number) : 0;
      if (last < 0) list[list.length - 1] = last - count;
      else {
        list.push(-count);
        touched.push(list);
      }
    }
    const length = (passages[start + PATHS] as number) - HEADER;
    for (let list = touched.pop(); list; list = touched.pop()) {
      list.push((ordinal << IMPACT_BITS) | impact(-(list.pop() as number), length));
    }
  }
  return lists;
}
