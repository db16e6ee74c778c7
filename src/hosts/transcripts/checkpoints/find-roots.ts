// Where the repository was on the machine that ran a session. A transcript does not say: it may begin in a subfolder or
// above the repository, and go into worktrees, or into other repositories. So it is told from the files that it used.
import type { SessionEvent } from '../../../base/events';
import { pathBelow, portablePath } from './foreign-paths';

const DEPENDENCY_FOLDER = /\/(?:node_modules|vendor|site-packages)\//;

/** What this repository holds or has held, as relative paths. */
export interface RepositoryPaths {
  files: ReadonlySet<string>;
  folders: ReadonlySet<string>;
}

export function repositoryPaths(files: Iterable<string>): RepositoryPaths {
  const paths = { files: new Set(files), folders: new Set(['']) };
  for (const file of paths.files)
    for (let slash = file.indexOf('/'); slash > 0; slash = file.indexOf('/', slash + 1))
      paths.folders.add(file.slice(0, slash));
  return paths;
}

/** Where a session worked, as portable paths. */
export interface SessionPaths {
  /** In the order in which it entered them. */
  cwds: Set<string>;
  used: Set<string>;
  changed: Set<string>;
}

export async function collectPaths(events: AsyncIterable<SessionEvent>): Promise<SessionPaths> {
  const paths: SessionPaths = { cwds: new Set(), used: new Set(), changed: new Set() };
  for await (const event of events) {
    paths.cwds.add(portablePath(event.cwd));
    if (event.type !== 'afterTool' || event.tool.failed) continue;
    const { reads = [], changes = [] } = event.tool;
    for (const { path } of [...reads, ...changes]) paths.used.add(portablePath(event.cwd, path));
    for (const { path } of changes) paths.changed.add(portablePath(event.cwd, path));
  }
  return paths;
}

/** For each folder, the files below it that the repository would have if that folder were its root. */
function candidateRoots(used: Iterable<string>, isKnown: (file: string) => boolean): Map<string, string[]> {
  const candidates = new Map<string, string[]>();
  for (const path of used) {
    // The longest match counts: `web/package.json` says more than `package.json`.
    let slash = path.indexOf('/', 1);
    while (slash > 0 && !isKnown(path.slice(slash + 1))) slash = path.indexOf('/', slash + 1);
    if (slash < 0) continue;
    const root = path.slice(0, slash);
    if (!candidates.get(root)?.push(path.slice(slash + 1))) candidates.set(root, [path.slice(slash + 1)]);
  }
  return candidates;
}

/**
 * The folders that were checkouts of this repository, longest first. `committed` are the files that the session's
 * commits had.
 */
export function findRoots(
  { cwds, used, changed }: SessionPaths,
  repository: RepositoryPaths,
  committed: ReadonlySet<string>,
): string[] {
  const [start] = cwds;
  if (start === undefined) return [];
  const candidates = candidateRoots(used, (file) => repository.files.has(file) || committed.has(file));
  const startsIn = (root: string) => repository.folders.has(pathBelow(root, start) ?? '..');

  function isCheckout(root: string, files: readonly string[]): boolean {
    const below = [...used].filter((path) => pathBelow(root, path) !== undefined);
    if (files.length < below.length / 2 || DEPENDENCY_FOLDER.test(`${root}/`)) return false;
    if (files.some((file) => committed.has(file) && changed.has(`${root}/${file}`))) return true;
    // Any repository may have a `README.md`, and a home folder has a `.claude/settings.json` too.
    const distinctive = files.filter((file) => file.includes('/') && !file.startsWith('.'));
    return distinctive.length >= (cwds.has(root) ? 1 : 2);
  }

  const roots = new Set([...candidates].flatMap(([root, files]) => (isCheckout(root, files) ? root : [])));
  // A session that begins in a folder of the repository needs no more evidence than one file.
  const [likeliest] = [...candidates].filter(([root]) => startsIn(root)).sort((a, b) => b[1].length - a[1].length);
  if (likeliest) roots.add(likeliest[0]);
  // With no file to go by, it is taken to have begun at the root, unless a checkout lies above or below that folder.
  const isNested = (root: string) => (pathBelow(root, start) ?? pathBelow(start, root)) !== undefined;
  if (start !== '/' && ![...roots].some(isNested)) roots.add(start);
  return [...roots].sort((a, b) => b.length - a.length);
}
