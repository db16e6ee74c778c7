import { existsSync } from 'node:fs';
import { listenerLockPath, takeListenerLock } from '../base/listener';
import { projectById } from '../base/project';
import { countOutgoing, sharedChannels } from '../chat/team';
import { allLinks, type Replica } from './links';
import { savedLogin } from './login';
import { changeFor, readSharedProjects } from './push';

function isListening({ env }: Replica): boolean {
  if (!existsSync(listenerLockPath(env))) return false;
  const release = takeListenerLock(env);
  release?.();
  return !release;
}

/** Reads local state only, and makes no request. */
export async function syncStatus(replica: Replica) {
  const { db, chat, env } = replica;
  const { server = null, user = null } = savedLogin(env);
  const teams = [];
  for (const { team, name, synced_at, error } of allLinks(db)) {
    const sql = 'SELECT id, refusal FROM team_outbox WHERE team = ? ORDER BY n';
    const queue = db.all<{ id: string; refusal: string | null }>(sql, team);
    const shared = readSharedProjects(replica, team);
    let queued = countOutgoing(chat, team);
    for (const { id, refusal } of queue) if (refusal === null && (await changeFor(replica, team, shared, id))) queued++;
    const projects = Array.from(shared.keys(), (id) => projectById(db, id)?.name ?? id);
    const unshared_remotes = [...shared.values()].flatMap(({ otherRemotes }) => otherRemotes);
    const channels = sharedChannels(chat, team);
    const refused = queue.filter(({ refusal }) => refusal !== null);
    if (projects.length + channels.length + queued > 0)
      teams.push({ id: team, name, projects, unshared_remotes, channels, queued, refused, synced_at, error });
  }
  return { server, user, listening: isListening(replica), teams };
}
