// Embedding search over a session's pages. Pages are embedded in the background, and no failure here stops a turn.
import { setTimeout as sleep, setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { errorMessage } from '../../base/errors';
import type { Embedder } from '../../models/embedder';
import type { Similar } from '../../search/query';
import { type Graph, openGraph } from '../../search/semantic/hnsw';
import { openSemanticIndex } from '../../search/semantic/semantic-index';
import { findSpace } from '../../search/semantic/vector-store';
import type { Run } from '../run-store';

export interface PageEmbeddings {
  /** Starts to embed the passages that lack a vector. */
  refresh(): void;
  /** Empty if the embedder has not answered within `waitMs`. */
  similar(text: string, waitMs: number): Promise<Similar[]>;
  close(): Promise<void>;
}

export interface PageEmbeddingOptions {
  run: Run;
  /** Called at each use, since the session may switch to another provider. */
  embedder(): Embedder | undefined;
  passageText(key: number): string | undefined;
  redactedPassage(key: number): Promise<string>;
  hnsw: boolean;
  notify(text: string): void;
}

/** After this many failures in a row, an embedder is not called again by this process. */
const MAX_FAILURES = 3;

export async function openPageEmbeddings({
  run,
  embedder,
  passageText,
  redactedPassage,
  hnsw,
  notify,
}: PageEmbeddingOptions): Promise<PageEmbeddings> {
  const { db, id: collection } = run;
  const closing = new AbortController();
  const failures = new Map<string, number>();
  let embedding = Promise.resolve();
  let graph: Graph | undefined;
  try {
    if (hnsw) graph = await openGraph(db);
  } catch {
    notify('usearch does not run on this system, so vectors are scanned instead of searched with HNSW.');
  }

  function usableEmbedder(): Embedder | undefined {
    const current = embedder();
    return current && (failures.get(current.name) ?? 0) < MAX_FAILURES ? current : undefined;
  }

  async function catchUp(): Promise<void> {
    const current = usableEmbedder();
    if (!current || closing.signal.aborted) return;
    try {
      await openSemanticIndex(db, collection, current).catchUp(passageText, closing.signal, (_, key) =>
        redactedPassage(key),
      );
      failures.delete(current.name);
      const space = findSpace(db, collection, current.name);
      while (space && !closing.signal.aborted && graph?.grow(space)) await yieldToEventLoop();
    } catch (error) {
      if (closing.signal.aborted) return;
      if (!failures.has(current.name)) notify(`New pages are searched by words alone. ${errorMessage(error)}`);
      failures.set(current.name, (failures.get(current.name) ?? 0) + 1);
    }
  }

  return {
    refresh() {
      embedding = embedding.then(catchUp);
    },
    async similar(text, waitMs) {
      const deadline = performance.now() + waitMs;
      const current = usableEmbedder();
      if (!current) return [];
      await Promise.race([embedding, sleep(waitMs / 3, undefined, { ref: false })]);
      return openSemanticIndex(db, collection, current, graph?.shortlist)
        .similar(text, deadline)
        .catch(() => []);
    },
    async close() {
      closing.abort();
      await embedding;
    },
  };
}
