import { isLocked } from '../base/database';
import type { Advice, SessionEvent } from '../base/events';
import { logFault } from '../base/fault-log';
import { isDiskFull } from '../base/store-error';
import { adviseFromChat, keepLateAnswers } from './chat/presence';
import { adviseOnDrift } from './drift-advice';
import type { Grove } from './grove';
import { adviseFromMemory } from './memory-advice';
import { noteSkipped } from './pauses';
import { isExcluded } from './places';
import { type Adviser, enterSession, type Scene, type Transcripts } from './scene';
import { keepPrivate, ringForTeam } from './team-advice';

const ADVISERS: Readonly<Record<string, Adviser>> = {
  privacy: keepPrivate,
  memory: adviseFromMemory,
  drift: adviseOnDrift,
  chat: adviseFromChat,
  answers: keepLateAnswers,
  team: ringForTeam,
};

const DISK_FULL = 'Grove cannot save anything: the disk is full. `grov import` learns the missed turns later.';

const JOINTS: Readonly<Record<keyof Advice, string>> = { context: '\n\n', notice: ' · ', deny: '\n', continue: '\n' };

export function joinAdvice(all: readonly (Advice | undefined)[]): Advice {
  const joined = Object.entries(JOINTS).map(([kind, joint]) => [
    kind,
    all.flatMap((advice) => advice?.[kind as keyof Advice] || []).join(joint),
  ]);
  return Object.fromEntries(joined.filter(([, text]) => text));
}

/** Decides what Grove does about an event, from whichever adapter. Never fails: a fault is logged and costs only its own advice. */
export async function handleEvent(grove: Grove, event: SessionEvent, transcripts?: Transcripts): Promise<Advice> {
  let isOutOfRoom = false;
  async function attempt<Result>(part: string, work: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      isOutOfRoom ||= isDiskFull(error);
      logFault(grove.env, `${event.host} ${event.type} (${part})`, error);
      return undefined;
    }
  }

  // Settings that cannot be read may hold an exclusion, so nothing is done without them.
  const settings = await attempt('settings', () => {
    const current = grove.settings();
    if (current.paused) noteSkipped(grove.env, event);
    return current.paused || isExcluded(event.cwd, grove.env, current) ? undefined : current;
  });
  if (!settings) return {};
  const scene: Scene = { grove, settings, transcripts };
  scene.place = await attempt('session', () =>
    enterSession(grove, settings, event).catch((error: unknown) => {
      scene.locked = isLocked(error);
      throw error;
    }),
  );
  const all: (Advice | undefined)[] = [];
  for (const [part, advise] of Object.entries(ADVISERS)) all.push(await attempt(part, () => advise(scene, event)));
  // The log of faults is on that disk too, so this is the only way to tell.
  if (isOutOfRoom && ['start', 'prompt', 'stop'].includes(event.type)) all.push({ notice: DISK_FULL });
  return joinAdvice(all);
}
