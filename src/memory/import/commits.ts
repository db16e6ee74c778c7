// A repository's history as memories.
import { resolve } from 'node:path';
import type { Database } from '../../base/database';
import { readText } from '../../base/files';
import { git } from '../../base/git';
import { splitLines } from '../../base/hunks';
import type { Env } from '../../base/paths';
import type { Place } from '../../base/place';
import { redact } from '../../base/redact';
import { clip, oneLine } from '../../base/text';
import { splitPoints } from '../capture/statements';
import { toolStep } from '../capture/step';
import { addTool, blankTask } from '../capture/task';
import { type Memory, newMemory } from '../memory';
import { derivedId } from '../memory-id';
import { addMemories, hasCommit, isForgotten } from '../memory-store';
import { finishPins } from '../pins/pin-changes';
import { filesForImport, type WorkingFiles } from '../pins/working-files';
import { type Commit, readCommits } from './git-log';
import { IMPORT_BATCH, readMark, saveMark } from './marks';

const BOT = /\[bot\]|[\s_-]bot\b|^(?:bot|dependabot|renovate|greenkeeper|github-actions|semantic-release|weblate)\b/i;
const SAYS_NOTHING =
  /^\W*(?:init|initial(?: commit| import| version)?|first(?: commit)?|start|base|seed|wip|tmp|updates?|fix(?:es)?|changes|commit)?\W*$/i;
const TRAILER = /^(?:[\w-]+-by|Change-Id|Cc|Reviewed-on):.*$/gim;
const REMEMBERED_TIPS = 20;

async function commitToMemory(commit: Commit, place: Place, files: WorkingFiles): Promise<Memory | undefined> {
  const { hash, author, email, time, changes } = commit;
  if (!changes?.length || BOT.test(author) || BOT.test(email) || SAYS_NOTHING.test(commit.message)) return undefined;
  const step = await toolStep({ name: 'commit', changes }, place.root, place, files);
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
    pins: finishPins(task.changed),
    created_at: new Date(time).toISOString(),
  });
}

export interface CommitImport {
  /** Only this many of the latest, and none that an earlier run has seen. Without it, the whole history. */
  latest?: number;
  progress?(done: number, total: number): void;
}

/** Newest first, so that an import that is cut short has the most useful part. Returns how many were added. */
export async function importCommits(
  db: Database,
  place: Place,
  env: Env,
  { latest, progress }: CommitImport = {},
): Promise<number> {
  const gitLines = (...args: string[]) => splitLines(git(place.root, env, args));
  const [head] = gitLines('rev-parse', '--verify', '--quiet', 'HEAD');
  const source = `git ${place.project}`;
  const tips = readMark(db, source)?.split(' ') ?? [];
  if (!head || (latest && tips.includes(head))) return 0;

  // Skip the oldest commits of a shallow clone, which appear to add every file.
  const shallow =
    readText(resolve(place.root, gitLines('rev-parse', '--git-path', 'shallow')[0] ?? '.git/shallow')) ?? '';
  const bounds = latest ? [`-n${latest}`, '--ignore-missing', ...tips.map((tip) => `^${tip}`)] : [];
  const isAlreadyHandled = (hash: string) =>
    hasCommit(db, place.project, hash) || isForgotten(db, hash) || readMark(db, `bulk ${hash}`) !== undefined;
  const hashes = gitLines('rev-list', '--no-merges', ...bounds, head, '--').filter(
    (hash) => !isAlreadyHandled(hash) && !shallow.includes(hash),
  );
  const files = filesForImport(place.root);
  const batch: Memory[] = [];
  let added = 0;
  let done = 0;
  for await (const commit of hashes.length > 0 ? readCommits(place.root, env, hashes) : []) {
    // Remember bulk commits, because their diffs may take seconds to read and would be skipped again.
    if (!commit.changes) saveMark(db, `bulk ${commit.hash}`, '');
    const memory = await commitToMemory(commit, place, files);
    if (memory && batch.push(memory) === IMPORT_BATCH / 2) added += addMemories(db, batch.splice(0)).length;
    progress?.(++done, hashes.length);
  }
  added += addMemories(db, batch).length;
  saveMark(db, source, [...new Set([head, ...tips])].slice(0, REMEMBERED_TIPS).join(' '));
  return added;
}
