// Removes a forgotten task's words from its session's drift state, and nothing that guards the rest of the session.
import { correctionFor } from './correction';
import type { Goal, UserRequest } from './goal';
import { amendBans, type Ban } from './prohibitions';
import { newWatch, type Watch } from './watch';

export interface ForgottenTask {
  /** Its prompts, as far as its memory has them. */
  asked: string;
  /** The session has begun no other task since. */
  isLatest: boolean;
  /** Nor one whose prompt was recorded, as a private one is not. */
  isLastAsked: boolean;
  isSessionOver: boolean;
}

/** A goal shortens its older requests, and a memory its later ones, so only their openings are compared. */
const OPENING = 200;

/** For each request, whether it is the task's: a prompt of its memory, or a reply that follows one. */
function findOwnRequests(requests: readonly UserRequest[], { asked, isLastAsked }: ForgottenTask): boolean[] {
  const latestStart = requests.findLastIndex(({ isTask }) => isTask);
  const isAsked = (text: string) =>
    text.length < OPENING ? `\n${asked}\n`.includes(`\n${text}\n`) : asked.includes(text.slice(0, OPENING));
  let isOwn = false;
  return requests.map(({ text, isTask }, index) => {
    // The user may have asked the same again.
    if (index >= latestStart && (isLastAsked || latestStart >= 0)) return isLastAsked;
    isOwn = isAsked(text) || (isOwn && !isTask);
    return isOwn;
  });
}

const bannedBy = (texts: readonly string[]) => texts.flatMap((text) => amendBans([], text)).map(({ path }) => path);

/** Only the user ends a halt. */
const onlyHalt = ({ level, notice }: Watch): Watch => ({
  ...newWatch(),
  level: level === 'halt' ? 'halt' : 'none',
  notice,
});

export function goalWithout(goal: Goal, task: ForgottenTask): Goal {
  const isOwn = findOwnRequests(goal.requests, task);
  // The request after the task's last may quote its answer.
  const requests = goal.requests.flatMap((request, index) =>
    isOwn[index] ? [] : { ...request, after: isOwn[index - 1] ? undefined : request.after },
  );
  // A ban outlasts the task that it came with, so the session's later tasks keep it for as long as it is in force.
  const inForce = task.isLatest || task.isSessionOver ? [] : goal.bans.map(({ path }) => path);
  const needed = [...inForce, ...bannedBy(requests.map(({ text }) => text))];
  const erased = bannedBy([task.asked]).filter((path) => !needed.includes(path));
  const keptBans = (bans: readonly Ban[]) => bans.filter(({ path }) => !erased.includes(path));
  const { amendments, unconfirmed } = goal;
  const rest: Goal = {
    ...goal,
    requests,
    bans: keptBans(goal.bans),
    amendments: amendments?.map((amendment) => ({ ...amendment, bans: amendment.bans && keptBans(amendment.bans) })),
    // What the latest prompt replaced may be the task's.
    unconfirmed: unconfirmed && {
      ...unconfirmed,
      before: { ...unconfirmed.before, lastAnswer: undefined },
      watches: unconfirmed.watches.map(({ agent, watch }) => ({ agent, watch: onlyHalt(watch) })),
    },
  };
  // The new epoch discards a verdict that is on its way.
  return task.isLatest ? { ...rest, epoch: goal.epoch + 1, sight: 'none', lastAnswer: undefined } : rest;
}

const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]{4,}/gu) ?? [];

/** `goal` is already without the task. */
export function watchWithout(watch: Watch, goal: Goal, { asked, isLatest }: ForgottenTask): Watch {
  if (isLatest) return onlyHalt(watch);
  const { actions, pending, reason } = watch;
  const kept = new Set(wordsIn(JSON.stringify([goal.requests, goal.bans, actions])));
  const erased = new Set(wordsIn(asked).filter((word) => !kept.has(word)));
  const repeatsTask = (text = '') => wordsIn(text).some((word) => erased.has(word));
  // A correction's own wording is fixed, so only what it quotes counts.
  const isQuoting = pending && repeatsTask(pending.text.match(/"(?:[^"\\]|\\.)*"/g)?.join());
  const strays = actions.filter(({ strayed }) => strayed);
  return {
    ...watch,
    reason: repeatsTask(reason) ? undefined : reason,
    pending: isQuoting ? correctionFor(pending.level, goal.requests, undefined, strays) : pending,
  };
}
