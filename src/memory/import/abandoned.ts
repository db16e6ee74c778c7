// Commits that were amended, rebased, reset or deleted with their branch. Their author has taken their words back.
import { findCheckout } from '../../base/checkout';
import type { Database } from '../../base/database';
import type { Env } from '../../base/paths';
import type { Place } from '../../base/place';
import { type Clone, historyStamp, readLearned, shallowCommits } from './clone-state';
import { revList } from './rev-list';

/** These refs hold what history was before, what nobody has asked for yet, or only another ref's name. */
const IGNORED_REFS = ['refs/stash', 'refs/original/*', 'refs/prefetch/*', 'refs/remotes/*/HEAD'];
const HOOK_TIMEOUT_MS = 250;

/** Those of `starts` and their ancestors that no branch, tag or worktree of a clone leads to. None if git fails. */
export function abandonedCommits(
  root: string,
  env: Env,
  clone: Clone,
  starts: readonly string[],
  timeout?: number,
): Set<string> {
  const list = (options: readonly string[], from = starts) => {
    const { lines, ok } = revList(root, env, options, from, timeout);
    return ok ? lines : [];
  };
  if (list(['-n1', '--not', 'HEAD']).length === 0) return new Set();
  // After an amend or a rebase, the remote's copy of this branch holds the old commits until it is pushed over.
  const pushed = clone.branch && `refs/remotes/*/${clone.branch}`;
  const isAhead = pushed && list(['-n1', '--not', `--glob=${pushed}`], ['HEAD']).length > 0;
  const ignored = [...IGNORED_REFS, ...(isAhead ? [pushed] : [])].map((refs) => `--exclude=${refs}`);
  // What is older than the edge of a shallow clone may only have been cut off by a fetch.
  const [edge] = list(['--no-walk', '--timestamp'], shallowCommits(clone));
  const recent = edge ? [`--max-age=${Number.parseInt(edge, 10) + 1}`] : [];
  return new Set(list([...recent, '--not', ...ignored, '--all']));
}

/** Without the commits that were abandoned since history was last learned. Git is asked only if HEAD has moved. */
export function withoutAbandoned<Hit extends { key: number }>(
  db: Database,
  { project, root }: Pick<Place, 'project' | 'root'>,
  env: Env,
  hits: Hit[],
): Hit[] {
  const sql = `SELECT memories.key, commit_hash AS hash FROM json_each(?) CROSS JOIN memories ON memories.key = value
    WHERE commit_hash IS NOT NULL`;
  const commits = db.all<{ key: number; hash: string }>(sql, JSON.stringify(hits.map(({ key }) => key)));
  const clone = commits.length > 0 && findCheckout(root, env)?.git;
  const learned = clone && readLearned(db, project, clone);
  if (!clone || !learned || learned.checked === historyStamp(clone)) return hits;
  const abandoned = abandonedCommits(root, env, clone, learned.tips, HOOK_TIMEOUT_MS);
  const isCorrected = (key: number) => !!db.value("SELECT record ->> 'corrected_by' FROM memories WHERE key = ?", key);
  const dropped = new Set(commits.flatMap(({ key, hash }) => (abandoned.has(hash) && !isCorrected(key) ? key : [])));
  return hits.filter(({ key }) => !dropped.has(key));
}
