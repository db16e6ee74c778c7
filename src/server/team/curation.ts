// What people do to a team's memories by hand: correct, retract and review.
import { sql as raw } from 'kysely';
import { errorMessage } from '../../base/errors';
import { parseNoteText } from '../../memory/remember';
import type { PushOutcome } from '../../sync/protocol';
import type { Sql } from './engine';
import { httpError } from './http-error';
import { type Actor, changeTeam } from './log';
import {
  entryAt,
  isOutdated,
  type MemoryEntry,
  publish,
  putMemories,
  putRetraction,
  readMemoryStates,
  saveStates,
} from './memories';
import type { TeamStore } from './store';

const noSuchMemory = () => httpError(404, 'The team has no such memory.');

function requireAccepted(outcome: PushOutcome | undefined, status: 400 | 403): PushOutcome['status'] {
  if (!outcome || outcome.status === 'refused') throw httpError(status, outcome?.reason ?? '');
  return outcome.status;
}

/** Replaces what a memory says. The result is `pending` in a team that requires review. */
export async function correct(
  store: TeamStore,
  actor: Actor,
  id: string,
  text: string,
): Promise<PushOutcome['status']> {
  const { title, words } = await parseNoteText(text).catch((error) =>
    Promise.reject(httpError(400, errorMessage(error))),
  );
  return changeTeam(store, actor, 'member', async (log) => {
    const state = (await readMemoryStates(log.trx, log.team, [id])).get(id);
    const old = state && !state.retracted && (await entryAt(log.trx, log.team, state.seq));
    if (!old) throw noSuchMemory();
    const record = {
      ...old.record,
      ...(old.record.kind === 'note' && { task: title.task }),
      ...words,
      commands: [],
      dead_ends: undefined,
      trivial: undefined,
      revision: old.record.revision + 1,
      corrected: true,
      updated_at: new Date().toISOString(),
    };
    return requireAccepted((await putMemories(log, [{ kind: 'memory', project: old.project, record }]))[0], 400);
  });
}

/** For the memory's author, or an owner. */
export const retract = (store: TeamStore, actor: Actor, id: string): Promise<void> =>
  changeTeam(store, actor, 'member', async (log) => {
    if (!(await readMemoryStates(log.trx, log.team, [id])).has(id)) throw noSuchMemory();
    requireAccepted(await putRetraction(log, id), 403);
  });

export interface Revision {
  /** Its number in the log, which is how a review refers to it. */
  seq: number;
  at: number;
  /** Who wrote it; or for one that went through review, who approved it. */
  by: string;
  by_id: string;
  entry: MemoryEntry;
}

const revisions = (sql: Sql, team: string) =>
  sql
    .selectFrom('entries')
    .innerJoin('users', 'users.id', 'user_id')
    .select(['seq', 'at', 'users.name as by', 'user_id as by_id', 'body'])
    .where('team', '=', team)
    .where('body', 'is not', null)
    .$narrowType<{ body: string }>()
    .orderBy('seq');

const parseRevision = ({ body, ...row }: Omit<Revision, 'entry'> & { body: string }): Revision => ({
  ...row,
  entry: JSON.parse(body),
});

/** Oldest first; empty once it is retracted. */
export const listRevisions = async (sql: Sql, team: string, id: string): Promise<Revision[]> =>
  (await revisions(sql, team).where('subject', '=', id).where('kind', '=', 'memory').execute()).map(parseRevision);

// A literal and not a parameter, or the partial index of proposals would not be used.
const proposals = (sql: Sql, team: string) => revisions(sql, team).where('kind', '=', raw.lit('proposal' as const));

/** What waits for review, oldest first. */
export const listProposals = async (sql: Sql, team: string, after = 0, limit = 200): Promise<Revision[]> =>
  (await proposals(sql, team).where('seq', '>', after).limit(limit).execute()).map(parseRevision);

/** Any member reviews what others wrote; only an owner approves their own. A rejected text is erased. */
export const review = (store: TeamStore, actor: Actor, seq: number, approve: boolean): Promise<void> =>
  changeTeam(store, actor, 'member', async (log) => {
    const { by_id, entry } = parseRevision(
      await proposals(log.trx, log.team)
        .where('seq', '=', seq)
        .executeTakeFirstOrThrow(() => httpError(404, 'This has been reviewed, revised or retracted meanwhile.')),
    );
    if (approve && by_id === log.user.id && log.role !== 'owner')
      throw httpError(403, 'Someone else must approve this.');
    const { id } = entry.record;
    const state = (await readMemoryStates(log.trx, log.team, [id])).get(id);
    await log.erase({ subject: id, seq });
    if (!approve) log.confirmErasure();
    log.append({ kind: 'review', topic: '', subject: id, body: { of: seq, approve } });
    if (approve && state && !isOutdated(entry, state)) await saveStates(log, [publish(log, entry, state)]);
  });
