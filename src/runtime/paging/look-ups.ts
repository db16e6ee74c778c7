// Bringing text from pages back into the context: by id, by search, or automatically at a prompt. Markers and tools
// share these.

import type { LiveContext } from '../context';
import { copySource, quote } from '../steps';
import type { CopySource } from './copy-source';
import { copyPassages, firstWithin, type PagePassage, type Pages } from './pages';

export interface LookUp {
  text: string;
  copied: CopySource;
}

const SEARCH_HITS = 8;
const RECALL_HITS = 4;
/** For the embedding model, in a search that the model asked for. */
const SEARCH_TIMEOUT_MS = 5000;
/** The same at a prompt, where the user is waiting. */
const RECALL_TIMEOUT_MS = 120;

const quoted = (passages: readonly PagePassage[]): string =>
  passages.map(({ page, part, text }) => quote('page', `id="${page}:${part}"`, text.trim())).join('\n');

/** Loads a page such as `p3` or `p3:17`. With no reference, lists the pages. */
export function loadPage(pages: Pages, reference: string | undefined, tokens: number): LookUp {
  if (!reference) return { text: pages.list(tokens), copied: copyPassages([]) };
  const { passages, next } = pages.read(reference, tokens);
  const text = passages.map((passage) => passage.text).join('');
  return { text: next ? `${text}\n[The page goes on at ${next}.]` : text, copied: copyPassages(passages) };
}

export async function searchPages(pages: Pages, query: string, tokens: number): Promise<LookUp> {
  const similar = await pages.embeddings?.similar(query, SEARCH_TIMEOUT_MS);
  const passages = firstWithin(pages.search(query, SEARCH_HITS, similar), tokens);
  return { text: quoted(passages) || 'Nothing on the pages matches.', copied: copyPassages(passages) };
}

/** The passages that bear on a prompt and are not in context already, if there are any. */
export async function recallPassages(
  pages: Pages,
  context: LiveContext,
  prompt: string,
  tokens: number,
): Promise<LookUp | undefined> {
  if (pages.count === 0) return undefined;
  const similar = await pages.embeddings?.similar(prompt, RECALL_TIMEOUT_MS);
  const { dropped } = context.run.state;
  const shown = context.live.flatMap(({ step }) => (!dropped.includes(step.seq) && copySource(step)?.passages) || []);
  const best = firstWithin(pages.relevantTo(prompt, RECALL_HITS, similar), tokens);
  const passages = best.filter(({ key }) => !shown.includes(key));
  if (passages.length === 0) return undefined;
  return {
    text: `[gro] From earlier in this session, in case it helps:\n${quoted(passages)}`,
    copied: copyPassages(passages),
  };
}

/** Marks the copies of a page for removal at the next move. */
export function releasePage(context: LiveContext, reference: string): void {
  const { run, live } = context;
  const page = `p${/\d+/.exec(reference)?.[0]}`;
  const copies = live.filter(({ step }) => copySource(step)?.pages.join() === page);
  run.state.released.push(...copies.map(({ step }) => step.seq));
  run.save();
}
