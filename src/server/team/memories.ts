// The rules for a team's memories: who may write, revise, correct and retract one.
import {
  type ChangeOf,
  type EntryOf,
  type LogEntry,
  MAX_RECORD_BYTES,
  type PushOutcome,
  TOO_LARGE,
} from '../../sync/protocol';
import type { Sql } from './engine';
import { EVERYONE, type LogTransaction } from './log';
import type { Tables } from './schema';
import { hashSecret } from './secrets';

export type MemoryEntry = EntryOf<'memory'>;
type MemoryState = Tables['memories'];

export const refused = (reason: string): PushOutcome => ({ status: 'refused', reason });

export async function entryAt(sql: Sql, team: string, seq: number): Promise<MemoryEntry | undefined> {
  const entry = sql.selectFrom('entries').select('body').where('team', '=', team).where('seq', '=', seq);
  return JSON.parse((await entry.executeTakeFirst())?.body ?? 'null') ?? undefined;
}

export async function readMemoryStates(
  sql: Sql,
  team: string,
  ids: readonly string[],
): Promise<Map<string, MemoryState>> {
  const rows = await sql.selectFrom('memories').selectAll().where('team', '=', team).where('id', 'in', ids).execute();
  return new Map(rows.map((row) => [row.id, row]));
}

export async function saveStates({ trx }: LogTransaction, states: readonly MemoryState[]): Promise<void> {
  if (states.length === 0) return;
  await trx
    .insertInto('memories')
    .values(states)
    .onConflict((same) =>
      same.columns(['team', 'id']).doUpdateSet(({ ref }) => ({
        seq: ref('excluded.seq'),
        revision: ref('excluded.revision'),
        corrected: ref('excluded.corrected'),
        retracted: ref('excluded.retracted'),
      })),
    )
    .execute();
}

const blankState = ({ team, user }: LogTransaction, id: string, project: string): MemoryState => ({
  team,
  id,
  project,
  author: user.id,
  seq: 0,
  revision: 0,
  corrected: 0,
  retracted: 0,
});

/** The last correction wins. What an agent captures never replaces a correction, or a later capture. */
export const isOutdated = ({ record }: Pick<MemoryEntry, 'record'>, state: MemoryState): boolean =>
  !record.corrected && (!!state.corrected || record.revision <= state.revision);

/** Appends the memory to the log for all members, and returns its new state. */
export function publish(log: LogTransaction, entry: MemoryEntry, state: MemoryState, digest?: string): MemoryState {
  const revision = Math.max(entry.record.revision, state.revision + 1);
  const body = { ...entry, record: { ...entry.record, revision } };
  const seq = log.append({ kind: 'memory', topic: state.project, subject: state.id, digest, body });
  return { ...state, seq, revision, corrected: Number(entry.record.corrected) };
}

function findRefusalReason(
  log: LogTransaction,
  { project, record }: ChangeOf<'memory'>,
  state: MemoryState,
): string | undefined {
  if (Buffer.byteLength(JSON.stringify(record)) > MAX_RECORD_BYTES) return TOO_LARGE;
  if (project.id !== state.project) return 'It belongs to another project.';
  if (state.author !== log.user.id && !(record.corrected && state.seq > 0)) return 'It was written by someone else.';
  return undefined;
}

/** Takes names from the accounts and not from the client, and moves any time in the future back to now. */
async function toLogEntry(
  log: LogTransaction,
  { project, record }: ChangeOf<'memory'>,
  state: MemoryState,
): Promise<MemoryEntry> {
  const now = new Date().toISOString();
  const notAhead = (time: string) => (Date.parse(time) > Date.now() ? now : time);
  const author = state.author === log.user.id ? log.user.name : (await entryAt(log.trx, log.team, state.seq))?.author;
  return {
    kind: 'memory',
    project,
    author: author ?? '',
    author_id: state.author,
    record: { ...record, created_at: notAhead(record.created_at), updated_at: notAhead(record.updated_at) },
    corrected_by: record.corrected ? log.user.name : undefined,
  };
}

/** Each change must be for a different memory. */
export async function putMemories(log: LogTransaction, changes: readonly ChangeOf<'memory'>[]): Promise<PushOutcome[]> {
  if (changes.length === 0) return [];
  const { trx, team, user } = log;
  const ids = changes.map(({ record }) => record.id);
  const states = await readMemoryStates(trx, team, ids);
  const earlier = trx.selectFrom('entries').select('digest').where('team', '=', team);
  const rows = states.size > 0 ? await earlier.where('subject', 'in', [...states.keys()]).execute() : [];
  const digests = new Set(rows.map(({ digest }) => digest));
  const changed: MemoryState[] = [];

  async function put(change: ChangeOf<'memory'>): Promise<PushOutcome> {
    const { id } = change.record;
    const state = states.get(id) ?? blankState(log, id, change.project.id);
    if (state.retracted) return { status: 'known', current: { kind: 'retract', id } satisfies LogEntry };
    const digest = hashSecret(JSON.stringify([user.id, change.record]));
    const reason = findRefusalReason(log, change, state);
    if (reason) return refused(reason);
    // Under review a correction replaces its writer's earlier proposal, perhaps to take something back.
    if (log.review && change.record.corrected) log.confirmErasure();
    if (digests.has(digest) || isOutdated(change, state))
      return { status: 'known', current: await entryAt(trx, team, state.seq) };
    const entry = await toLogEntry(log, change, state);
    if (!log.review) {
      changed.push(publish(log, entry, state, digest));
      return { status: 'stored' };
    }
    if (states.has(id)) await log.erase({ subject: id, kind: 'proposal', user_id: user.id });
    log.append({ kind: 'proposal', topic: '', subject: id, digest, body: entry });
    changed.push(state);
    return { status: 'pending' };
  }

  const outcomes: PushOutcome[] = [];
  for (const change of changes) outcomes.push(await put(change));
  await saveStates(log, changed);
  const taken = changes.filter((_, at) => outcomes[at]?.status !== 'refused');
  const projects = new Map(taken.map(({ project }) => [project.id, { team, ...project }]));
  const insert = trx.insertInto('projects').values([...projects.values()]);
  if (projects.size > 0) await insert.onConflict((same) => same.doNothing()).execute();
  return outcomes;
}

/**
 * Erases every revision, and blocks the id from being used again. An unknown id is blocked too, since a push of its
 * memory may still be in flight.
 */
export async function putRetraction(log: LogTransaction, id: string): Promise<PushOutcome> {
  const { trx, team, user } = log;
  const state = (await readMemoryStates(trx, team, [id])).get(id) ?? blankState(log, id, EVERYONE);
  if (!state.retracted && state.author !== user.id && log.role !== 'owner')
    return refused('Only its author or an owner may retract it.');
  log.confirmErasure();
  if (state.retracted) return { status: 'known' };
  await log.erase({ subject: id });
  // A short secret could be guessed from the hash of the record that held it.
  await trx.updateTable('entries').set({ digest: null }).where('team', '=', team).where('subject', '=', id).execute();
  const seq = log.append({ kind: 'retract', topic: state.project, subject: id, body: { kind: 'retract', id } });
  await saveStates(log, [{ ...state, seq, retracted: 1 }]);
  return { status: 'stored' };
}
