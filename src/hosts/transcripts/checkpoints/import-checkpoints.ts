// Learns the sessions on a repository's checkpoint branch. One session at a time is unpacked, to a temporary folder.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { findCheckout } from '../../../base/checkout';
import { errorMessage } from '../../../base/errors';
import type { SessionEvent } from '../../../base/events';
import { git } from '../../../base/git';
import { cloneFolder } from '../../../base/project';
import { clip, oneLine } from '../../../base/text';
import { findAuthorName } from '../../../memory/author';
import { readMark, saveMark } from '../../../memory/import/marks';
import type { Grove } from '../../../session/grove';
import { importSession } from '../../../session/import/session';
import { isExcluded } from '../../../session/places';
import { readCodexTranscript } from '../codex';
import { detectFormat } from '../formats';
import { type CommitAuthor, checkpointAuthors } from './authors';
import { CHECKPOINT_BRANCH, type CheckpointSession, checkpointTips, listSessions } from './branch';
import { collectPaths, findRoots, type RepositoryPaths, repositoryPaths } from './find-roots';
import { type GitObjects, openGitObjects } from './git-objects';
import { createRelocator } from './relocate';
import { unpackSession, unpackThreads } from './unpack';

/** A file that was deleted longer ago than this no longer helps to find a session's root. */
const COMMITS_FOR_PATHS = 5000;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** All but `added` and `torn` count sessions. */
export interface CheckpointImport {
  /** New memories. */
  added: number;
  sessions: number;
  /** Of `sessions`, those of which this clone lacks a copy that may be longer than the one that was read. */
  incomplete: number;
  /** Of `sessions`, those for which no commit in this clone names an author. */
  anonymous: number;
  /** This clone has no copy. */
  missing: number;
  /** Other agents' sessions, and the threads of Codex's subagents whose parent is not on the branch. */
  unsupported: number;
  /** Lines that could not be read. */
  torn: number;
  /** What went wrong with each of the others. */
  failed: string[];
}

interface Clone {
  root: string;
  objects: GitObjects;
  paths: RepositoryPaths;
  findAuthor(checkpoint: string): CommitAuthor | undefined;
  user: CommitAuthor;
  sessions: ReadonlyMap<string, CheckpointSession>;
}

/** The ids of the sessions that gave nothing by themselves, and of the threads that were read with their parents. */
interface Tally {
  unsupported: Set<string>;
  subagents: Set<string>;
}

function openClone({ env, settings }: Grove, root: string, tips: readonly string[]): Clone {
  const listings = [
    ['ls-files', '-z'],
    ['log', '-z', `-n${COMMITS_FOR_PATHS}`, '--no-renames', '--name-only', '--format='],
  ];
  const objects = openGitObjects(root, env);
  return {
    root,
    objects,
    sessions: new Map(listSessions(objects, tips).map((session) => [session.id, session])),
    paths: repositoryPaths(listings.flatMap((args) => git(root, env, args).split('\0')).filter(Boolean)),
    findAuthor: checkpointAuthors(root, env, tips),
    user: { name: findAuthorName(root, env, settings()), email: git(root, env, ['config', 'user.email']).trim() },
  };
}

const isSamePerson = (one: CommitAuthor, other: CommitAuthor) =>
  one.name === other.name || one.email.toLowerCase() === other.email.toLowerCase();

/** The folder holds a transcript that Grove has not redacted, so it is removed even if the user interrupts. */
async function withTemporaryFolder(work: (folder: string) => Promise<void>): Promise<void> {
  const folder = join(tmpdir(), `grove-checkpoint-${randomUUID()}`);
  function cleanUp(): void {
    rmSync(folder, { recursive: true, force: true });
    for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
  }
  function onSignal(signal: NodeJS.Signals): void {
    cleanUp();
    process.kill(process.pid, signal);
  }
  for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
  try {
    mkdirSync(folder, { mode: 0o700 });
    await work(folder);
  } finally {
    // A signal that came during synchronous work is lost unless the event loop makes a whole turn with the listener on.
    await setImmediate();
    await setImmediate();
    cleanUp();
  }
}

