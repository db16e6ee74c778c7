// Finds a thread's rollout. Codex keeps it in `sessions/YYYY/MM/DD`, by the local date, or in `archived_sessions`.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { escapeRegExp } from '../../../base/text';

const DAY_MS = 86_400_000;
const MAX_SPAN_MS = 1000 * DAY_MS;

/** When a thread or a turn began. Undefined for the ids of old versions, which are not UUIDs of version 7. */
export function timeOfId(id: string | undefined): number | undefined {
  const [, high, low] = /^([\da-f]{8})-([\da-f]{4})-7[\da-f]{3}-/.exec(id ?? '') ?? [];
  return high ? Number.parseInt(high + low, 16) : undefined;
}

/** Where the rollouts of a span of time are, going by where the rollout `known` is. */
function foldersFor(known: string, from: number, to: number): string[] {
  const own = dirname(known);
  const sessions = join(own, basename(own) === 'archived_sessions' ? '../sessions' : '../../..');
  const folders = new Set([own, join(sessions, '../archived_sessions')]);
  for (let time = Math.max(from, to - MAX_SPAN_MS) - DAY_MS; time < to + 2 * DAY_MS; time += DAY_MS)
    folders.add(join(sessions, ...new Date(time).toISOString().split(/[-T]/, 3)));
  return [...folders].filter(existsSync);
}

/** A thread's files, oldest first. A name ends with the thread's id, and after a rewind with one for the file. */
function threadFiles(folders: readonly string[], thread: string): string[] {
  const name = new RegExp(`-${escapeRegExp(thread)}(?:_[\\w-]+)?\\.jsonl(?:\\.zst)?$`);
  return folders
    .flatMap((folder) => readdirSync(folder).flatMap((file) => (name.test(file) ? join(folder, file) : [])))
    .sort((a, b) => fileId(a).localeCompare(fileId(b)));
}

/** Empty for a thread's first file. These ids sort by time. */
const fileId = (path: string) => /_([\w-]+)\.jsonl/.exec(basename(path))?.[1] ?? '';

/** `known` is another rollout of the same Codex, and `at` a time when the thread was in use. */
export function findThreadFile(known: string, thread: string, at: number): string | undefined {
  const time = timeOfId(thread) ?? at;
  return threadFiles(foldersFor(known, time, time), thread)[0];
}

/** The files that a thread had before `path`, oldest first. */
export function earlierThreadFiles(path: string): string[] {
  const thread = /([\da-f-]{36})_[\w-]+\.jsonl/.exec(basename(path))?.[1];
  const [from, to] = [thread, fileId(path)].map(timeOfId);
  if (!thread || from === undefined || to === undefined) return [];
  return threadFiles(foldersFor(path, from, to), thread).filter((file) => fileId(file) < fileId(path));
}
