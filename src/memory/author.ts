import { userInfo } from 'node:os';
import { git } from '../base/git';
import type { Env } from '../base/paths';
import type { Settings } from '../base/settings';
import { oneLine } from '../base/text';

/** A container's user may have no entry in the system's list. */
function loginName(env: Env): string {
  try {
    return env.USER || userInfo().username;
  } catch {
    return '';
  }
}

export const findAuthorName = (root: string, env: Env, settings: Settings): string =>
  oneLine(settings.author || git(root, env, ['config', 'user.name'], 1000)) || loginName(env);
