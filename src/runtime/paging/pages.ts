// A page is text that left the context, or never fitted it. It is stored in numbered parts (passages),
// each of which is indexed for search.

import { redactParts } from '../../base/redact';
import { clip, estimateTokens, oneLine, plural, printable } from '../../base/text';
import type { Similar } from '../../search/query';
import { openSearchIndex, type SearchDocument, type SearchHit, type SearchIndex } from '../../search/search-index';
import { contentTerms, isCommonTerm } from '../../search/terms';
import type { Run } from '../run-store';
import { isOriginal, type RunStep, transcribe } from '../steps';
import { newestWithin } from './clip-tokens';
import type { CopySource } from './copy-source';
import type { PageEmbeddings } from './embeddings';

export interface PagePassage {
  key: number;
  page: string;
  part: number;
  text: string;
}

/** A stretch of a page's text, and whether search should find it. */
export interface Section {
  text: string;
  indexed: boolean;
}

const PART_CHARACTERS = 900;
/** Indexing more of one page would hold up the turn. The rest can still be read. */
export const MAX_INDEXED_PARTS = 4000;
const CANDIDATES = 32;
/** A term that at most this many of the candidates hold is rare. */
const RARE_TERM_HITS = 4;
const MAX_NARROWING_ROUNDS = 3;
/** How much of each end of a long prompt is searched for rare terms. */
const END_CHARACTERS = 1000;

/** Cuts at the end of a line if it can, else of a sentence, else of a word. The parts join to the same text. */
export function splitParts(text: string): string[] {
  const parts: string[] = [];
  for (let at = 0; at < text.length; ) {
    let part = text.slice(at, at + PART_CHARACTERS);
    if (at + part.length < text.length) {
      const end = ['\n', '. ', ' ']
        .map((gap) => part.lastIndexOf(gap) + gap.length)
        .find((end) => end > part.length / 3);
      part = end ? part.slice(0, end) : part.replace(/[\ud800-\udbff]$/, '');
    }
    parts.push(part);
    at += part.length;
  }
  return parts;
}

/** A question and its answer share a section, so that a short pair is found together. */
export function splitSections(steps: readonly RunStep[]): Section[] {
  const sections: Section[] = [];
  let turn: Section | undefined;
  for (const step of steps) {
    const indexed = isOriginal(step);
    if (turn?.indexed !== indexed || step.kind === 'prompt') {
      turn = { text: '', indexed };
      sections.push(turn);
    }
    turn.text += transcribe(step);
  }
  return sections;
}

export const copyPassages = (passages: readonly PagePassage[]): CopySource => ({
  pages: [...new Set(passages.map(({ page }) => page))],
  passages: passages.map(({ key }) => key),
});

/** The first passages that fit in `tokens`, but always at least one. */
export function firstWithin(passages: readonly PagePassage[], tokens: number): PagePassage[] {
  let left = tokens;
  return passages.filter(({ text }, at) => {
    left -= estimateTokens(text) + 12;
    return at === 0 || left >= 0;
  });
}

export const passageDocument = (key: number, text: string, time: number): SearchDocument => ({
  key,
  time,
  title: '',
  body: printable(text),
  files: [],
});

const PASSAGE_COLUMNS = "key, 'p' || page AS page, part, text";

const decode = (row: PagePassage): PagePassage => ({ ...row, text: JSON.parse(row.text) });

export class Pages {
  readonly #index: SearchIndex;
  /** The page that was last redacted. Passages are embedded in order, so one is enough. */
  #redacted?: { page: string; parts: Promise<string[]> };
  /** Set when there is an embedding model. */
  embeddings?: PageEmbeddings;

  constructor(readonly run: Run) {
    this.#index = openSearchIndex(run.db);
  }

  get count(): number {
    return this.run.db.value<number | null>('SELECT max(number) FROM pages WHERE run = ?', this.run.key) ?? 0;
  }

  /** Returns the page's id. */
  add(title: string, sections: readonly Section[]): { id: string; parts: number } {
    const { db, key: run, id: collection } = this.run;
    const parts = sections.flatMap(({ text, indexed }) => splitParts(text).map((part) => ({ text: part, indexed })));
    return db.write(() => {
      const number = this.count + 1;
      db.run('INSERT INTO pages VALUES (?, ?, ?, ?)', run, number, clip(oneLine(title), 160), parts.length);
      const documents = parts.flatMap(({ text, indexed }, at) => {
        const sql = 'INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)';
        const { rowid: key } = db.run(sql, run, number, at + 1, JSON.stringify(text));
        if (!indexed || at >= MAX_INDEXED_PARTS) return [];
        return passageDocument(key, text, Date.now());
      });
      this.#index.put(collection, documents);
      this.embeddings?.refresh();
      return { id: `p${number}`, parts: parts.length };
    });
  }

