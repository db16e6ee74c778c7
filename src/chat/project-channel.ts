// Each project has a channel: one for all clones and worktrees of a remote, and another for every other remote.
import { basename } from 'node:path';
import type { Checkout } from '../base/checkout';
import type { Database } from '../base/database';
import { cloneFolder } from '../base/project';
import { slugify } from './state-scope';

const channelOf = (db: Database, key: string) =>
  db.value<string>('SELECT channel FROM grove_projects WHERE key = ?', key);

/** A key is a remote, or the folder of a clone's git files, or a plain folder, which has its channel to itself. */
function remotesOf(db: Database, channel: string, ownFolder: string): string[] {
  const keys = db.all<{ key: string }>('SELECT key FROM grove_projects WHERE channel = ?', channel);
  return keys.map(({ key }) => key).filter((key) => ![ownFolder, channel].includes(key) && !/\.git($|[\\/])/.test(key));
}

const stemOf = (name: string) => `#${slugify(basename(name))}`;

function unusedChannel(db: Database, stem: string): string {
  for (let number = 1; ; number++) {
    const candidate = number > 1 ? `${stem}-${number}` : stem;
    if (!db.get('SELECT 1 FROM grove_projects WHERE channel = ?', candidate)) return candidate;
  }
}

/**
 * An older Grove gave a clone's channel to every remote that the clone had. Only the remote that the channel is named
 * after keeps it. The name stays taken, since a team may be reading it.
 */
function separateRemotes(db: Database, channel: string, ownFolder: string): void {
  const remotes = remotesOf(db, channel, ownFolder);
  if (remotes.length < 2) return;
  const namesakes = remotes.filter((remote) => stemOf(remote) === channel);
  for (const remote of remotes)
    if (namesakes.length > 1 || remote !== namesakes[0]) db.run('DELETE FROM grove_projects WHERE key = ?', remote);
  db.run('INSERT OR IGNORE INTO grove_projects VALUES (?1, ?1)', channel);
}

/** A clone keeps its channel when it gains its first remote, and not when it changes or loses one. */
export function projectChannel(db: Database, checkout: Checkout): string {
  const folder = checkout.git?.commonDir ?? checkout.root;
  const remote = checkout.git?.remote;
  const earlier = remote && channelOf(db, remote);
  if (earlier) separateRemotes(db, earlier, folder);
  const own = channelOf(db, folder);
  const keepsOwn = own && !channelOf(db, own) && remotesOf(db, own, folder).length === 0;
  const channel =
    (remote && channelOf(db, remote)) ||
    (keepsOwn && own) ||
    unusedChannel(db, stemOf(remote ?? cloneFolder(checkout)));
  for (const key of remote ? [folder, remote] : [folder])
    if (channelOf(db, key) !== channel) db.run('INSERT OR REPLACE INTO grove_projects VALUES (?, ?)', key, channel);
  return channel;
}
