// Each wired host has a state file, which says what its agents follow when they begin.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../base/paths';
import { type Participant, readStateFile } from './participant';
import { stateScope } from './state-scope';
import { chatHome } from './store';

export type Seed = Pick<Participant, 'follow' | 'defaultChannel'>;

/** The names are the Go program's, so that what its users chose carries over. */
export const hostStateFile = (env: Env, host: string): string =>
  join(chatHome(env), `state-${host === 'claude' ? 'claude-code' : host}.json`);

export const userStateFile = (env: Env): string => join(chatHome(env), 'state.json');

/** For an agent whose session is not known: it is its host's one agent in the project. Claude Desktop has no projects. */
export const withHostIdentity = (env: Env, host: string): Env => ({
  GRPVN_STATE: hostStateFile(env, host),
  GRPVN_SCOPE: host === 'claude-desktop' ? 'host' : 'project',
  ...env,
});

/** What was chosen in a state file, without the channels that were only posted in. */
export function choicesIn(file: string): Seed {
  const { follow, overheard, defaultChannel } = readStateFile(file);
  return { follow: follow.filter((channel) => !overheard.includes(channel)), defaultChannel };
}

/** From the first that holds a choice: the host's file for the project, the host's file, the user's own. */
export async function seedFor(env: Env, host: string, cwd: string): Promise<Seed | undefined> {
  const base = hostStateFile(env, host);
  if (!existsSync(base)) return undefined;
  const { file } = await stateScope({ ...env, GRPVN_STATE: base, GRPVN_SCOPE: 'project' }, cwd);
  return [file, base, userStateFile(env)].map(choicesIn).find((seed) => seed.follow.length > 0 || seed.defaultChannel);
}
