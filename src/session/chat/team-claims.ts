// A question in a shared channel wakes one agent in the whole team: the one that the server grants it to.

import { logFault } from '../../base/fault-log';
import { notifyWaiters } from '../../base/notify';
import { findTeamToClaimFrom, QUESTION_FRESH_MS } from '../../chat/attention';
import type { Message } from '../../chat/message';
import type { Participant } from '../../chat/participant';
import { notifyPath } from '../../chat/store';
import type { Grove } from '../grove';

export interface QuestionClaims {
  /** Ids of the questions that are this agent's. */
  granted: string[];
  /** Asks in the background for the first contested message that has not been asked for. */
  askFor(me: Participant, reasons: readonly Message[]): void;
  stop(): void;
}

/** `lookAgain` is called when the server has answered, and when it is time to ask again. */
export function questionClaims(grove: Grove, lookAgain: () => void): QuestionClaims {
  const granted: string[] = [];
  const asked = new Set<string>();
  const timers: NodeJS.Timeout[] = [];
  let isAsking = false;

  async function ask(team: string, id: string, agent: string): Promise<void> {
    const { claimAcrossTeam } = await import('../replica');
    const { granted: isMine, retry_ms } = await claimAcrossTeam(grove, team, id, agent, QUESTION_FRESH_MS);
    if (isMine) granted.push(id);
    if (retry_ms) timers.push(setTimeout(() => asked.delete(id) && lookAgain(), retry_ms).unref());
  }

  return {
    granted,
    askFor(me, reasons) {
      for (const message of reasons) {
        const team = !isAsking && !asked.has(message.id) && findTeamToClaimFrom(grove.chat, me, message);
        if (!team) continue;
        isAsking = true;
        asked.add(message.id);
        const path = notifyPath(grove.chat);
        ask(team, message.id, me.name)
          .catch((error) => logFault(grove.env, 'claiming a question', error))
          .finally(() => {
            isAsking = false;
            lookAgain();
            notifyWaiters(path);
          });
      }
    },
    stop: () => timers.forEach(clearTimeout),
  };
}
