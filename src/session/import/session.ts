// A past session's events become memories, through the same turn builder as live ones.
import { existsSync } from 'node:fs';
import { type Checkout, normaliseRemote } from '../../base/checkout';
import type { EventSource, SessionEvent } from '../../base/events';
import type { Env } from '../../base/paths';
import type { Place } from '../../base/place';
import { findAuthorName } from '../../memory/author';
import { type Origin, saveTask } from '../../memory/capture/save-task';
import { toStep } from '../../memory/capture/step';
import type { Task } from '../../memory/capture/task';
import { type TurnBuilder, turnBuilder } from '../../memory/capture/turn-builder';
import { laterFiles, type WorkingFiles } from '../../memory/pins/working-files';
import type { Grove } from '../grove';
import { readPauses } from '../pauses';
import { checkoutAt, isExcluded, resolvePlace } from '../places';

/** Where a past session worked, although the folder may be gone. */
export function pastCheckout(
  { cwd, remote }: Pick<EventSource, 'cwd' | 'remote'>,
  env: Env,
  earlierRoot?: string,
): Checkout | undefined {
  const checkout = checkoutAt(cwd, env, earlierRoot);
  if (!checkout || checkout.git || !remote || existsSync(checkout.root)) return checkout;
  return { ...checkout, git: { commonDir: `${checkout.root}/.git`, remote: normaliseRemote(remote) } };
}

/** Returns the project of each memory that was added. Without `author`, the session is taken to be this user's. */
export async function importSession(
  grove: Grove,
  events: AsyncIterable<SessionEvent>,
  options: { author?: string } = {},
): Promise<string[]> {
  const { db, env } = grove;
  const settings = grove.settings();
  const isPaused = readPauses(env, settings.paused);
  const added: string[] = [];
  let session: { builder: TurnBuilder; origin: Origin } | undefined;
  let here: { cwd: string; place?: Place; files?: WorkingFiles } | undefined;
  const save = (tasks: Task[] = []) => {
    for (const task of tasks) if (session && saveTask(db, task, session.origin, 'import')) added.push(task.project);
  };

  for await (const event of events) {
    if (event.type === 'prompt' && !event.agent && event.cwd !== here?.cwd) {
      const checkout = !isExcluded(event.cwd, env, settings) && pastCheckout(event, env, here?.place?.root);
      const place = checkout ? resolvePlace(grove, checkout, settings) : undefined;
      here = { cwd: event.cwd, place, files: place && laterFiles(place.root) };
    }
    if (!here?.place) continue;
    const isSkipped = isPaused(event);
    if (isSkipped && event.type !== 'prompt') continue;
    // As a private prompt, it takes its follow-ups off the record with it.
    const told = isSkipped ? { ...event, text: '<private>' } : event;
    const step = await toStep(told, { ...here.place, branch: undefined }, here.files);
    if (!step) continue;
    if (session?.origin.session !== event.session) {
      save(session?.builder.finish());
      const author =
        options.author ?? findAuthorName(existsSync(here.place.root) ? here.place.root : '.', env, settings);
      session = {
        builder: turnBuilder(event.host, event.session, []),
        origin: { host: event.host, session: event.session, author },
      };
    }
    session.builder.add(step);
    save(session.builder.takeClosed());
  }
  save(session?.builder.finish());
  return added;
}
