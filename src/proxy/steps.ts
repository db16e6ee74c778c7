// Every request of a conversation is a step, and the steps form a tree: a rewind or a retry starts a branch.
// A request finds its parent by the items that it repeats, and inherits the parent's session and injections.
import { randomUUID } from 'node:crypto';
import type { Database } from '../base/database';
import type { CacheState } from './cache-miss';
import type { Item } from './formats/format';
import type { ClientRequest } from './model-request';
import { digest, readItems } from './outline';

/**
 * Tells apart replies to the same prompt. It is the same for a reply as it streams and as the client later repeats it.
 */
export interface ReplyFingerprint {
  signature?: string;
  call?: string;
  text: string;
}

export interface ProxyStep {
  id: string;
  at: number;
  prefix: string;
  session: string;
  agent?: string;
  home?: string;
  turn?: string;
  /** The ids of all that has been injected on this branch, and of what this step added. */
  injections: number[];
  added?: number;
  /** These three are set once the reply is whole. `reply` is the provider's id for it. */
  mark?: ReplyFingerprint;
  reply?: string;
  cache?: CacheState;
}

export interface StepAncestry {
  step: ProxyStep;
  parent?: ProxyStep;
  /** Whether an earlier step sent the same conversation. */
  isRepeat: boolean;
}

const RETRY_WINDOW_MS = 10 * 60_000;
/** Bounds the search, since a script may open any number of conversations with the same words. */
const MAX_STEPS_PER_PREFIX = 500;

export function fingerprintReply(items: readonly Item[]): ReplyFingerprint {
  const signature = items.find((item) => item.signature)?.signature;
  return {
    signature: signature && digest(signature),
    call: items.flatMap(({ calls = [] }) => calls)[0]?.id,
    text: digest(
      items
        .flatMap(({ texts }) => texts)
        .join('')
        .trim(),
    ),
  };
}

export function saveStep(db: Database, step: ProxyStep): void {
  const values = [step.id, step.at, step.prefix, step.session, step.reply ?? null, JSON.stringify(step)];
  db.run('INSERT OR REPLACE INTO proxy_steps VALUES (?, ?, ?, ?, ?, ?)', ...values);
}

/** The store, and the latest steps that still wait for its lock. Without those, a turn would fall apart during one. */
export interface StepSource {
  db: Database;
  unsaved?: Map<string, ProxyStep>;
}

const MAX_UNSAVED = 200;

export function saveStepSoon({ db, unsaved }: StepSource, step: ProxyStep): void {
  unsaved?.set(step.id, step);
  for (const id of [...(unsaved?.keys() ?? [])].slice(0, -MAX_UNSAVED)) unsaved?.delete(id);
  db.writeSoon(() => {
    unsaved?.delete(step.id);
    saveStep(db, step);
  });
}

const UNSAVED_STEPS = `(SELECT key AS rowid, value ->> 'prefix' AS prefix, value ->> 'session' AS session,
  value ->> 'reply' AS reply, value AS step FROM json_each(?))`;

/** Newest first. */
function select({ db, unsaved }: StepSource, where: string, limit: number, ...values: (string | null)[]): ProxyStep[] {
  const from = (table: string, ...first: string[]): ProxyStep[] =>
    db
      .all<{ step: string }>(
        `SELECT step FROM ${table} WHERE ${where} ORDER BY rowid DESC LIMIT ${limit}`,
        ...first,
        ...values,
      )
      .map(({ step }) => JSON.parse(step));
  const waiting = unsaved?.size ? from(UNSAVED_STEPS, JSON.stringify([...unsaved.values()])) : [];
  return [...waiting, ...from('proxy_steps').filter(({ id }) => !unsaved?.has(id))].slice(0, limit);
}

const stepsWithPrefix = (source: StepSource, prefix: string) =>
  select(source, 'prefix = ?', MAX_STEPS_PER_PREFIX, prefix);

/** The agent's newest step, on any branch; with `answered`, the newest that got a whole reply. */
export function latestStep(
  source: StepSource,
  { session, agent }: Pick<ProxyStep, 'session' | 'agent'>,
  answered = false,
): ProxyStep | undefined {
  const where = `session = ? AND step ->> 'agent' IS ? ${answered ? "AND step ->> 'cache' IS NOT NULL" : ''}`;
  return select(source, where, 1, session, agent ?? null)[0];
}

/**
 * The turns that a request leaves out by going on from an earlier answer than the latest. Only a client that names its
 * session has one line of conversation: a script may branch many from one history, and mean them all.
 */