  list(tokens: number): string {
    const sql = 'SELECT number, title, parts FROM pages WHERE run = ? ORDER BY number';
    const rows = this.run.db.all<{ number: number; title: string; parts: number }>(sql, this.run.key);
    const lines = rows.map(({ number, title, parts }) => `p${number} (${plural(parts, 'part')}) ${title}`);
    const shown = newestWithin(lines, tokens);
    const older = lines.length - shown.length;
    return (
      [...(older ? [`p1 to p${older} are older; search finds them.`] : []), ...shown].join('\n') || 'No pages yet.'
    );
  }

  /** `reference` is `p3`, or `p3:17` to start at part 17. `next` is the reference that goes on, if there is more. */
  read(reference: string, tokens: number): { passages: PagePassage[]; next?: string } {
    const [, page, from = '1'] = /^p?(\d+)(?::(\d+))?$/.exec(reference.trim()) ?? [];
    const sql = `SELECT ${PASSAGE_COLUMNS} FROM passages WHERE run = ? AND page = ? AND part >= ? ORDER BY part LIMIT ?`;
    // More rows than can fit, since each part counts for twelve tokens at least.
    const maxRows = Math.ceil(tokens / 12) + 2;
    const rows = this.run.db.all<PagePassage>(sql, this.run.key, Number(page ?? 0), Number(from), maxRows).map(decode);
    if (rows.length === 0)
      throw new Error(`There is no page "${clip(reference, 40)}". This session has ${plural(this.count, 'page')}.`);
    const passages = firstWithin(rows, tokens);
    const next = rows[passages.length];
    return { passages, next: next && `${next.page}:${next.part}` };
  }

  /** Best first. */
  search(text: string, limit: number, similar?: readonly Similar[]): PagePassage[] {
    return this.#passages(this.#index.search(this.run.id, { text, limit, similar }));
  }

  passageText(key: number): string | undefined {
    return this.#passages([{ key }])[0]?.text;
  }

  /** The whole page is redacted at once, since a secret or a `<private>` block may run across its passages. */
  async redactedPassage(key: number): Promise<string> {
    const [passage] = this.#passages([{ key }]);
    if (!passage) return '';
    const { page, part } = passage;
    if (this.#redacted?.page !== page) {
      const sql = `SELECT ${PASSAGE_COLUMNS} FROM passages WHERE run = ? AND passages.page = ? ORDER BY part LIMIT ?`;
      // One more than is indexed, for a secret that begins in the last.
      const rows = this.run.db.all<PagePassage>(sql, this.run.key, Number(page.slice(1)), MAX_INDEXED_PARTS + 1);
      this.#redacted = { page, parts: redactParts(rows.map((row) => decode(row).text)) };
    }
    return (await this.#redacted.parts)[part - 1] ?? '';
  }

  /**
   * The passages to recall automatically for a prompt, best first. The index judges relevance by the whole prompt.
   * Within one session it is enough to share a rare term, such as an identifier, so passages that do come first.
   */
  relevantTo(text: string, limit: number, similar: readonly Similar[] = []): PagePassage[] {
    const search = (words: string) =>
      this.#index.search(this.run.id, { text: words, limit: CANDIDATES, explain: true });
    const whole = search(text);
    let hits = whole;
    let words = `${text.slice(0, END_CHARACTERS)} ${text.slice(END_CHARACTERS).slice(-END_CHARACTERS)}`.split(/\s+/);
    const hitsWithTerm = (term: string) => hits.filter(({ why }) => why?.terms.includes(term)).length;
    // Frequent words, such as the user's usual phrasing, can fill the candidates and crowd out the rare term. If the
    // list is full, search again without them.
    for (let round = 0; round < MAX_NARROWING_ROUNDS && hits.length === CANDIDATES; round++) {
      words = words.filter((word) =>
        contentTerms(word).some((term) => !isCommonTerm(term) && hitsWithTerm(term) <= RARE_TERM_HITS),
      );
      hits = search(words.join(' '));
    }
    const rarest = ({ why }: SearchHit) =>
      Math.min(...(why?.terms ?? []).filter((term) => !isCommonTerm(term)).map(hitsWithTerm));
    const withRareTerm = hits.filter((hit) => rarest(hit) <= RARE_TERM_HITS).sort((a, b) => rarest(a) - rarest(b));
    const fused = similar.length > 0 ? this.#index.search(this.run.id, { text, limit: CANDIDATES, similar }) : whole;
    const relevant = fused.filter((hit) => hit.relevant && hit.group === hit.key);
    return this.#passages(
      [...new Map([...withRareTerm, ...relevant].map((hit) => [hit.key, hit])).values()].slice(0, limit),
    );
  }

  #passages(hits: readonly { key: number }[]): PagePassage[] {
    const sql = `SELECT ${PASSAGE_COLUMNS} FROM passages WHERE key = ?`;
    return hits.flatMap(({ key }) => this.run.db.all<PagePassage>(sql, key).map(decode));
  }
}
