// A past session's events become memories, through the same gate and turn builder as live ones.
import { existsSync } from 'node:fs';
import type { SessionEvent } from '../../base/events';
import { findAuthorName } from '../../memory/author';
import { type Origin, saveTask } from '../../memory/capture/save-task';
import { toStep } from '../../memory/capture/step';
import type { Task } from '../../memory/capture/task';
import { type TurnBuilder, turnBuilder } from '../../memory/capture/turn-builder';
import { filesForImport, type WorkingFiles } from '../../memory/pins/working-files';
import { admitPastEvents } from '../gate';
import type { Grove } from '../grove';

export interface SessionImportOptions extends Partial<Pick<Origin, 'author' | 'visibility'>> {
  /** For another person's session, to which this user's pauses do not apply. */
  ignorePauses?: boolean;
}

/** Returns the project of each memory that was added. Without `author`, the session is taken to be this user's. */
export async function importSession(
  grove: Grove,
  events: AsyncIterable<SessionEvent>,
  options: SessionImportOptions = {},
): Promise<string[]> {
  const { db, env } = grove;
  const settings = grove.settings();
  const added: string[] = [];
  let session: { builder: TurnBuilder; origin: Origin } | undefined;
  let checkout: { root: string; files: WorkingFiles } | undefined;
  const save = (tasks: Task[] = []) => {
    for (const task of tasks) if (session && saveTask(db, task, session.origin, 'import')) added.push(task.project);
  };

  for await (const { event, place } of admitPastEvents(grove, settings, events, options.ignorePauses)) {
    const { root } = place;
    if (checkout?.root !== root) checkout = { root, files: filesForImport(root) };
    const step = await toStep(event, place, checkout.files);
    if (!step) continue;
    if (session?.origin.session !== event.session) {
      save(session?.builder.finish());
      const author = options.author ?? findAuthorName(existsSync(root) ? root : '.', env, settings);
      session = {
        builder: turnBuilder(event.host, event.session, []),
        origin: { host: event.host, session: event.session, author, visibility: options.visibility ?? 'project' },
      };
    }
    session.builder.add(step);
    save(session.builder.takeClosed());
  }
  save(session?.builder.finish());
  return added;
}
