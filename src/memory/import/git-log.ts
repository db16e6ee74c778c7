// Commits and their diffs, streamed from git.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { FileChange } from '../../base/events';
import { gitCall } from '../../base/git';
import { readLines } from '../../base/lines';
import type { Env } from '../../base/paths';
import { oneLine } from '../../base/text';
import { isPinnable } from '../pins/pin-changes';
import { isBulk, parseFileDiff } from './git-diff';

export interface Commit {
  hash: string;
  author: string;
  email: string;
  time: number;
  message: string;
  /** Undefined for a bulk change. */
  changes?: FileChange[];
}

const LOG = [
  ...['log', '--stdin', '--no-walk=unsorted', '--encoding=UTF-8', '--no-notes', '--no-color', '--root'],
  ...['-p', '-M', '-U3', '--no-ext-diff', '--no-textconv', '--ignore-submodules', '--src-prefix=a/', '--dst-prefix=b/'],
  // The message is indented, so that no line of it can pass for part of a diff.
  '--format=%x01%H%x1f%at%x1f%aE%x1f%aN%n%w(0,1,1)%B',
];

const MAX_MESSAGE = 20_000;
const LAST_TIME = Date.UTC(9999, 0);

/** Reads what `git log` prints in the format above. */
export async function* parseLog(log: AsyncIterable<Buffer>): AsyncGenerator<Commit> {
  let commit: Commit | undefined;
  let files: string[][] = [];
  let size = 0;
  let isPinnedFile = false;
  let isInHunk = false;
  const finish = (done: Commit) => ({
    ...done,
    changes: isBulk(files.length, size) ? undefined : files.map(parseFileDiff),
  });
  for await (const lines of readLines(log)) {
    for (const { bytes } of lines) {
      if (isBulk(files.length, size) && bytes?.[0] !== 1) continue;
      const line = bytes?.toString();
      if (line === undefined) {
        if (isPinnedFile) size = Number.POSITIVE_INFINITY;
      } else if (line[0] === '\x01') {
        if (commit) yield finish(commit);
        const [hash = '', seconds, email = '', ...author] = line.slice(1).split('\x1f');
        const time = Number(seconds) * 1000;
        commit = { hash, author: author.join(' '), email, time: time > 0 && time < LAST_TIME ? time : 0, message: '' };
        [files, size, isPinnedFile] = [[], 0, false];
      } else if (line.startsWith('diff --git ')) {
        files.push([line]);
        isInHunk = false;
        isPinnedFile = isPinnable(parseFileDiff([line]).path);
      } else if (files.length === 0) {
        if (commit && commit.message.length < MAX_MESSAGE) commit.message += `${line.slice(1)}\n`;
      } else if (isPinnedFile || !/^[ +@-]/.test(line)) {
        // The header lines before a file's first hunk do not count toward the size.
        isInHunk ||= line.startsWith('@@');
        if (isInHunk && line[0] !== '@') size += 1 + (line.length >> 9);
        files.at(-1)?.push(line);
      }
    }
  }
  if (commit) yield finish(commit);
}

export async function* readCommits(root: string, env: Env, hashes: readonly string[]): AsyncGenerator<Commit> {
  const { args, options } = gitCall(root, env, LOG);
  const child = spawn('git', args, options);
  const exit = once(child, 'close');
  let stderr = '';
  child.stderr.on('data', (text) => {
    stderr = (stderr + text).slice(-300);
  });
  child.stdin.on('error', () => {}).end(`${hashes.join('\n')}\n`);
  // If git fails, its last commit may be cut short, so throw before the parser yields that one.
  async function* log(): AsyncGenerator<Buffer> {
    yield* child.stdout;
    const [status] = await exit;
    if (status !== 0) throw new Error(`git log failed in ${root}: ${oneLine(stderr)}`);
  }
  try {
    yield* parseLog(log());
  } finally {
    child.kill();
  }
}