async function importOne(
  grove: Grove,
  clone: Clone,
  { id, longest, lacksCopy, subagents, committedFiles }: CheckpointSession,
  folder: string,
  result: CheckpointImport,
  tally: Tally,
): Promise<void> {
  if (!longest) return void (lacksCopy ? result.missing++ : tally.unsupported.add(id));
  const path = await unpackSession(clone.objects, longest.chunks, subagents, folder);
  const format = await detectFormat(path);
  if (!format || format === 'records') return void tally.unsupported.add(id);
  const chunksOf = (thread: string) => clone.sessions.get(thread)?.longest?.chunks;
  const threads = format.read === readCodexTranscript ? await unpackThreads(clone.objects, path, chunksOf) : [];

  const cursor = { offset: 0, torn: 0 };
  const sessionPaths = await collectPaths(format.read(path, cursor));
  if (sessionPaths.cwds.size === 0) return void tally.unsupported.add(id);
  for (const thread of threads) tally.subagents.add(thread);
  const roots = findRoots(sessionPaths, clone.paths, committedFiles);
  const settings = grove.settings();
  const relocate = createRelocator(roots, clone.root, (cwd) => isExcluded(cwd, grove.env, settings));
  async function* relocated(events: AsyncIterable<SessionEvent>) {
    for await (const event of events) yield relocate(event);
  }
  const author = clone.findAuthor(longest.checkpoint);
  const readAgain = () => relocated(format.read(path, { offset: 0, torn: 0 }));
  const added = await importSession(grove, readAgain(), {
    readAgain,
    within: clone.root,
    author: author?.name ?? '',
    // A team's server would file them under this user's account, and then refuse them from their real author.
    visibility: 'private',
    ignorePauses: author && !isSamePerson(author, clone.user),
  });
  result.added += added.length;
  result.sessions++;
  result.incomplete += Number(lacksCopy);
  result.anonymous += Number(!author);
  result.torn += cursor.torn;
}

/** A clone's worktrees share its branches, and so one mark. */
const importedTipsMark = ({ env }: Grove, root: string) =>
  `checkpoints:${cloneFolder(findCheckout(root, env) ?? { root })}`;

/** Whether the checkout at `root` has a checkpoint branch that has changed since it was last imported. */
export function hasNewCheckpoints(grove: Grove, root: string, tips: readonly string[]): boolean {
  const imported = readMark(grove.db, importedTipsMark(grove, root))?.split(' ') ?? [];
  return tips.some((tip) => !imported.includes(tip));
}

/** A session that cannot be read is counted, and the others are still imported. `progress` counts bytes. */
export async function importCheckpoints(
  grove: Grove,
  root: string,
  progress?: (done: number, total: number) => void,
): Promise<CheckpointImport> {
  const tips = checkpointTips(root, grove.env);
  if (tips.length === 0)
    throw new Error(
      `This clone has no branch ${CHECKPOINT_BRANCH}. If origin has one, run \`git fetch origin ${CHECKPOINT_BRANCH}:${CHECKPOINT_BRANCH}\` first.`,
    );
  const clone = openClone(grove, root, tips);
  const sessions = [...clone.sessions.values()];
  const total = sessions.reduce((sum, { longest }) => sum + (longest?.bytes ?? 0), 0);
  const result: CheckpointImport = {
    added: 0,
    sessions: 0,
    incomplete: 0,
    anonymous: 0,
    missing: 0,
    unsupported: 0,
    torn: 0,
    failed: [],
  };
  const tally: Tally = { unsupported: new Set(), subagents: new Set() };
  let done = 0;
  for (const session of sessions) {
    progress?.(done, total);
    try {
      await withTemporaryFolder((folder) => importOne(grove, clone, session, folder, result, tally));
    } catch (error) {
      result.failed.push(`session ${clip(oneLine(session.id), 60)}: ${errorMessage(error)}`);
    }
    done += session.longest?.bytes ?? 0;
  }
  result.unsupported = [...tally.unsupported].filter((id) => !tally.subagents.has(id)).length;
  if (result.failed.length === 0) saveMark(grove.db, importedTipsMark(grove, root), tips.join(' '));
  return result;
}
