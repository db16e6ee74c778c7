// Each wired host has a state file, with the follows and the default channel that its new sessions start with.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../base/paths';
import { type Participant, readStateFile } from './participant';
import { stateScope } from './state-scope';
import { chatHome } from './store';

export type InitialFollows = Pick<Participant, 'follow' | 'defaultChannel'>;

/** The Go grpvn uses the same file names, so its users keep their follows. */
export const hostStateFile = (env: Env, host: string): string =>
  join(chatHome(env), `state-${host === 'claude' ? 'claude-code' : host}.json`);

export const userStateFile = (env: Env): string => join(chatHome(env), 'state.json');

/**
 * Where a host's sessions cannot be told apart, they share one name for each project. Claude Desktop has no projects.
 */
export const withHostIdentity = (env: Env, host: string): Env => ({
  GRPVN_STATE: hostStateFile(env, host),
  GRPVN_SCOPE: host === 'claude-desktop' ? 'host' : 'project',
  ...env,
});

/** A state file's default channel and follows, without the channels that were followed only by posting in them. */
export function readChosenFollows(file: string): InitialFollows {
  const { follow, overheard, defaultChannel } = readStateFile(file);
  return { follow: follow.filter((channel) => !overheard.includes(channel)), defaultChannel };
}

/**
 * For a new session. Taken from the first that has any: the host's file for the project, the host's file, the user's.
 */
export async function findInitialFollows(env: Env, host: string, cwd: string): Promise<InitialFollows | undefined> {
  const base = hostStateFile(env, host);
  if (!existsSync(base)) return undefined;
  const { file } = await stateScope({ ...env, GRPVN_STATE: base, GRPVN_SCOPE: 'project' }, cwd);
  return [file, base, userStateFile(env)]
    .map(readChosenFollows)
    .find((seed) => seed.follow.length > 0 || seed.defaultChannel);
}
