// Which state file a command uses, and the participant in it.
import { existsSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import type { Database } from '../base/database';
import type { Env } from '../base/paths';
import { skipHistory } from './cursors';
import { isRegistered } from './directory';
import { inventName, quoted } from './names';
import { findParticipant, type Participant, readStateFile, register, saveParticipant } from './participant';
import { chatHome } from './store';

export interface StateScope {
  file: string;
  /** In project scope: the project's root, and the files from which a new `file` inherits its follows. */
  project?: { root: string; seeds: string[] };
}

/** Not `findCheckout`: this is the Go grpvn's rule, so that both programs derive the same file name. */
function projectRoot(cwd: string): string {
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
  }
  return cwd;
}

export const slugify = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[^a-z0-9]/gu, '-')
    .replace(/^-+|-+$/g, '')
    .slice(0, 24) || 'project';

export async function stateScope(env: Env, cwd: string): Promise<StateScope> {
  const defaultFile = join(chatHome(env), 'state.json');
  const base = env.GRPVN_STATE ? resolve(cwd, env.GRPVN_STATE) : defaultFile;
  const scope = env.GRPVN_SCOPE || 'host';
  if (scope === 'host') return { file: base };
  if (scope !== 'project') throw new Error(`The scope must be "project" or "host", not ${quoted(scope)}.`);
  const root = projectRoot(cwd);
  const { createHash } = await import('node:crypto');
  const tag = `${slugify(basename(root))}-${createHash('sha256').update(root).digest('hex').slice(0, 6)}`;
  const extension = extname(base);
  const file = `${base.slice(0, base.length - extension.length)}@${tag}${extension}`;
  return { file, project: { root, seeds: [base, defaultFile] } };
}

/** The contents of the scope's file, or if that does not exist yet, what it would inherit. */
export function readScopeState({ file, project }: StateScope): Participant {
  const seed = existsSync(file) ? undefined : project?.seeds.find(existsSync);
  return seed ? { ...readStateFile(seed), name: '', file } : readStateFile(file);
}

/** Writes a name into the scope's file. If the name was used with `--as` before, a new file takes over its follows. */
export function assignStateName(db: Database, scope: StateScope, given?: string): Participant {
  return db.write(() => {
    const state = readScopeState(scope);
    const name = given ?? inventName(undefined, (candidate) => isRegistered(db, candidate));
    const earlier = findParticipant(db, name);
    if (!earlier && !existsSync(scope.file)) for (const channel of state.follow) skipHistory(db, name, channel);
    const { follow, overheard, defaultChannel } = earlier && !earlier.file && !existsSync(scope.file) ? earlier : state;
    const me = { name, follow, overheard, defaultChannel, file: scope.file };
    return saveParticipant(db, me, scope.project && { root: scope.project.root });
  });
}

/** The participant in the scope's file, which gets `name`, or an invented one, if it has none yet. */
export function stateParticipant(db: Database, scope: StateScope, name?: string): Participant {
  const me = readStateFile(scope.file);
  if (!me.name)
    return db.write(() => (readScopeState(scope).name ? readScopeState(scope) : assignStateName(db, scope, name)));
  if (!db.get('SELECT 1 FROM grove_agents WHERE name = ? AND state_file = ?', me.name, scope.file)) register(db, me);
  return me;
}
