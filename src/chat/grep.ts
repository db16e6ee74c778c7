import { dirname } from 'node:path';
import { RE2JS } from 're2js';
import { startInBackground } from '../base/background';
import type { Database } from '../base/database';
import { errorMessage } from '../base/errors';
import { plural } from '../base/text';
import { type HistorySource, newestSeqs, PAGE, resolveSources } from './history';
import { AT_SEQS, BODY, bodyText, type Message, selectMessages } from './message';
import type { Participant } from './participant';
import { claimCatchUp, indexedUpTo } from './trigram-index';
import { followedTargets } from './unread';

const MAX_PATTERN = 2000;
/** Matching time grows with the size of the compiled pattern, and a short `x{1000}` compiles to a thousand steps. */
const MAX_STEPS = 5000;
/** For one literal. Looking up further trigrams costs more than reading the few messages that they would rule out. */
const MAX_TRIGRAMS = 16;

/** The literals that any match must contain, as re2js extracts them from a pattern. */
interface Prefilter {
  type: number;
  str: string;
  subs: Prefilter[];
}

/** The values of `Prefilter.type`, which re2js does not export. */
const EXACT = 1;
const AND = 2;
const OR = 3;

/** An FTS5 query that every match satisfies, or nothing if the pattern requires no three letters in a row. */
function trigramQuery(filter: Prefilter | null, isUsable: (trigram: string) => boolean): string {
  const group = (parts: string[], operator: string) => (parts.length > 0 ? `(${parts.join(operator)})` : '');
  if (filter?.type === EXACT) {
    const letters = [...filter.str];
    const trigrams = [...new Set(letters.slice(2).map((_, at) => letters.slice(at, at + 3).join('')))].filter(isUsable);
    const step = Math.ceil(trigrams.length / MAX_TRIGRAMS);
    const phrases = trigrams.filter((_, at) => at % step === 0).map((trigram) => `"${trigram.replaceAll('"', '""')}"`);
    return group(phrases, ' AND ');
  }
  const parts = filter?.subs.map((sub) => trigramQuery(sub, isUsable)) ?? [];
  if (filter?.type === AND) return group(parts.filter(Boolean), ' AND ');
  return filter?.type === OR && parts.every(Boolean) ? group(parts, ' OR ') : '';
}

function compile(pattern: string): { regex: RE2JS; query: string } {
  if (pattern.length > MAX_PATTERN) throw new Error(`A pattern holds at most ${plural(MAX_PATTERN, 'character')}.`);
  try {
    const regex = RE2JS.compile(pattern);
    // re2js extracts no literals from a (?i) pattern, so they are taken from the pattern without the flag. The index
    // ignores case too, but is sure to agree with RE2 only for ASCII.
    const folded = pattern.startsWith('(?i)') && !/^[*+?{]/.test(pattern.slice(4));
    const { prefilter } = (folded ? RE2JS.compile(pattern.slice(4)) : regex).re2();
    const usable = folded ? /^[ -~]+$/ : /^[^\0\ufffd-\uffff]+$/;
    return { regex, query: trigramQuery(prefilter, (trigram) => usable.test(trigram)) };
  } catch (error) {
    throw new Error(`The pattern is not valid RE2: ${errorMessage(error).replace('error parsing regexp: ', '')}.`);
  }
}

/** Pages of the `seq`s that may match, newest first: all that are not indexed yet, then those that the index finds. */
function* candidates(db: Database, sources: HistorySource[], query: string): Generator<number[]> {
  const indexed = query ? indexedUpTo(db) : 0;
  for (let before: number | undefined; ; ) {
    const seqs = newestSeqs(db, sources, PAGE, before).filter((seq) => seq > indexed);
    yield seqs;
    if (seqs.length < PAGE) break;
    before = seqs.at(-1);
  }
  const sql = `SELECT json_group_array(rowid) FROM (SELECT rowid FROM grove_trigrams
    WHERE grove_trigrams MATCH ? AND rowid < CAST(? AS INTEGER) ORDER BY rowid DESC LIMIT ${PAGE})`;
  for (let before = indexed + 1; before > 1; ) {
    const seqs: number[] = JSON.parse(db.value<string>(sql, query, before) ?? '[]');
    yield seqs;
    before = seqs.length < PAGE ? 0 : Math.min(...seqs);
  }
}

/** The newest `limit` matches (all if 0) in `scope`, or else in the reader's channels and inbox, a page at a time. */
export function* grep(db: Database, me: Participant, pattern: string, scope?: string, limit = 0): Generator<Message[]> {
  const sources = scope ? resolveSources(me, scope) : followedTargets(me).map((target): HistorySource => ({ target }));
  const { regex, query } = compile(pattern);
  if (regex.programSize() > MAX_STEPS)
    throw new Error(`The pattern repeats too much: written out, it passes ${plural(MAX_STEPS, 'character')}.`);
  const isInScope = (message: Message) =>
    sources.some(({ target, sender = message.sender }) => target === message.target && sender === message.sender);
  const targets = JSON.stringify(sources.map(({ target }) => target));
  const sql = `SELECT seq, ${BODY} AS body FROM messages m ${AT_SEQS} AND +target IN (SELECT value FROM json_each(?))`;
  let wanted = limit || Infinity;
  for (const seqs of candidates(db, sources, query)) {
    const rows = db.all<{ seq: number; body: string }>(sql, JSON.stringify(seqs), targets);
    const matches = rows.filter(({ body }) => regex.test(bodyText(body))).map(({ seq }) => seq);
    const page = selectMessages(db, `${AT_SEQS} ORDER BY seq DESC`, JSON.stringify(matches))
      .filter(isInScope)
      .slice(0, wanted);
    if (page.length > 0) yield page;
    wanted -= page.length;
    if (wanted === 0) return;
  }
}

/** The Go grpvn does not index what it writes. A large backlog goes to a background process, which exits when done. */
export async function indexIfFarBehind(db: Database, now: number): Promise<void> {
  try {
    if (!db.withLockTimeout(0, () => claimCatchUp(db, now))) return;
  } catch {
    // The store is busy or read-only, and the search itself has worked.
    return;
  }
  await startInBackground('grpvn', ['index'], { GRPVN_DB: db.path }, dirname(db.path));
}
