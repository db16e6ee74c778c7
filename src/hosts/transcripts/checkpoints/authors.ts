// Who made each checkpoint.
import { git } from '../../../base/git';
import type { Env } from '../../../base/paths';
import { clip, oneLine } from '../../../base/text';

export interface CommitAuthor {
  name: string;
  email: string;
}

/** When the Entire CLI rewrites a branch, it commits the checkpoints again under a name of its own. */
const ENTIRE_ITSELF = /^Entire(?: CLI| Migration)?$/;

/** For each checkpoint that `field` names in the commits, the author of the oldest such commit. */
function authorsByCheckpoint(root: string, env: Env, revisions: readonly string[], field: string) {
  const authors = new Map<string, CommitAuthor>();
  const format = '--format=%aN%n%aE%n%B';
  for (const commit of git(root, env, ['log', '-z', format, `--grep=^${field}: `, ...revisions, '--']).split('\0')) {
    const [name = '', email = ''] = commit.split('\n', 2);
    if (ENTIRE_ITSELF.test(name)) continue;
    for (const [, checkpoint = ''] of commit.matchAll(new RegExp(`^${field}: (\\w+)`, 'gm')))
      authors.set(checkpoint, { name: clip(oneLine(name), 100), email });
  }
  return authors;
}

/** Gives the author of a checkpoint's commit on the branch, or failing that, of the code's commit that names it. */
export function checkpointAuthors(
  root: string,
  env: Env,
  tips: readonly string[],
): (checkpoint: string) => CommitAuthor | undefined {
  const onBranch = authorsByCheckpoint(root, env, tips, 'Checkpoint');
  let ofCode: Map<string, CommitAuthor> | undefined;
  return (checkpoint) => {
    if (onBranch.has(checkpoint)) return onBranch.get(checkpoint);
    ofCode ??= authorsByCheckpoint(root, env, ['--all'], 'Entire-Checkpoint');
    return ofCode.get(checkpoint);
  };
}