export function rewoundTurns(db: Database, request: ClientRequest, parent: ProxyStep | undefined): string[] {
  if (!parent || !request.session || request.agent || parent.session !== request.session) return [];
  // A client that rewrites its history also finds an older parent, but further back than its last answer.
  const answer = request.entries.findLastIndex(({ role }) => role === 'assistant');
  const asked = request.entries.findLast(({ role }, at) => at < answer && role === 'user');
  if (asked?.prefix !== parent.prefix) return [];
  const sql = `SELECT step ->> 'turn' AS turn FROM proxy_steps
    WHERE session = ?1 AND rowid > (SELECT rowid FROM proxy_steps WHERE id = ?2) AND id = turn AND id != ?3
      AND step ->> 'agent' IS NULL ORDER BY rowid`;
  return db.all<{ turn: string }>(sql, parent.session, parent.id, parent.turn ?? '').map(({ turn }) => turn);
}

/** Of the steps that sent one prefix, the one whose reply the client now repeats. */
function findStepByReply(steps: ProxyStep[], reply: ReplyFingerprint, request: ClientRequest): ProxyStep | undefined {
  const shares = (field: keyof ReplyFingerprint) => (step: ProxyStep) =>
    reply[field] !== undefined && step.mark?.[field] === reply[field];
  const certain = steps.find(shares('signature')) ?? steps.find(shares('call'));
  if (certain) return certain;
  const possible = steps.filter(({ home, mark }) => home === request.home && !(reply.signature && mark?.signature));
  const own = possible.filter(({ session }) => !request.session || session === request.session);
  // A reply may have been cut short or reworded by the client, and a session may have been forked.
  return own.find(shares('text')) ?? own.find(({ mark }) => !mark) ?? own[0] ?? possible.find(shares('text'));
}

const isSameClient = (step: ProxyStep, request: ClientRequest) =>
  step.home === request.home && step.agent === request.agent && (!request.session || step.session === request.session);

function findParent(source: StepSource, request: ClientRequest, last: number): ProxyStep | undefined {
  const { entries } = request;
  let next = last;
  let replyEnd = last + 1;
  for (let at = last - 1; at >= 0; at--) {
    const entry = entries[at];
    if (entry?.role === 'assistant') next = at;
    if (entry?.role !== 'user') continue;
    const steps = stepsWithPrefix(source, entry.prefix);
    const parent =
      steps.length > 0 && entries[next]?.role === 'assistant'
        ? findStepByReply(
            steps,
            fingerprintReply(readItems(request, next, replyEnd).filter(({ role }) => role === 'assistant')),
            request,
          )
        : steps.find((step) => !step.mark && isSameClient(step, request));
    if (parent) return parent;
    next = replyEnd = at;
  }
  return undefined;
}

/** `isOpen` tells whether a step is still waiting for its reply. */
export function findAncestry(
  source: StepSource,
  request: ClientRequest,
  at: number,
  isOpen: (step: ProxyStep) => boolean,
): StepAncestry {
  const { entries, agent, home } = request;
  const last = entries.findLastIndex(({ role }) => role !== 'system');
  const prefix = entries[last]?.prefix ?? '';
  const id = randomUUID();

  if (request.isStateful) {
    const { previous } = request;
    const [parent] = previous
      ? select(source, 'reply = ?', 1, previous)
      : [latestStep(source, { session: request.session ?? '', agent }, true)];
    const session = request.session ?? parent?.session ?? id;
    const own = digest(parent?.id ?? previous ?? session, prefix);
    const [earlier] = stepsWithPrefix(source, own);
    const step = { id, at, prefix: own, session, agent, home, turn: (earlier ?? parent)?.turn, added: earlier?.added };
    return { step: { ...step, injections: earlier?.injections ?? [] }, parent, isRepeat: !!earlier };
  }

  const parent = findParent(source, request, last);
  const repeats = (step: ProxyStep) => {
    if (!isSameClient(step, request)) return false;
    if (parent) return step.session === (request.session ?? parent.session);
    // A first request that matches an answered or pending one starts a new conversation, unless it looks like a retry.
    const isResent = request.session || request.isRetry || request.isAuxiliary || !(step.mark || isOpen(step));
    return isResent && Math.abs(at - step.at) < RETRY_WINDOW_MS;
  };
  const earlier = stepsWithPrefix(source, prefix).find(repeats);
  const added = earlier?.added;
  const injections = [...(parent?.injections ?? []), ...(added === undefined ? [] : [added])];
  const { session = id, turn } = earlier ?? parent ?? {};
  const step = { id, at, prefix, session: request.session ?? session, agent, home, turn, injections, added };
  return { step, parent, isRepeat: !!earlier };
}
