// Lists commits, in a clone that may lack some.
import { tryGit } from '../../base/git';
import { splitLines } from '../../base/hunks';
import type { Env } from '../../base/paths';

/** `git rev-list` from those of `starts` that the clone has. */
export function revList(
  root: string,
  env: Env,
  options: readonly string[],
  starts: readonly string[],
  timeout?: number,
): { lines: string[]; ok: boolean } {
  if (starts.length === 0) return { lines: [], ok: true };
  // With `--missing`, a partial clone does not even try to fetch a start that it lacks.
  const missing = options.includes('--missing=print') ? [] : ['--missing=allow-any'];
  const args = ['rev-list', '--ignore-missing', ...missing, '--stdin', ...options, '--'];
  const { output, ok } = tryGit(root, env, args, { input: starts, timeout });
  return { lines: splitLines(output), ok };
}

/** Git gives up at the child of a missing commit. This steps over that child, and follows the other lines of history. */
function walkAroundGaps(root: string, env: Env, head: string, limit: number): string[] {
  const parentsOf = new Map<string, string[]>();
  const list = (starts: readonly string[], option: string) => {
    for (const line of revList(root, env, ['--parents', option], starts).lines) {
      const [hash = '', ...parents] = line.split(' ');
      parentsOf.set(hash, parents);
    }
  };
  const unlisted = () => [head, ...[...parentsOf.values()].flat()].filter((hash) => !parentsOf.has(hash));
  for (let before = -1; before < parentsOf.size && parentsOf.size < limit; ) {
    before = parentsOf.size;
    list(unlisted(), '--do-walk');
    list(unlisted(), '--no-walk');
  }
  return [...parentsOf].flatMap(([hash, parents]) => (parents.length > 1 ? [] : hash)).slice(0, limit);
}

/** The history of `head` without merges, newest first. It may stop at the commits in `seen`. */
export function listHistory(root: string, env: Env, head: string, seen: readonly string[], limit?: number): string[] {
  const starts = [head, ...seen.map((tip) => `^${tip}`)];
  const { lines, ok } = revList(root, env, ['--no-merges', ...(limit ? [`-n${limit}`] : [])], starts);
  return ok ? lines : walkAroundGaps(root, env, head, limit ?? Number.POSITIVE_INFINITY);
}
