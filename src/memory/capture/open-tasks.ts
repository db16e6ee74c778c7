import type { Database } from '../../base/database';
import type { SessionKey } from '../../base/events';
import type { Step } from './step';
import { readCapture, waitingSteps } from './step-log';
import type { Task } from './task';
import { turnBuilder } from './turn-builder';

/** A session's latest tasks, oldest first, as they stand with its waiting steps and then `later` ones. Saves nothing. */
export function openTasks(db: Database | undefined, key: SessionKey, later: readonly Step[] = []): Task[] {
  const { tasks = [], waiting = [] } =
    db?.read(() => ({ tasks: readCapture(db, key).tasks, waiting: waitingSteps(db, key) })) ?? {};
  const builder = turnBuilder(key.host, key.session, tasks);
  for (const step of [...waiting.map((row) => row.step), ...later]) builder.add(step);
  return tasks;
}
