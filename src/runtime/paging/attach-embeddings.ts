import { embeddingModel, openEmbedder, siblingEmbeddingModel } from '../../models/embedder';
import type { Session } from '../session';
import { openPageEmbeddings } from './embeddings';

/** Turns on embedding search for the pages, with the user's embedding model or else that of the session's provider. */
export async function attachEmbeddings(session: Session): Promise<void> {
  const { options, pages, policy, host, emit } = session.parts;
  const { env } = options;
  const { 'memory.embedModel': named, dailyCap, spend } = host.grove.settings();
  const sibling = () => (spend === 'off' ? undefined : siblingEmbeddingModel(session.model, env));
  const model = () => (named ? embeddingModel(named, env) : sibling());
  const notify = (text: string) => emit({ type: 'notice', text });
  if (policy.hnsw && !model()) {
    notify('There is no embedding model, so hnsw recalls from the lexical index. GROV_EMBED_MODEL names one.');
  }
  if (!policy.digest || !model()) return;
  pages.embeddings = await openPageEmbeddings({
    run: pages.run,
    embedder() {
      const current = model();
      return current && openEmbedder(current, { db: host.grove.db, env, account: host.account(), dailyCap });
    },
    passageText: (key) => pages.passageText(key),
    redactedPassage: (key) => pages.redactedPassage(key),
    hnsw: !!policy.hnsw,
    notify,
  });
  if (pages.count > 0) pages.embeddings.refresh();
}
