import type { Database } from '../../base/database';
import { numbersIn } from '../passages';
import type { Similar } from '../query';
import { cosine, signDistances, signedBytes, toSigns } from './quantise';
import type { Space } from './vector-store';

/** Gives the keys of documents that may be nearest to a vector. They are then reranked by exact cosine. */
export type Shortlist = (space: Space, vector: Int8Array, count: number) => number[];

const SHORTLIST = 300;
const RESULTS = 50;
/** A document is relevant if its cosine is this share of the way from the median result's to 1. */
const SHARE_ABOVE_MEDIAN = 0.3;
/** With fewer results the median means little, and only a near paraphrase is relevant. */
const MIN_RESULTS_FOR_MEDIAN = 4;
const PARAPHRASE_COSINE = 0.85;

/** Scans one sign bit for each dimension of every vector, which is an eighth of their size, by Hamming distance. */
export const scanSigns =
  (db: Database): Shortlist =>
  (space, vector, count) => {
    const sql = `SELECT CAST(group_concat(signs, '') AS BLOB) FROM search_vectors WHERE space = ?`;
    const rows = numbersIn(db.value(sql, space.id));
    const query = toSigns(0, vector);
    const distances = signDistances(query, rows);
    const farthest = distances.toSorted()[count - 1] ?? vector.length;
    const near: number[] = [];
    const tied: number[] = [];
    distances.forEach((distance, row) => {
      if (distance <= farthest) (distance < farthest ? near : tied).push(rows[row * query.length] as number);
    });
    return [...near, ...tied.reverse()].slice(0, count);
  };

/** Nearest first. A document of several parts counts with its nearest. */
export function nearest(db: Database, space: Space, vector: Int8Array, shortlist = scanSigns(db)): Similar[] {
  const sql = 'SELECT key, vector FROM search_vectors WHERE space = ? AND key IN (SELECT value FROM json_each(?))';
  const keys = JSON.stringify(shortlist(space, vector, SHORTLIST));
  const best = new Map<number, number>();
  for (const row of db.all<{ key: number; vector: Uint8Array }>(sql, space.id, keys)) {
    best.set(row.key, Math.max(best.get(row.key) ?? -1, cosine(vector, signedBytes(row.vector))));
  }
  const sorted = [...best].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  // Models differ in the cosine that unrelated texts get, so the median result serves as the baseline.
  const median = sorted.length >= MIN_RESULTS_FOR_MEDIAN ? (sorted[sorted.length >> 1]?.[1] ?? 1) : undefined;
  const minRelevant = median === undefined ? PARAPHRASE_COSINE : median + SHARE_ABOVE_MEDIAN * (1 - median);
  return sorted
    .filter(([, similarity]) => similarity > 0)
    .slice(0, RESULTS)
    .map(([key, similarity]) => ({ key, similarity, relevant: similarity >= minRelevant }));
}
