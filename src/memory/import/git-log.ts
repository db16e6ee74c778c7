// Commits and their diffs, streamed from git.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { FileChange } from '../../base/events';
import { gitCall } from '../../base/git';
import { readLines } from '../../base/lines';
import type { Env } from '../../base/paths';
import { isPinnable } from '../pins/pin-changes';
import { isBulk, parseFileDiff, unquote } from './git-diff';

export interface Commit {
  hash: string;
  author: string;
  email: string;
  time: number;
  message: string;
  /** Undefined for a bulk change. */
  changes?: FileChange[];
  /** Where only names were read: the blobs that its diff would take. */
  blobs?: string[];
}

// The message is indented, so that no line of it can pass for part of a diff.
const LOG = ['log', '--stdin', '--no-walk=unsorted', '--format=%x01%H%x1f%at%x1f%aE%x1f%aN%n%w(0,1,1)%B'];

/** How much of a commit to read. Its diff takes blobs, the names of its files take trees, and its message neither. */
const DETAILS = { diff: ['-p', '-M', '-U3'], names: ['--raw', '--no-abbrev', '--no-renames'], message: [] };
export type Detail = keyof typeof DETAILS;

const MAX_MESSAGE = 20_000;
const LAST_TIME = Date.UTC(9999, 0);

/** From a line of `git log --raw`. */
function addName(commit: Commit, line: string): void {
  const [, before = '', after = '', status, path = ''] = /^:\d+ \d+ (\w+) (\w+) (\w+)\t(.*)/s.exec(line) ?? [];
  commit.changes ??= [];
  commit.blobs ??= [];
  commit.changes.push({ path: unquote(path), deleted: status === 'D' || undefined, hunks: [] });
  commit.blobs.push(before, after);
}

/** Reads what `git log` prints in the format above. */
export async function* parseLog(log: AsyncIterable<Buffer>): AsyncGenerator<Commit> {
  let commit: Commit | undefined;
  let files: string[][] = [];
  let size = 0;
  let isPinnedFile = false;
  let isInHunk = false;
  const finish = (done: Commit) => ({
    ...done,
    changes: isBulk(files.length, size) ? undefined : (done.changes ?? files.map(parseFileDiff)),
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
      } else if (files.length === 0 && line[0] === ':') {
        if (commit) addName(commit, line);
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

/** In the order of `hashes`. Git dies at an object that is missing or damaged, and then this ends early. */
export async function* streamLog(
  root: string,
  env: Env,
  detail: Detail,
  hashes: readonly string[],
): AsyncGenerator<Commit> {
  if (hashes.length === 0) return;
  const { args, options } = gitCall(root, env, [...LOG, ...DETAILS[detail]]);
  const child = spawn('git', args, { ...options, stdio: ['pipe', 'pipe', 'ignore'] });
  const exit = once(child, 'close');
  let hasFailed = false;
  child.stdin.on('error', () => {}).end(`${hashes.join('\n')}\n`);
  async function* log(): AsyncGenerator<Buffer> {
    yield* child.stdout;
    hasFailed = (await exit)[0] !== 0;
  }
  try {
    // The parser yields the last commit after git has ended. If git failed, that one may be cut short.
    for await (const commit of parseLog(log())) if (!hasFailed) yield commit;
  } finally {
    child.kill();
  }
}
