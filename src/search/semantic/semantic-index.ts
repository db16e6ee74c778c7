import type { Database } from '../../base/database';
import { redact } from '../../base/redact';
import type { Embedder } from '../../models/embedder';
import { asBytes } from '../passages';
import { parseQuery, type Similar } from '../query';
import { nearest, type Shortlist } from './nearest';
import { toBytes, toSigns } from './quantise';
import { findOrCreateSpace, findSpace, unembeddedKeys } from './vector-store';

/** Gives a document's text as it may leave the machine. */
type Redactor = (text: string, key: number) => Promise<string>;

/**
 * Search by embeddings in one collection. The word index's `put` and `remove` drop a document's vectors. All that goes
 * to the embedder is redacted here.
 */
export interface SemanticIndex {
  /**
   * Embeds the documents that lack a vector, and returns how many. `readText` is undefined for one that is gone.
   * `redactor` is for documents that were cut from a longer text, and so cannot be redacted one by one.
   */
  catchUp(readText: (key: number) => string | undefined, signal?: AbortSignal, redactor?: Redactor): Promise<number>;
  /**
   * For `SearchQuery.similar`. Throws if the embedder fails, or has not answered at `deadline` on `performance.now()`.
   */
  similar(text: string, deadline: number): Promise<Similar[]>;
}

/** Within the 512 tokens of the smallest local models, for English. */
const PART_CHARACTERS = 1500;
const OVERLAP_CHARACTERS = 150;
const MAX_PARTS = 32;
const DOCUMENTS_PER_CALL = 32;
/** Redacting a longer query would use up the time that the embedder has. */
const MAX_QUERY_CHARACTERS = 100_000;

function splitIntoParts(text: string): string[] {
  const stride = PART_CHARACTERS - OVERLAP_CHARACTERS;
  const length = Math.min(MAX_PARTS, Math.max(1, Math.ceil((text.length - OVERLAP_CHARACTERS) / stride)));
  return Array.from(
    { length },
    (_, at) =>
      text
        .slice(at * stride, at * stride + PART_CHARACTERS)
        .toWellFormed()
        .trim() || '.',
  );
}

export function openSemanticIndex(
  db: Database,
  collection: string,
  embedder: Embedder,
  shortlist?: Shortlist,
): SemanticIndex {
  async function embedDocuments(
    keys: number[],
    readText: (key: number) => string | undefined,
    redactor: Redactor,
    signal?: AbortSignal,
  ): Promise<number> {
    const documents: { key: number; text: string; parts: string[] }[] = [];
    for (const key of keys) {
      const text = readText(key);
      if (text !== undefined) documents.push({ key, text, parts: splitIntoParts(await redactor(text, key)) });
    }
    const vectors = await embedder.embed(
      documents.flatMap(({ parts }) => parts),
      'document',
      signal,
    );
    const dimensions = vectors[0]?.length;
    if (!dimensions) return 0;
    const embedded = documents.map((document) => ({
      ...document,
      vectors: vectors.splice(0, document.parts.length).map(toBytes),
    }));
    return db.write(() => {
      const space = findOrCreateSpace(db, collection, embedder.name, dimensions);
      // One that was forgotten or changed during the call must not get the vector of its old text.
      const unchanged = embedded.filter(({ key, text }) => readText(key) === text);
      for (const { key, vectors } of unchanged) {
        db.run('DELETE FROM search_vectors WHERE space = ? AND key = ?', space.id, key);
        for (const vector of vectors) {
          db.run(
            'INSERT INTO search_vectors VALUES (NULL, ?, ?, ?, ?)',
            space.id,
            key,
            asBytes(toSigns(key, vector)),
            asBytes(vector),
          );
        }
      }
      return unchanged.length;
    });
  }

  return {
    async catchUp(readText, signal, redactor = (text) => redact(text)) {
      let total = 0;
      // Documents may be added while a round waits for the embedder, so it goes on until a round finds none.
      for (let before = -1; total > before; ) {
        before = total;
        const keys = unembeddedKeys(db, collection, embedder.name);
        while (keys.length > 0)
          total += await embedDocuments(keys.splice(0, DOCUMENTS_PER_CALL), readText, redactor, signal);
      }
      return total;
    },
    async similar(query, deadline) {
      const space = findSpace(db, collection, embedder.name);
      if (!space) return [];
      const text = await redact(query, MAX_QUERY_CHARACTERS);
      if (!text.trim() || parseQuery({ text }).isRoutine) return [];
      const half = PART_CHARACTERS / 2;
      const ends = text.length > PART_CHARACTERS ? `${text.slice(0, half)}\n${text.slice(-half)}` : text;
      const signal = AbortSignal.timeout(Math.max(0, Math.floor(deadline - performance.now())));
      const [vector = []] = await embedder.embed([ends.toWellFormed()], 'query', signal);
      if (vector.length === space.dimensions) return nearest(db, space, toBytes(vector), shortlist);
      db.writeSoon(() => findOrCreateSpace(db, collection, embedder.name, vector.length));
      return [];
    },
  };
}
