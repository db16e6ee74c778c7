// Reads as much of each commit as the clone has. A partial clone lacks most blobs or trees, and any may be damaged.
import { tryGit } from '../../base/git';
import { splitLines } from '../../base/hunks';
import type { Env } from '../../base/paths';
import { isBulk } from './git-diff';
import { type Commit, type Detail, streamLog } from './git-log';
import { revList } from './rev-list';

export interface ReadCommit extends Commit {
  /** Without `diff` its changes have no lines, and with `message` they are not known at all. */
  detail: Detail;
}

const COMMITS_AT_ONCE = 200;

/** Those that git can read in this detail. After a failure they are asked for one by one, until one succeeds. */
async function readEach(root: string, env: Env, detail: Detail, hashes: readonly string[]) {
  const read = new Map<string, ReadCommit>();
  for (let at = 0, size = hashes.length; at < hashes.length; ) {
    const before = read.size;
    for await (const commit of streamLog(root, env, detail, hashes.slice(at, at + size)))
      read.set(commit.hash, { ...commit, detail });
    const count = read.size - before;
    at += size === 1 ? 1 : count;
    size = size === 1 && count === 1 ? hashes.length : 1;
  }
  return read;
}

function treesAndParents(root: string, env: Env, hashes: readonly string[]) {
  const args = ['log', '--no-walk', '--ignore-missing', '--format=%H %T %P', '--stdin'];
  const rows = splitLines(tryGit(root, env, args, { input: hashes }).output).map((line) => line.split(' '));
  return new Map(rows.map(([hash = '', tree = '', parent = '']) => [hash, { tree, parent }]));
}

/** Finds out first what is missing, since starting git anew after each of thousands of failures would take minutes. */
async function readAroundGaps(root: string, env: Env, hashes: readonly string[]): Promise<ReadCommit[]> {
  const parents = [...treesAndParents(root, env, hashes).values()].flatMap(({ parent }) => parent || []);
  const known = treesAndParents(root, env, [...hashes, ...parents]);
  if (known.size === 0) throw new Error(`Git cannot read the history in ${root}. \`git log\` there shows why.`);
  const listing = revList(root, env, ['--objects', '--no-walk', '--quiet', '--missing=print'], [...known.keys()]);
  const missing = new Set(listing.lines.map((line) => line.slice(1)));
  const treeOf = (hash = '') => known.get(hash)?.tree;
  const hasTree = (hash: string) => known.has(hash) && !missing.has(treeOf(hash) ?? '');
  const parentOf = (hash: string) => known.get(hash)?.parent ?? '';

  const withTrees = hashes.filter((hash) => hasTree(hash) && (!parentOf(hash) || hasTree(parentOf(hash))));
  const named = await readEach(root, env, 'names', withTrees);
  const withBlobs = [...named.values()].flatMap(({ hash, blobs }) =>
    blobs?.some((id) => missing.has(id)) ? [] : hash,
  );
  const whole = await readEach(root, env, 'diff', withBlobs);
  const unnamed = hashes.filter((hash) => !named.has(hash) && treeOf(hash) !== treeOf(parentOf(hash)));
  const bare = await readEach(root, env, 'message', unnamed);
  for (const commit of named.values()) if (isBulk(commit.changes?.length ?? 0, 0)) commit.changes = undefined;
  return hashes.flatMap((hash) => whole.get(hash) ?? named.get(hash) ?? bare.get(hash) ?? []);
}

/** In the order given. One that changed nothing may be left out. */
export async function* readCommits(root: string, env: Env, hashes: readonly string[]): AsyncGenerator<ReadCommit> {
  let done = 0;
  for await (const commit of streamLog(root, env, 'diff', hashes)) {
    done++;
    yield { ...commit, detail: 'diff' };
  }
  for (; done < hashes.length; done += COMMITS_AT_ONCE)
    yield* await readAroundGaps(root, env, hashes.slice(done, done + COMMITS_AT_ONCE));
}
