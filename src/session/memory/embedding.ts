// Search of memories by their embeddings. Loaded only when an embedding model is set.
import { logFault } from '../../base/fault-log';
import { redact } from '../../base/redact';
import { ownWords } from '../../memory/capture/step';
import { textToEmbed } from '../../memory/indexing';
import { embeddingModel, openEmbedder } from '../../models/embedder';
import type { Similar } from '../../search/query';
import { openSemanticIndex } from '../../search/semantic/semantic-index';
import type { Grove } from '../grove';

/** Leaves time to compare the vectors within the 150 ms that a prompt may be delayed. */
const WAIT_MS = 120;
const PROMPT_CHARACTERS = 4000;

const openProjectIndex = ({ db, env, settings }: Grove, project: string, model: string) =>
  openSemanticIndex(
    db,
    project,
    openEmbedder(embeddingModel(model, env), { db, env, account: { project }, dailyCap: settings().dailyCap }),
  );

/** None if the embedder fails or is slow: words alone then decide. `askedAt` is from `performance.now()`. */
export async function similarMemories(
  grove: Grove,
  project: string,
  model: string,
  prompt: string,
  askedAt: number,
): Promise<Similar[]> {
  try {
    const text = await redact(ownWords(prompt), PROMPT_CHARACTERS);
    return await openProjectIndex(grove, project, model).similar(text, askedAt + WAIT_MS);
  } catch (error) {
    logFault(grove.env, 'semantic search', error);
    return [];
  }
}

/** Embeds the project's memories that lack a vector, and returns how many. */
export const embedMemories = (grove: Grove, project: string, model: string): Promise<number> =>
  openProjectIndex(grove, project, model).catchUp((key) => textToEmbed(grove.db, key));
