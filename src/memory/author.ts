import { userInfo } from 'node:os';
import { git } from '../base/git';
import type { Env } from '../base/paths';
import type { Settings } from '../base/settings';
import { oneLine } from '../base/text';

/** `userInfo` throws for a user with no entry in /etc/passwd, which is common in containers. */
function loginName(env: Env): string {
  try {
    return env.USER || userInfo().username;
  } catch {
    return '';
  }
}

export const findAuthorName = (root: string, env: Env, settings: Settings): string =>
  oneLine(settings.author || git(root, env, ['config', 'user.name'], 1000)) || loginName(env);
