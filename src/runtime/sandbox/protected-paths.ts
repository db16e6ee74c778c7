// Finds the files in a project that other programs run of their own accord, outside any sandbox: git's hooks and
// settings, and those of editors, shells and other agents. Changing one needs a person's yes.
import { type Dirent, lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { realPath } from '../../base/files';
import { type AccessRule, accessTo, isWithin } from './access';

/**
 * Protected names, at any depth. A folder that exists is protected whole. In a new one only the listed entries count,
 * so that a project generator may still write `.vscode/extensions.json`. Null stands for everything.
 */
const PROTECTED = new Map<string, readonly string[] | null>([
  ['.claude', ['settings.json', 'settings.local.json', 'hooks', 'commands', 'agents', 'skills']],
  ['.codex', ['config.toml', 'hooks.json', 'rules']],
  ['.cursor', ['mcp.json', 'hooks.json', 'cli.json', 'environment.json']],
  ['.gemini', ['settings.json', '.env', 'commands', 'extensions']],
  ['.windsurf', ['hooks.json']],
  ['.kiro', ['settings', 'hooks', 'agents']],
  ['.roo', ['mcp.json']],
  ['.vscode', ['tasks.json', 'settings.json', 'launch.json', 'mcp.json']],
  ['.zed', ['tasks.json', 'settings.json']],
  ['.idea', ['runconfigurations', 'watchertasks.xml', 'startup.xml']],
  ...`.mcp.json .opencode opencode.json opencode.jsonc .devcontainer .devcontainer.json .nvim.lua .nvimrc .lazy.lua .exrc
    .dir-locals.el .husky .githooks .pre-commit-config.yaml lefthook.yml .lefthook .lefthook-local .gitconfig
    .envrc mise.toml .mise .bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .zlogin`
    .split(/\s+/)
    .map((name) => [name, null] as const),
]);

/** The search runs before and after every command, so it is bounded. It goes breadth first. */
const MAX_FOLDERS = 1000;
const SKIPPED = new Set(['node_modules', '.venv', 'venv', '__pycache__', '.tox', '.next', '.cache', 'target']);

/** The part of a workspace that the search needs. */
export interface Project {
  cwd: string;
  home: string;
  roots: string[];
  rules: AccessRule[];
  git?: { commonDir: string };
}

export interface ProtectedPath {
  path: string;
  /** `pointer` is a `.git` file or link, and `commondir` the file by which one git folder leads to another. */
  kind: 'plain' | 'hooks' | 'config' | 'commondir' | 'pointer';
  /** The files or folders that would be run: the path itself, or some of its entries. */
  runnable: string[];
  /** The git folder, or the checkout within the project, that it belongs to. */
  owner?: string;
}

export interface Survey {
  found: ProtectedPath[];
  gitDirs: string[];
  /** The names of all files that were seen. */
  names: Set<string>;
}

/** As a file system that ignores case, or Windows, would match it. */
const canonical = (name: string) => name.toLowerCase().replace(/[. ]+$|:.*/g, '');

/** The programs that look for their settings under many names. */
const PROTECTED_PATTERN = /\.code-workspace$|^\.?lefthook(-local)?\.(ya?ml|toml|jsonc?)$|^\.?mise(\.[\w-]+)*\.toml$/;

const isProtectedName = (name: string) => PROTECTED.has(name) || PROTECTED_PATTERN.test(name);

/** The protected files and folders that could be made directly in a folder. */
export const protectedNames = (): string[] =>
  [...PROTECTED].flatMap(([name, entries]) => entries?.map((entry) => `${name}/${entry}`) ?? name);

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** A link is never followed: it could lead out of the project, to files that are not ours to move. */
function runnableIn(path: string, isRun: (name: string) => boolean): string[] {
  if (!statsOf(path)?.isDirectory()) return [path];
  return entriesOf(path).flatMap(({ name }) => (isRun(name.toLowerCase()) ? join(path, name) : []));
}

const hooksAt = (path: string, owner?: string): ProtectedPath => ({
  path,
  kind: 'hooks',
  runnable: runnableIn(path, (name) => !name.endsWith('.sample')),
  owner,
});

const looksLikeGitDir = (entries: Dirent[]) =>
  entries.some(({ name }) => name === 'HEAD') && entries.some(({ name }) => name === 'refs' || name === 'commondir');

function surveyGitDir(gitDir: string, survey: Survey): void {
  if (survey.gitDirs.includes(gitDir)) return;
  survey.gitDirs.push(gitDir);
  const descend = (folder: string) => {
    const entries = entriesOf(folder);
    if (looksLikeGitDir(entries)) return surveyGitDir(folder, survey);
    for (const entry of entries) if (entry.isDirectory()) descend(join(folder, entry.name));
  };
  for (const entry of entriesOf(gitDir)) {
    const name = entry.name.toLowerCase();
    const path = join(gitDir, entry.name);
    const add = (kind: ProtectedPath['kind']) => survey.found.push({ path, kind, runnable: [path], owner: gitDir });
    if (name === 'hooks') survey.found.push(hooksAt(path, gitDir));
    if (name === 'config' || name === 'config.worktree') add('config');
    if (name === 'commondir') add('commondir');
    if (name === 'modules' || name === 'worktrees') entry.isDirectory() ? descend(path) : add('hooks');
  }
}

/** `named` holds the paths that git's settings make it run or include. */
export function surveyProject({ cwd, home, roots, rules, git }: Project, named: readonly string[]): Survey {
  const survey: Survey = { found: [], gitDirs: [], names: new Set() };
  const isWritable = (path: string) => accessTo(rules, path) === 'write';
  if (git && isWritable(git.commonDir)) surveyGitDir(git.commonDir, survey);
  for (const path of named) if (statsOf(path) && isWritable(realPath(dirname(path)))) survey.found.push(hooksAt(path));

  // A map's iterator also visits what is added meanwhile. Each folder maps to the nested checkout that it is in.
  const queue = new Map<string, string | undefined>(roots.map((root) => [root, undefined]));
  for (let folder = cwd; isWritable(folder) && !queue.has(folder); folder = dirname(folder))
    queue.set(folder, undefined);
  const starts = new Set(queue.keys());
  for (const [folder, around] of queue) {
    const entries = entriesOf(folder);
    if (looksLikeGitDir(entries)) {
      surveyGitDir(folder, survey);
      if (!starts.has(folder)) continue;
    }
    const owner = !starts.has(folder) && entries.some(({ name }) => name === '.git') ? folder : around;
    for (const entry of entries) {
      const name = entry.name.toLowerCase();
      survey.names.add(name);
      const isProtected = isProtectedName(name) || (folder === home && name[0] === '.');
      if (!isProtected && name !== '.git' && (!entry.isDirectory() || queue.size >= MAX_FOLDERS)) continue;
      const path = join(folder, entry.name);
      if (!isWritable(path)) continue;
      if (name === '.git') {
        if (entry.isDirectory()) surveyGitDir(path, survey);
        else survey.found.push({ path, kind: 'pointer', runnable: [path], owner });
      } else if (isProtected) {
        const listed = PROTECTED.get(name);
        const runnable = listed ? runnableIn(path, (inner) => listed.includes(inner)) : [path];
        survey.found.push({ path, kind: 'plain', runnable, owner });
      } else if (!SKIPPED.has(name) && !queue.has(path)) queue.set(path, owner);
    }
  }
  return survey;
}

/** What must not change for this path to run the same code: the path, and whatever its links lead to. */
export const realPathsOf = ({ path, runnable }: ProtectedPath): string[] =>
  [path, ...runnable.filter((file) => file !== path && statsOf(file)?.isSymbolicLink())].map(realPath);

/** Whether writing this file, which need not exist, would change what another program runs. */
export function isProtectedFile(project: Project, named: readonly string[], typed: string, real: string): boolean {
  const hasProtectedName = (path: string) => {
    const top =
      project.roots.findLast((root) => isWithin(root, path)) ??
      project.rules.findLast((rule) => rule.access === 'write' && isWithin(rule.path, path))?.path;
    if (!top) return false;
    const names = path.slice(top.length).split(sep).filter(Boolean);
    return names.map(canonical).some(isProtectedName) || (top === project.home && names[0]?.[0] === '.');
  };
  if ([typed, real].some(hasProtectedName)) return true;
  const { found, gitDirs } = surveyProject(project, named);
  // A link may lead to a file that is still to be made.
  const targets = found.flatMap(({ path, runnable }) => [path, ...runnable]).flatMap(linkTarget);
  return [...named.map(realPath), ...gitDirs, ...found.flatMap(realPathsOf), ...targets].some((path) =>
    isWithin(path, real),
  );
}

const linkTarget = (path: string): string[] =>
  statsOf(path)?.isSymbolicLink() ? [realPath(resolve(dirname(path), readlinkSync(path)))] : [];
