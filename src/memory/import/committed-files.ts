// The files of a commit as it left them. Its lines are pinned in these, since in today's files an equal line elsewhere
// could be taken for one that has changed since.
import { spawn } from 'node:child_process';
import { gitCall } from '../../base/git';
import type { Env } from '../../base/paths';
import { CodeText } from '../pins/code-text';
import { isPinnable } from '../pins/pin-changes';
import { syntaxForPath } from '../pins/syntax';
import { MAX_PAST_FILE_BYTES, type WorkingFiles } from '../pins/working-files';
import type { Commit } from './git-log';

export interface CommittedFiles {
  /** Undefined if a file is too large, or git cannot read it. */
  read(commit: Commit): Promise<WorkingFiles | undefined>;
  close(): void;
}

const startGit = (root: string, env: Env) => {
  const { args, options } = gitCall(root, env, ['cat-file', '--batch']);
  const child = spawn('git', args, { ...options, stdio: ['pipe', 'pipe', 'ignore'] }).on('error', () => {});
  child.stdin.on('error', () => {});
  return { child, chunks: child.stdout[Symbol.asyncIterator]() as AsyncIterator<Buffer> };
};

/** One git process serves all commits, since starting one for each would take longer than the rest of an import. */
export function committedFiles(root: string, env: Env): CommittedFiles {
  let git: ReturnType<typeof startGit> | undefined;
  let unread: Buffer = Buffer.alloc(0);

  function close(): void {
    git?.child.kill();
    git?.child.stdout.destroy();
    git = undefined;
    unread = Buffer.alloc(0);
  }

  /** The bytes up to the line break at `findEnd`, or undefined if git has ended before it. */
  async function take(findEnd: () => number): Promise<string | undefined> {
    while (findEnd() < 0 || findEnd() >= unread.length) {
      const next = await git?.chunks.next();
      if (!next || next.done) return undefined;
      unread = Buffer.concat([unread, next.value]);
    }
    const end = findEnd();
    const text = unread.toString('utf8', 0, end);
    unread = unread.subarray(end + 1);
    return text;
  }

  async function read({ hash, changes = [] }: Commit): Promise<WorkingFiles | undefined> {
    const edited = changes.filter(({ deleted, hunks }) => !deleted && hunks.length > 0);
    const paths = edited.map(({ path, movedTo }) => movedTo ?? path).filter(isPinnable);
    if (paths.length === 0) return () => undefined;
    if (paths.some((path) => /[\r\n]/.test(path))) return undefined;
    git ??= startGit(root, env);
    git.child.stdin.write(paths.map((path) => `${hash}:${path}\n`).join(''));
    const texts = new Map<string, CodeText>();
    for (const path of paths) {
      const header = await take(() => unread.indexOf('\n'));
      const [, type, size] = /^\w+ (\w+) (\d+)$/.exec(header ?? '') ?? [];
      // A submodule's commit is not in this repository.
      if (header && !type) continue;
      const text = Number(size) <= MAX_PAST_FILE_BYTES ? await take(() => Number(size)) : undefined;
      if (text === undefined) return void close();
      if (type === 'blob') texts.set(path, new CodeText(text.split('\n'), syntaxForPath(path)));
    }
    return (path) => texts.get(path);
  }

  return { read, close };
}
