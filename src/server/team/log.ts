// A team's log. A writer locks the team's row until it commits, so entries become visible in the order of their
// numbers, and a reader that has seen one has seen all before it.
import { sql as raw } from 'kysely';
import { type Account, type Page, type Position, type Role, START } from '../../sync/protocol';
import type { Sql } from './engine';
import { httpError, notAMember } from './http-error';
import type { Tables } from './schema';
import type { TeamStore } from './store';

/** A user and the team that they act in. Each function that takes one checks their permission itself. */
export interface Actor {
  team: string;
  user: Account;
}

type NewEntry = Pick<Tables['entries'], 'kind' | 'topic' | 'subject'> & { digest?: string; body: object };

export interface LogTransaction extends Actor {
  trx: Sql;
  /** Undefined for someone who is joining the team in this transaction. */
  role?: Role;
  review: boolean;
  /** Returns its number. Entries are written when the change ends. */
  append(entry: NewEntry): number;
  /** Erases the text of the matching memories and proposals. The rows stay, so positions in the log remain valid. */
  erase(which: { subject: string } & Partial<Pick<Tables['entries'], 'seq' | 'kind' | 'user_id'>>): Promise<void>;
  /**
   * Holds back the answer until the erased text has left this node's files. A request that asks for an erasure calls
   * this even if it is a repeat, since the first one may have failed after its commit.
   */
  confirmErasure(): void;
}

export const EVERYONE = '*';
export const userTopic = (user: string): string => `@${user}`;

const PAGE_ENTRIES = 1000;
/** A page ends with the entry that reaches this, so that it arrives in time on a slow line. */
const PAGE_BYTES = 1024 * 1024;

/** Locks the team and runs `change` in one transaction, without checking membership. */
export async function withLog<Result>(
  store: TeamStore,
  team: string,
  identify: (trx: Sql) => Promise<Account> | Account,
  change: (log: LogTransaction) => Promise<Result>,
): Promise<Result> {
  let mustConfirmErasure = false;
  const committed = await store.write(async (trx, announce) => {
    const row = trx.updateTable('teams').where('id', '=', team);
    const { head, review } = await row
      .set(({ ref }) => ({ head: ref('head') }))
      .returning(['head', 'review'])
      .executeTakeFirstOrThrow(notAMember);
    const user = await identify(trx);
    const member = trx.selectFrom('members').select('role').where('team', '=', team).where('user_id', '=', user.id);
    const at = Date.now();
    const entries: Tables['entries'][] = [];
    const result = await change({
      trx,
      team,
      user,
      role: (await member.executeTakeFirst())?.role,
      review: !!review,
      append({ body, digest = null, ...entry }) {
        const seq = head + entries.length + 1;
        entries.push({ ...entry, team, seq, at, user_id: user.id, digest, body: JSON.stringify(body) });
        return seq;
      },
      async erase(which) {
        const erased = await trx
          .updateTable('entries')
          .set({ body: null })
          .where(({ and }) => and({ team, ...which }))
          .where('kind', 'in', ['memory', 'proposal'])
          .returning('seq')
          .execute();
        if (erased.length > 0) await store.markScrubDue(trx);
      },
      confirmErasure() {
        mustConfirmErasure = true;
      },
    });
    if (entries.length === 0) return result;
    await trx.insertInto('entries').values(entries).execute();
    await row.set({ head: head + entries.length, head_at: at }).execute();
    announce(team);
    return result;
  });
  if (mustConfirmErasure) await store.finishErasures(team);
  return committed;
}

/** Membership is checked under the team's lock, so nothing is written after a removal has been acknowledged. */
export const changeTeam = <Result>(
  store: TeamStore,
  { team, user }: Actor,
  minimumRole: Role,
  change: (log: LogTransaction) => Promise<Result>,
): Promise<Result> =>
  withLog(
    store,
    team,
    () => user,
    (log) => {
      requireRole(log.role, minimumRole);
      return change(log);
    },
  );

function requireRole(role: Role | undefined, minimumRole: Role): void {
  if (!role) throw notAMember();
  if (minimumRole === 'owner' && role !== 'owner') throw httpError(403, 'Only an owner of the team may do this.');
}

/** A page whose entries are still JSON text. */
export type RawPage = Omit<Page, 'entries' | 'now'> & { entries: { seq: number; body: string }[] };

/** The entries after a position: of these topics, or with none given, every memory and retraction. */
export async function readLog(
  sql: Sql,
  team: string,
  from: Position,
  topics?: readonly string[],
  limit = PAGE_ENTRIES,
): Promise<RawPage> {
  const entries = sql.selectFrom('entries').where('team', '=', team);
  const { head, head_at, at } = await sql
    .selectFrom('teams')
    .select(['head', 'head_at', entries.select('at').where('seq', '=', from.seq).as('at')])
    .where('id', '=', team)
    .executeTakeFirstOrThrow(notAMember);
  if (from.seq > 0 && at !== from.at) return { entries: [], next: START, more: true, rewound: true };
  if (head === from.seq) return { entries: [], next: from, more: false };
  const later = entries.where('seq', '>', from.seq).where('body', 'is not', null).orderBy('seq');
  const wanted = topics ? later.where('topic', 'in', topics) : later.where('kind', 'in', ['memory', 'retract']);
  const sizes = await wanted
    .where('seq', '<=', head)
    .select(['seq', 'at', raw<number>`octet_length(body)`.as('bytes')])
    .limit(limit)
    .execute();
  let bytesLeft = PAGE_BYTES;
  const last = sizes.find(({ bytes }, index) => {
    bytesLeft -= bytes;
    return bytesLeft <= 0 || index === limit - 1;
  });
  const next = last ? { seq: last.seq, at: last.at } : { seq: head, at: head_at };
  const page = wanted.where('seq', '<=', next.seq).select(['seq', 'body']).$narrowType<{ body: string }>();
  return { entries: sizes.length > 0 ? await page.execute() : [], next, more: !!last, head };
}

/** The ids of the memories that were retracted after this entry. */
export async function retractedAfter(sql: Sql, team: string, seq: number): Promise<string[]> {
  const later = sql.selectFrom('entries').select('subject').where('team', '=', team).where('seq', '>', seq);
  return (await later.where('kind', '=', 'retract').execute()).map(({ subject }) => subject);
}

/** In case a notification from another node is lost, as happens behind a connection pooler. */
const RECHECK_MS = 5000;

/** Calls `check` now and after each change to the team, and gives its first result; undefined once `signal` aborts. */
export async function waitForTeamChange<Result>(
  store: TeamStore,
  team: string,
  signal: AbortSignal,
  check: () => Promise<Result | undefined>,
): Promise<Result | undefined> {
  let wake = () => {};
  const stop = store.listen((changed = team) => changed === team && wake());
  const onAbort = () => wake();
  const timer = setInterval(onAbort, RECHECK_MS);
  signal.addEventListener('abort', onAbort);
  try {
    do {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const result = await check();
      if (result !== undefined) return result;
      if (!signal.aborted) await woken;
    } while (!signal.aborted);
    return undefined;
  } finally {
    stop();
    clearInterval(timer);
    signal.removeEventListener('abort', onAbort);
  }
}
