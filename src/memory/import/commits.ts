// A repository's history as memories.
import { findCheckout } from '../../base/checkout';
import type { Database } from '../../base/database';
import { git } from '../../base/git';
import type { Env } from '../../base/paths';
import { isWithin, type Place } from '../../base/place';
import { redact } from '../../base/redact';
import { clip, oneLine } from '../../base/text';
import { splitPoints } from '../capture/statements';
import { toolStep } from '../capture/step';
import { addTool, blankTask } from '../capture/task';
import { type Memory, newMemory } from '../memory';
import { commitIdentity, derivedId } from '../memory-id';
import {
  addMemories,
  deleteMemory,
  hasCommit,
  isForgotten,
  memoryById,
  replaceMemory,
  unpinnedCommits,
} from '../memory-store';
import { finishPins } from '../pins/pin-changes';
import { filesForImport, type WorkingFiles } from '../pins/working-files';
import { historyStamp, packsStamp, readLearned, saveLearned, shallowCommits } from './clone-state';
import { committedFiles } from './committed-files';
import { IMPORT_BATCH, readMark, saveMark } from './marks';
import { type ReadCommit, readCommits } from './read-commits';
import { listHistory } from './rev-list';
import { dropRewritten } from './rewritten';

const BOT = /\[bot\]|[\s_-]bot\b|^(?:bot|dependabot|renovate|greenkeeper|github-actions|semantic-release|weblate)\b/i;
const SAYS_NOTHING =
  /^\W*(?:init|initial(?: commit| import| version)?|first(?: commit)?|start|base|seed|wip|tmp|updates?|fix(?:es)?|changes|commit)?\W*$/i;
const TRAILER = /^(?:[\w-]+-by|Change-Id|Cc|Reviewed-on):.*$/gim;
const REMEMBERED_TIPS = 20;

type FilesOf = (commit: ReadCommit) => Promise<WorkingFiles>;

async function commitToMemory(commit: ReadCommit, place: Place, filesOf: FilesOf): Promise<Memory | undefined> {
  const { hash, author, email, time, changes, detail } = commit;
  // A commit whose files are not known may be about an excluded folder.
  const mayBeExcluded = place.excluded.some(
    (folder) => isWithin([place.root], folder) || isWithin([folder], place.root),
  );
  if (detail === 'message' ? mayBeExcluded : !changes?.length) return undefined;
  if (BOT.test(author) || BOT.test(email) || SAYS_NOTHING.test(commit.message)) return undefined;
  const files = await filesOf(commit);
  const step = await toolStep(
    { name: 'commit', changes },
    place.root,
    { ...place, checkouts: undefined },
    () => files,
    time,
  );
  if (step.excluded) return undefined;
  const task = blankTask({ id: derivedId(place.project, hash), project: place.project, startedAt: time });
  addTool(task, step);
  const [title = '', ...body] = (await redact(commit.message.replace(TRAILER, ''), 8000)).trim().split('\n');
  return newMemory({
    id: task.id,
    project: place.project,
    kind: 'commit',
    commit: hash,
    host: 'git',
    author: oneLine(author),
    task: clip(oneLine(title), 200),
    goal: oneLine(title),
    reasoning_trace: splitPoints(body.join('\n')),
    files: task.files,
    pins: detail === 'diff' ? finishPins(task.changed) : [],
    created_at: new Date(time).toISOString(),
  });
}

export interface CommitImport {
  /** Only this many of the latest, and none that an earlier run has seen. Without it, the whole history. */
  latest?: number;
  progress?(done: number, total: number): void;
}

/** Brings a commit that was learned without its diff up to what the clone has of it now. */
function relearn(db: Database, stored: Memory, { detail }: ReadCommit, memory: Memory | undefined): void {
  if (detail === 'message') return;
  const { id, visibility, superseded_by } = stored;
  if (!memory) deleteMemory(db, id);
  else if (memory.pins.length > 0 || stored.files.length === 0)
    replaceMemory(db, { ...memory, id, visibility, superseded_by });
}

/** `unpinned` has the memories of those among `hashes` that are known already. */
async function learn(
  db: Database,
  place: Place,
  env: Env,
  hashes: readonly string[],
  unpinned: ReadonlyMap<string, string>,
  progress: CommitImport['progress'],
) {
  const today = filesForImport(place.root);
  const committed = committedFiles(place.root, env);
  const filesOf: FilesOf = async (commit) => (await committed.read(commit)) ?? today;
  const batch: Memory[] = [];
  let added = 0;
  let done = 0;
  let hasGaps = false;
  try {
    for await (const commit of readCommits(place.root, env, hashes)) {
      hasGaps ||= commit.detail !== 'diff';
      // Remember bulk commits, because their diffs may take seconds to read and would be skipped again.
      if (!commit.changes && commit.detail === 'diff') saveMark(db, `bulk ${commit.hash}`, '');
      const memory = await commitToMemory(commit, place, filesOf);
      const stored = unpinned.has(commit.hash) && memoryById(db, unpinned.get(commit.hash) ?? '');
      if (stored) relearn(db, stored, commit, memory);
      else if (memory && !isForgotten(db, commitIdentity(memory))) batch.push(memory);
      if (batch.length === IMPORT_BATCH / 2) added += addMemories(db, batch.splice(0)).length;
      progress?.(++done, hashes.length);
    }
  } finally {
    committed.close();
  }
  return { added: added + addMemories(db, batch).length, hasGaps };
}

/** Newest first, so that an import that is cut short has the most useful part. Returns how many were added. */
export async function importCommits(
  db: Database,
  place: Place,
  env: Env,
  { latest, progress }: CommitImport = {},
): Promise<number> {
  const { project, root } = place;
  const clone = findCheckout(root, env)?.git;
  const checked = clone && historyStamp(clone);
  const head = git(root, env, ['rev-parse', '--verify', '--quiet', 'HEAD']).trim();
  if (!clone || !head) return 0;

  const learned = readLearned(db, project, clone);
  const shallow = new Set(shallowCommits(clone));
  const depth = derivedId(String(latest ?? 'all'), ...shallow);
  const packs = packsStamp(clone);
  const readsAll = !latest || learned.depth !== depth || (learned.packs ?? packs) !== packs;
  const unpinned = readsAll ? unpinnedCommits(db, project) : new Map<string, string>();
  const isHandled = (hash: string) =>
    hasCommit(db, project, hash) || isForgotten(db, hash) || readMark(db, `bulk ${hash}`) !== undefined;
  // Skip the oldest commits of a shallow clone, which appear to add every file.
  const hashes = listHistory(root, env, head, readsAll ? [] : learned.tips, latest).filter(
    (hash) => !shallow.has(hash) && (unpinned.has(hash) || !isHandled(hash)),
  );
  const { added, hasGaps } = await learn(db, place, env, hashes, unpinned, progress);
  const hasDeleted = await dropRewritten(db, place, env, { clone, head, tips: learned.tips });
  saveLearned(db, project, clone, {
    tips: [...new Set([head, ...(readsAll || hasDeleted ? [] : learned.tips)])].slice(0, REMEMBERED_TIPS),
    checked,
    depth,
    packs: hasGaps || (!readsAll && learned.packs) ? packs : undefined,
  });
  return added;
}
