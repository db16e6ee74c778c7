import { isCancel, select } from '@clack/prompts';
import type { Database } from '../../base/database';
import { realPath } from '../../base/files';
import type { Env } from '../../base/paths';
import { scrubFile } from '../../base/scrub/scrub-file';
import { age, clip, plural, printable } from '../../base/text';
import { deleteRun, listRuns, openRuns, type SessionInfo } from '../../runtime/run-store';
import { columns } from '../command';
import { colorize, print, printJson, tell } from '../output';

function withRuns<Result>(env: Env, work: (db: Database) => Result): Result {
  const db = openRuns(env);
  try {
    return work(db);
  } finally {
    db.close();
  }
}

const readSessions = (env: Env, cwd?: string) => withRuns(env, (db) => listRuns(db, cwd && realPath(cwd)));

export async function deleteSession(env: Env, cwd: string, id: string): Promise<void> {
  const { erased, path } = withRuns(env, (db) => ({ erased: deleteRun(db, cwd, id), path: db.path }));
  await scrubFile(path);
  await print(`Erased session ${erased}.`);
}

const details = ({ updated, steps, model }: SessionInfo) =>
  `${age(updated, Date.now())}, ${plural(steps, 'step')}, ${model}`;

export async function listSessions(env: Env, cwd: string | undefined, json: boolean): Promise<void> {
  const sessions = readSessions(env, cwd);
  if (json) return printJson(sessions);
  if (sessions.length === 0)
    return tell(cwd ? 'This folder has no sessions. --all shows the others.' : 'There are no sessions.');
  const row = (session: SessionInfo) =>
    [
      `${session.id}  ${clip(session.title, 50)}`,
      colorize('dim', printable(details(session) + (cwd ? '' : `, ${session.cwd}`))),
    ] as const;
  await print(columns(sessions.map(row)));
}

/** With no session to choose, gives `true` (the latest), for which the runtime reports that there is none. */
export async function pickSession(env: Env, cwd: string): Promise<string | true> {
  const options = readSessions(env, cwd).map((session) => ({
    value: session.id,
    label: clip(session.title, 50),
    hint: details(session),
  }));
  if (options.length === 0) return true;
  const id = await select({ message: 'Resume which session?', options, maxItems: 12 });
  if (isCancel(id)) throw new Error('No session was chosen.');
  return id;
}
