// A past session's events become memories, through the same gate and turn builder as live ones.
import { existsSync } from 'node:fs';
import type { Checkout } from '../../base/checkout';
import type { SessionEvent } from '../../base/events';
import { findAuthorName } from '../../memory/author';
import { type Origin, type SavedMemory, saveTask } from '../../memory/capture/save-task';
import { toStep } from '../../memory/capture/step';
import type { Task } from '../../memory/capture/task';
import { type TurnBuilder, turnBuilder } from '../../memory/capture/turn-builder';
import { withdrawTask } from '../../memory/capture/withdraw-task';
import { isForgotten } from '../../memory/memory-store';
import { pastFiles } from '../../memory/pins/past-files';
import { checkoutFiles } from '../../memory/pins/working-files';
import { checkoutProject } from '../clone-project';
import { admitPastEvents, type PastSession } from '../gate';
import type { Grove } from '../grove';
import { noticeLostCheckouts } from '../lost/notice-lost';

export interface SessionImportOptions
  extends Partial<Pick<Origin, 'author' | 'visibility'>>,
    Omit<PastSession, 'lost'> {
  /** Gives the events once more. Without it, no checkout that is gone is looked for. */
  readAgain?: () => AsyncIterable<SessionEvent>;
}

/** Returns the project of each memory that was added. Without `author`, the session is taken to be this user's. */
export async function importSession(
  grove: Grove,
  events: AsyncIterable<SessionEvent>,
  options: SessionImportOptions = {},
): Promise<string[]> {
  const { db, env } = grove;
  const settings = grove.settings();
  const added = new Map<string, string>();
  let session: { builder: TurnBuilder; origin: Origin } | undefined;
  const files = checkoutFiles((root) => pastFiles(root, env));
  const { readAgain, within } = options;
  const lost: Checkout[] = [];
  const all = readAgain ? noticeLostCheckouts(grove, events, { readAgain, lost, isForeign: !!within }) : events;
  const addProject = (checkout: Checkout) => checkoutProject(db, checkout);
  const count = (saved: SavedMemory[]) => {
    for (const { id, project, isNew } of saved) if (isNew) added.set(id, project);
  };
  const save = (tasks: Task[] = []) => {
    count(tasks.flatMap((task) => (session ? saveTask(db, task, session.origin, 'import', addProject) : [])));
  };

  for await (const { event, place } of admitPastEvents(grove, settings, all, { ...options, lost })) {
    const { root } = place;
    const step = await toStep(event, place, files);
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
    for (const withdrawal of session.builder.takeWithdrawn())
      count(withdrawTask(db, withdrawal, session.origin, 'import', addProject));
    save(session.builder.takeClosed());
  }
  save(session?.builder.finish());
  // A rewind may have withdrawn what was added before it.
  return [...added].flatMap(([id, project]) => (isForgotten(db, id) ? [] : project));
}
