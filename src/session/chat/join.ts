// How a session becomes a participant when no hook has made it one.
import { findCheckout } from '../../base/checkout';
import type { Database } from '../../base/database';
import type { SessionKey } from '../../base/events';
import type { Env } from '../../base/paths';
import { loadSettings, type Settings } from '../../base/settings';
import { findInitialFollows } from '../../chat/host-state';
import { join, type Presence } from '../../chat/presence';
import { isActiveAt } from '../gate';

export const chatIsOn = (settings: Settings, env: Env, cwd: string): boolean =>
  settings.chat && isActiveAt(cwd, env, settings);

export async function joinUnasked(db: Database, env: Env, key: SessionKey, cwd: string): Promise<Presence | undefined> {
  if (!chatIsOn(loadSettings(env), env, cwd)) return undefined;
  const seed = await findInitialFollows(env, key.host, cwd);
  return join(db, key, findCheckout(cwd, env), Date.now(), undefined, seed).presence;
}
