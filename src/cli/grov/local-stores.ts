import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../base/paths';
import type { StoreKind } from '../../base/repair/salvage';
import { CHAT_STORE } from '../../chat/repair';
import { chatPath } from '../../chat/store';
import { RUN_STORE } from '../../runtime/repair';
import { runsPath } from '../../runtime/run-store';
import { TEAM_STORE } from '../../server/team/repair';
import { serverHome } from '../../server/team/store';
import { MEMORY_STORE } from '../../session/repair';
import { storePath } from '../../session/store';

export interface LocalStore {
  name: string;
  path: string;
  kind: StoreKind;
}

/** A replica is a copy of its team's log, so nothing in it is a loss: the server reads the log again. */
const REPLICA: StoreKind = {
  ...MEMORY_STORE,
  derived: /./,
  async rebuild(db, losses) {
    for (const table of ['memories', 'import_marks']) db.run(`DELETE FROM ${table}`);
    await MEMORY_STORE.rebuild(db, losses);
    return [];
  },
};

const exists = ({ path }: LocalStore) => existsSync(path);

export function serverStores(env: Env): LocalStore[] {
  const replicas = join(serverHome(env), 'replicas');
  return [
    { name: 'Team store', path: join(serverHome(env), 'team.db'), kind: TEAM_STORE },
    ...(existsSync(replicas) ? readdirSync(replicas) : []).map((team) => ({
      name: 'Search replica',
      path: storePath({ GROV_HOME: join(replicas, team) }),
      kind: REPLICA,
    })),
  ].filter(exists);
}

export const localStores = (env: Env): LocalStore[] =>
  [
    { name: 'Memory store', path: storePath(env), kind: MEMORY_STORE },
    { name: 'Chat store', path: chatPath(env), kind: CHAT_STORE },
    { name: 'gro store', path: runsPath(env), kind: RUN_STORE },
    ...serverStores(env),
  ].filter(exists);
