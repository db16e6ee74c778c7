import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { isWithin } from '../sandbox/access';
import { canRead, resolveInWorkspace, type Workspace } from './workspace';

const MAX_LINES = 20_000;
const TIMEOUT_MS = 60_000;

/** The package's own entry is an ES module, which older releases of Node 20 cannot require. */
function ripgrepPath(): string {
  const binary = `bin/rg${process.platform === 'win32' ? '.exe' : ''}`;
  const owner = createRequire(createRequire(__filename).resolve('@vscode/ripgrep'));
  return owner.resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/${binary}`);
}

/**
 * Ripgrep's output, sorted by file. `glob` is applied here, since ripgrep's own globs would bring ignored files back.
 */
export async function ripgrep(
  workspace: Workspace,
  { flags, path = '.', glob }: { flags: string[]; path?: string; glob?: string },
  signal: AbortSignal,
): Promise<string> {
  const { cwd } = workspace;
  const target = resolveInWorkspace(workspace, path);
  // Avoids `relative` where it can: resolving both paths for every file of a large tree takes longer than the search.
  const relativePath = (folder: string, file: string) =>
    (file.startsWith(folder + sep) ? file.slice(folder.length + 1) : relative(folder, file)).replaceAll(sep, '/');
  const matches = picomatch(glob || '**', { dot: true, basename: !glob?.includes('/') });
  const hasHiddenParts = workspace.rules.some((rule) => rule.access === 'hidden' && isWithin(target, rule.path));
  const args = ['--no-config', '--null', '--hidden', '--glob=!.git', '--no-require-git', ...flags, '--', target];
  const child = spawn(ripgrepPath(), args, {
    cwd,
    signal,
    timeout: TIMEOUT_MS,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const found: { file: string; rest: string }[] = [];
  // A name ends at a NUL, and may hold a line feed.
  const entry = flags.includes('--files') ? /([^\0]*)\0/gy : /([^\0]*)\0([^\n]*)\n/gy;
  let unparsed = '';
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    unparsed = (unparsed + chunk).replace(entry, (_, head: string, line: unknown) => {
      // Ripgrep's "binary file matches" message has no NUL, so one may precede the name on a line of its own.
      const file = head.slice(head.lastIndexOf(`\n${target}`) + 1);
      const name = relativePath(cwd, file);
      const isWanted = !glob || matches(relativePath(target, file) || name) || matches(name) || matches(file);
      const rest = typeof line === 'string' ? `:${line.replace(/\r$/, '')}` : '';
      if (isWanted && (!hasHiddenParts || canRead(workspace, file)) && found.length <= MAX_LINES)
        found.push({ file: /\p{Cc}/u.test(name) ? JSON.stringify(name) : name, rest });
      return '';
    });
    if (found.length > MAX_LINES) child.kill();
  });
  const [errors, [status]] = await Promise.all([child.stderr.toArray(), once(child, 'close')]);
  if (status === 2 && found.length === 0) throw new Error(errors.join('').trim());
  const lines = found
    .slice(0, MAX_LINES)
    .sort((a, b) => Number(a.file > b.file) - Number(a.file < b.file))
    .map(({ file, rest }) => file + rest);
  if (child.killed || found.length > MAX_LINES) lines.push('[The search was stopped early. Narrow it.]');
  // Unparsed output is a message from ripgrep, such as "binary file matches".
  return lines.join('\n') || (hasHiddenParts ? '' : unparsed.trim()) || 'Nothing matches.';
}
