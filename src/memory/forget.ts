import type { Database } from '../base/database';
import { deleteInSteps } from '../base/in-steps';
import { eraseOlderTask } from '../older/stores/grov-tasks';
import { openTasks } from './capture/open-tasks';
import { eraseSteps, readCapture, saveCapture } from './capture/step-log';
import { offRecord } from './capture/task';
import { eraseHistory } from './capture/task-history';
import type { Memory } from './memory';
import { commitIdentity } from './memory-id';
import { deleteMemory, otherParts } from './memory-store';
import { earlierRevisions } from './remember';

/** Deletes a memory and every copy of its text, and stops imports from bringing it back. */
export function forgetMemory(db: Database, memory: Memory, now: number): void {
  db.write(() => {
    for (const part of [...otherParts(db, memory), memory]) forgetPart(db, part, now);
  });
}

function forgetPart(db: Database, memory: Memory, now: number): void {
  const { id, commit, host, session, kind, part_of = id } = memory;
  db.write(() => {
    deleteMemory(db, id);
    for (const mark of new Set([id, part_of, ...(commit ? [commit, commitIdentity(memory)] : [])]))
      db.run('INSERT OR IGNORE INTO forgotten VALUES (?)', mark);
    db.run(`UPDATE briefings SET text = '' WHERE instr(memories, ?)`, JSON.stringify(id));
    eraseOlderTask(db, id);
    eraseHistory(db, part_of);
    if (!session || kind !== 'turn') return;
    const open = openTasks(db, { host, session });
    const capture = readCapture(db, { host, session });
    const tasks = capture.tasks.map((task) => (task.id === part_of ? offRecord(task) : task));
    saveCapture(db, { host, session }, { ...capture, tasks }, now);
    eraseSteps(db, { host, session }, tasks.find((task) => task.id === part_of)?.turns ?? []);
    db.run('DELETE FROM turn_steps WHERE host = ? AND session = ? AND id <= ?', host, session, capture.lastStep);
    const otherTurns = JSON.stringify(open.flatMap((task) => (task.id === part_of ? [] : task.turns)));
    const strays = 'DELETE FROM strays WHERE host = ? AND session = ? AND turn NOT IN (SELECT value FROM json_each(?))';
    db.run(strays, host, session, otherTurns);
  });
}

/** What was asked for a memory, in all its revisions. A correction replaces the goal, and a rewrite moves it. */
export const everyRequest = (db: Database, memory: Memory): string =>
  [memory, ...earlierRevisions(db, memory.id)].map(({ request, goal }) => request ?? goal).join('\n');

/**
 * Deletes the old records that only live sessions need, and says how many. The SQL condition `isOpen` tells the
 * sessions that keep what their next capture needs.
 */
export async function expireRecords(db: Database, before: number, isOpen: string): Promise<number> {
  const isCaptured = `id <= (SELECT last_step FROM captures
    WHERE captures.host = turn_steps.host AND captures.session = turn_steps.session)`;
  let count = await deleteInSteps(db, 'turn_steps', `at < ? AND (NOT ${isOpen} OR ${isCaptured})`, before);
  for (const table of ['briefings', 'task_history']) count += await deleteInSteps(db, table, 'at < ?', before);
  for (const table of ['captures', 'strays'])
    count += await deleteInSteps(db, table, `at < ? AND NOT ${isOpen}`, before);
  return count;
}
