// The repositories to replay: clones, bare or not, in the folder that GROVE_REPLAY_CLONES names. They are only read.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';

const BRANCHES = ['entire/checkpoints/v1', 'origin/entire/checkpoints/v1'];

/** What git printed, even if it failed: a clone may lack its largest files, and nothing is ever fetched. */
export function gitIn(folder) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_NO_LAZY_FETCH: '1' };
  return (args, input) => spawnSync('git', ['-C', folder, ...args], { env, input, maxBuffer: 1 << 30 }).stdout;
}

const lines = (output) => output.toString().split('\n').filter(Boolean);

/** Undefined if the folder has no checkpoint branch. */
export function openClone(path) {
  const git = gitIn(path);
  const branch = BRANCHES.find((name) => git(['rev-parse', '--verify', '--quiet', name]).length > 0);
  if (!branch) return undefined;
  return {
    path,
    git,
    /** The blobs of all transcripts. Each checkpoint holds its session's whole transcript up to that time. */
    transcriptBlobs: () => [
      ...new Set(
        lines(git(['ls-tree', '-r', branch])).flatMap((line) => /(\w+)\t.*full\.jsonl$/.exec(line)?.[1] ?? []),
      ),
    ],
    /** Every path that any commit has had. */
    allPaths: () => new Set(lines(git(['log', '--all', '--no-renames', '--name-only', '--format=']))),
    /** The commits of the main line, newest first. */
    mainLine: () =>
      lines(git(['log', '--first-parent', '--format=%ct %H', 'HEAD'])).map((line) => {
        const [seconds, hash] = line.split(' ');
        return { at: seconds * 1000, hash };
      }),
  };
}

/** `only` is a regular expression for the names of the subfolders to take. */
export function findClones(folder, only = '') {
  const names = readdirSync(folder).filter((name) => new RegExp(only).test(name));
  const clones = names.sort().flatMap((name) => {
    const clone = openClone(resolve(join(folder, name)));
    return clone ? { name, ...clone } : [];
  });
  if (clones.length > 0) return clones;
  throw new Error(`${folder} holds no clone with the branch ${BRANCHES[0]}${only && ` whose name matches "${only}"`}.`);
}
