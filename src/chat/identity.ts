// Who is speaking: the name given, else a state file that the user named, else the host session, else the scope's file.
import type { Database } from '../base/database';
import type { SessionKey } from '../base/events';
import type { Env } from '../base/paths';
import { agentName } from './names';
import { findParticipant, type Participant, saveParticipant } from './participant';
import { findSessionOrParent, type Presence } from './presence';
import { readScopeState, stateParticipant, stateScope } from './state-scope';

/** For each host that has one, the variable that tells a shell command which session it runs in. */
export const SESSION_VARIABLES: Readonly<Record<string, string>> = {
  claude: 'CLAUDE_CODE_SESSION_ID',
  codex: 'CODEX_THREAD_ID',
  opencode: 'OPENCODE_SESSION_ID',
  gro: 'GRO_SESSION_ID',
};

/**
 * The session that this process runs in. If one host runs in another's shell, the inner one is that which started
 * later.
 */
export function findEnclosingSession(db: Database, env: Env): SessionKey | undefined {
  const keys = Object.entries(SESSION_VARIABLES).flatMap(([host, name]) =>
    env[name] ? { host, session: env[name] } : [],
  );
  const startTime = (key: SessionKey) => findSessionOrParent(db, key)?.startedAt ?? Number.MAX_SAFE_INTEGER;
  return keys.sort((a, b) => startTime(b) - startTime(a))[0];
}

/** The identity that was given on purpose, with `GRPVN_AS` or `GRPVN_STATE`. */
export async function givenIdentity(db: Database, env: Env, cwd: string): Promise<Participant | undefined> {
  if (!env.GRPVN_AS && !env.GRPVN_STATE) return undefined;
  const scope = await stateScope(env, cwd);
  if (!env.GRPVN_AS) return stateParticipant(db, scope);
  const name = agentName(env.GRPVN_AS);
  const state = readScopeState(scope);
  // The default state file is the user's own, so `--as` gives its name only to a file that was asked for by path.
  if (state.name === name || (!state.name && env.GRPVN_STATE)) return stateParticipant(db, scope, name);
  const findOrCreate = () => findParticipant(db, name) ?? saveParticipant(db, { ...state, name, file: undefined });
  return findParticipant(db, name) ?? db.write(findOrCreate);
}

export async function identify(db: Database, env: Env, cwd: string, presence?: Presence): Promise<Participant> {
  return (
    (await givenIdentity(db, env, cwd)) ??
    (presence && findParticipant(db, presence.name)) ??
    stateParticipant(db, await stateScope(env, cwd))
  );
}
