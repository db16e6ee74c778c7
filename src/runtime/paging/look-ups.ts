// The ways back from a page into the context. Markers and tools share them.

import type { LiveContext } from '../context';
import { copiedBy, quote } from '../steps';
import type { Copied } from './copied';
import { copyPassages, firstWithin, type PagePassage, type Pages } from './pages';

export interface LookUp {
  text: string;
  copied: Copied;
}

const SEARCH_HITS = 8;
const RECALL_HITS = 4;
/** How long the embedder may take: for a search that the model asked for, and before a prompt. */
const SEARCH_WAIT_MS = 5000;
const RECALL_WAIT_MS = 120;

const quoted = (passages: readonly PagePassage[]): string =>
  passages.map(({ page, part, text }) => quote('page', `id="${page}:${part}"`, text.trim())).join('\n');

/** Without a reference, the list of pages. */
export function loadPage(pages: Pages, reference: string | undefined, tokens: number): LookUp {
  if (!reference) return { text: pages.list(tokens), copied: copyPassages([]) };
  const { passages, next } = pages.read(reference, tokens);
  const text = passages.map((passage) => passage.text).join('');
  return { text: next ? `${text}\n[The page goes on at ${next}.]` : text, copied: copyPassages(passages) };
}

export async function searchPages(pages: Pages, query: string, tokens: number): Promise<LookUp> {
  const similar = await pages.embeddings?.similar(query, SEARCH_WAIT_MS);
  const passages = firstWithin(pages.search(query, SEARCH_HITS, similar), tokens);
  return { text: quoted(passages) || 'Nothing on the pages matches.', copied: copyPassages(passages) };
}

/** The passages that bear on a prompt and are not in context already, if there are any. */
export async function recall(
  pages: Pages,
  context: LiveContext,
  prompt: string,
  tokens: number,
): Promise<LookUp | undefined> {
  if (pages.count === 0) return undefined;
  const similar = await pages.embeddings?.similar(prompt, RECALL_WAIT_MS);
  const { dropped } = context.run.state;
  const shown = context.live.flatMap(({ step }) => (!dropped.includes(step.seq) && copiedBy(step)?.passages) || []);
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
  const copies = live.filter(({ step }) => copiedBy(step)?.pages.join() === page);
  run.state.released.push(...copies.map(({ step }) => step.seq));
  run.save();
}
