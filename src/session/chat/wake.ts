// Waits beside an idle session until a message should wake it.

import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SessionKey } from '../../base/events';
import { isRunning } from '../../base/host-process';
import { waitForChange } from '../../base/notify';
import { isDiskFull, isLocked } from '../../base/store-error';
import { claimWakeUp, reasonsToWake, releaseWakeUp } from '../../chat/attention';
import { findParticipant } from '../../chat/participant';
import { findPresence, isLive, MAX_IDLE_MS, updatePresence } from '../../chat/presence';
import { chatPath, latestSeq, notifyPath } from '../../chat/store';
import type { Grove } from '../grove';
import { chatIsOn } from './join';
import { wakeNotice } from './notices';
import { questionClaims } from './team-claims';

export interface WakeUp {
  /** For the model: counts and senders. */
  notice: string;
  /** To be called if it could not be delivered. */
  release(): void;
}

/** A host starts the waiter and the hook that announces the session at the same time. */
const ANNOUNCED_WITHIN_MS = 10_000;

export function wakeIsOn({ env, settings }: Grove, cwd: string): boolean {
  const current = settings();
  return current.wake && chatIsOn(current, env, cwd);
}

/**
 * Undefined once there is nothing left to wait for: the session is over, or a newer waiter has taken this one's place.
 */
export async function untilWoken(
  grove: Grove,
  key: SessionKey,
  cwd: string,
  signal?: AbortSignal,
): Promise<WakeUp | undefined> {
  // Leave creating the store to the start hook, which would time out on a lock that this process held.
  if (!existsSync(chatPath(grove.env))) await sleep(1000);
  const { chat } = grove;
  const began = performance.now();
  const token = `${process.pid} ${began}`;
  let isRegistered = false;
  let checked = 0;
  const claims = questionClaims(grove, () => {
    checked = 0;
  });

  function check(): WakeUp | 'over' | undefined {
    const now = Date.now();
    const latest = latestSeq(chat);
    const presence = findPresence(chat, key);
    if (!existsSync(chat.path)) return 'over';
    const running = presence && !presence.ended && isRunning(presence);
    const isRecentlySeen = presence && isLive(presence, now);
    // A long silence may be only a clock jump or a sleep. If the host's process was running at every check, it is
    // alive.
    if (!presence || running === false || !(isRecentlySeen || (isRegistered && running)))
      return isRegistered || performance.now() - began > ANNOUNCED_WITHIN_MS ? 'over' : undefined;
    if (isRegistered && presence.waiter !== token) return 'over';
    if (!isRecentlySeen) updatePresence(chat, key, { seenAt: now });
    if (!isRegistered) updatePresence(chat, key, { waiter: token });
    isRegistered = true;
    if (!presence.idle || latest === checked) return undefined;
    const me = findParticipant(chat, presence.name);
    const reasons = me ? reasonsToWake(chat, presence, me, now, checked) : [];
    const isDue = me && reasons.length > 0 && wakeIsOn(grove, cwd);
    if (isDue && claimWakeUp(chat, key, me, now, claims.granted))
      return { notice: wakeNotice(chat, me), release: () => releaseWakeUp(chat, presence) };
    if (isDue) claims.askFor(me, reasons);
    checked = latest;
    return undefined;
  }

  function checkIfPossible(): WakeUp | 'over' | undefined {
    try {
      return check();
    } catch (error) {
      if (isLocked(error) || isDiskFull(error)) return undefined;
      throw error;
    }
  }

  const result = await waitForChange(notifyPath(chat), checkIfPossible, { timeout: MAX_IDLE_MS, signal }).finally(
    claims.stop,
  );
  return result === 'over' ? undefined : result;
}
