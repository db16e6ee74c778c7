// One round with every team: all that `grov sync` does.
import { errorMessage } from '../base/errors';
import { switchAccount } from './accounts';
import { createClient } from './client';
import { allLinks, listTopics, noteError, type Replica } from './links';
import { requireLogin } from './login';
import { NOT_A_MEMBER, type PushOutcome } from './protocol';
import { pull, type SyncObserver, type TeamConnection } from './pull';
import { pushMemories, pushMessages } from './push';

export async function connect(replica: Replica): Promise<TeamConnection> {
  const login = await requireLogin(replica.env);
  switchAccount(replica, login.user.id);
  return { replica, call: createClient(login), user: login.user };
}

export interface TeamSyncResult {
  team: string;
  name: string;
  sent: number;
  /** Of those sent, how many wait for review. */
  pending: number;
  refused: number;
  received: number;
  error?: string;
}

/** Returns the progress callback for one named part of the work. */
type ProgressReporter = (part: string) => SyncObserver['progress'];

const isShared = ({ replica }: TeamConnection, team: string) => listTopics(replica, team).length > 0;

/** Saves the error, and returns a message that says what to do about it. */
function handleFailure(connection: TeamConnection, team: string, error: unknown): string {
  const { db } = connection.replica;
  noteError(db, team, errorMessage(error));
  if (errorMessage(error) !== NOT_A_MEMBER) return `${errorMessage(error)} Changes stay queued.`;
  if (isShared(connection, team))
    return `${errorMessage(error)} Ask for an invitation, or stop sharing with \`grov sync --disable\`.`;
  // Nothing is shared and the user is not a member, so drop the link, or every later sync would fail too. The outbox
  // stays, in case the user is invited again.
  db.run('DELETE FROM team_links WHERE team = ?', team);
  return `${errorMessage(error)} What you have retracted since stays there, until one of its owners retracts it.`;
}

async function syncTeam(
  connection: TeamConnection,
  team: string,
  progress?: ProgressReporter,
): Promise<Omit<TeamSyncResult, 'team' | 'name'>> {
  const messages = await pushMessages(connection, team);
  const outcomes = await pushMemories(connection, team, { progress: progress?.('Sending') });
  const received = isShared(connection, team) ? await pull(connection, team, { progress: progress?.('Receiving') }) : 0;
  // The pull may have found that the server was restored from a backup, and queued the lost memories again.
  outcomes.push(...(await pushMemories(connection, team, { progress: progress?.('Sending') })));
  const count = (...statuses: PushOutcome['status'][]) =>
    outcomes.filter(({ status }) => statuses.includes(status)).length;
  return {
    sent: messages + count('stored', 'pending'),
    pending: count('pending'),
    refused: count('refused'),
    received,
  };
}

/** A team that fails does not hold up the others. */
export async function syncAll(connection: TeamConnection, progress?: ProgressReporter): Promise<TeamSyncResult[]> {
  const { db } = connection.replica;
  const rounds: TeamSyncResult[] = [];
  for (const { team, name } of allLinks(db)) {
    const result = await syncTeam(connection, team, progress).catch((error) => ({
      sent: 0,
      pending: 0,
      refused: 0,
      received: 0,
      error: handleFailure(connection, team, error),
    }));
    rounds.push({ team, name, ...result });
  }
  return rounds;
}
