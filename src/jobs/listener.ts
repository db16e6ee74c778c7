// The sync listener: the background process that pushes to the team server and long-polls it for changes.
import { existsSync, rmSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Backoff, backoffDelay, sleepUnlessAborted } from '../base/backoff';
import { errorMessage } from '../base/errors';
import { logFault } from '../base/fault-log';
import { LINGER_MS, listenerLockPath, listenerNotifyPath, startListener, takeListenerLock } from '../base/listener';
import { waitForChange } from '../base/notify';
import { countOutgoing } from '../chat/team';
import type { Grove } from '../session/grove';
import { embedShared, hasLiveSession, openReplica } from '../session/replica';
import { httpStatus } from '../sync/client';
import { allLinks, findLink, listTopics, noteError } from '../sync/links';
import { loginPath, savedLogin } from '../sync/login';
import { MAX_WAIT_SECONDS } from '../sync/protocol';
import { pull, type TeamConnection } from '../sync/pull';
import { pushMemories, pushMessages } from '../sync/push';
import { connect } from '../sync/sync';
import { scrubIfDue } from './forget';

/** After this long the listener starts a successor and exits, so that an upgrade of Grove takes effect. */
const LIFETIME_MS = 60 * 60_000;
const CHECK_MS = 1000;
/** Keeps a busy team's listeners within the server's rate limit. */
const PAUSE_MS = 20;
const RETRY: Backoff = { firstMs: 200, maxMs: 15_000, jitter: 0.5 };
const REFUSED_RETRY_MS = 120_000;

const modifiedAt = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function isNeeded(grove: Grove): boolean {
  const now = Date.now();
  if (!existsSync(listenerLockPath(grove.env)) || grove.settings().paused) return false;
  return Math.abs(now - modifiedAt(listenerNotifyPath(grove.env))) < LINGER_MS || hasLiveSession(grove, now);
}

/** Repeats `step` until `signal` aborts. After a failure it waits, longer each time. */
async function repeatWithBackoff(
  { replica: { db } }: TeamConnection,
  team: string,
  signal: AbortSignal,
  step: () => Promise<unknown>,
) {
  for (let failures = 0; !signal.aborted; ) {
    let pause = PAUSE_MS;
    try {
      await step();
      failures = 0;
    } catch (error) {
      if (signal.aborted) return;
      db.writeSoon(() => noteError(db, team, errorMessage(error)));
      const isRefused = httpStatus(error) === 401 || httpStatus(error) === 403;
      pause = isRefused ? REFUSED_RETRY_MS : backoffDelay(RETRY, ++failures);
    }
    await sleepUnlessAborted(pause, signal);
  }
}

const hasOutgoing = ({ replica: { db, chat } }: TeamConnection, team: string): boolean =>
  !!db.get('SELECT 1 FROM team_outbox WHERE team = ? AND refusal IS NULL', team) || countOutgoing(chat, team) > 0;

function syncContinuously(
  grove: Grove,
  connection: TeamConnection,
  team: string,
  signal: AbortSignal,
): Promise<unknown> {
  const { replica } = connection;
  const sending = repeatWithBackoff(connection, team, signal, async () => {
    await waitForChange(listenerNotifyPath(replica.env), () => hasOutgoing(connection, team) || undefined, { signal });
    if (signal.aborted) return;
    await pushMessages(connection, team, signal);
    await pushMemories(connection, team, { signal });
  });
  if (listTopics(replica, team).length === 0) return sending;
  // After a failure, ask without a long poll, so that a success clears the saved error at once.
  const receiving = repeatWithBackoff(connection, team, signal, async () => {
    const wait = findLink(replica.db, team)?.error ? 0 : MAX_WAIT_SECONDS;
    if ((await pull(connection, team, { wait, signal })) > 0) await embedShared(grove);
    await scrubIfDue(grove).catch((error) => logFault(grove.env, 'scrub', error));
  });
  return Promise.all([sending, receiving]);
}

/** Follows the teams until the sign-in or what is shared changes. False if there is nothing to follow. */
async function followTeams(grove: Grove, shouldContinue: () => boolean): Promise<boolean> {
  const replica = openReplica(grove);
  const teams = () => allLinks(grove.db).map(({ team }) => ({ team, topics: listTopics(replica, team) }));
  const readConfiguration = () => JSON.stringify([modifiedAt(loginPath(grove.env)), teams()]);
  const configuration = readConfiguration();
  if (!savedLogin(grove.env).user) return false;
  const connection = await connect(replica);
  const hasWork = () => teams().some(({ team, topics }) => topics.length > 0 || hasOutgoing(connection, team));
  if (!hasWork()) return false;
  const stop = new AbortController();
  const following = teams().map(({ team }) => syncContinuously(grove, connection, team, stop.signal));
  try {
    do await sleep(CHECK_MS);
    while (shouldContinue() && readConfiguration() === configuration && hasWork());
  } finally {
    stop.abort();
    await Promise.all(following);
  }
  return true;
}

/** Returns at once during a pause, or if another process is the listener. */
export async function listen(grove: Grove): Promise<void> {
  const { env } = grove;
  // The timeout is for other processes, which take the lock for a moment to check whether a listener is running.
  const release = !grove.settings().paused && existsSync(listenerLockPath(env)) && takeListenerLock(env, 200);
  if (!release) return;
  const deadline = performance.now() + LIFETIME_MS;
  const shouldContinue = () => performance.now() < deadline && isNeeded(grove);
  try {
    while (shouldContinue())
      if (!(await followTeams(grove, shouldContinue))) rmSync(listenerLockPath(env), { force: true });
  } finally {
    release();
  }
  // A process that notified us while we still held the lock did not start a listener, so start one for it.
  if (isNeeded(grove)) await startListener(env);
}
