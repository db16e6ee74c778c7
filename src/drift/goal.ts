// What the user has asked of a session: the first prompt, as every later one amends or replaces it.
import { clip, estimateTokens } from '../base/text';
import { amendBans, type Ban, withoutBansOn } from './prohibitions';

export interface UserRequest {
  text: string;
  /** It is a task of its own, and no mere reply. */
  isTask?: boolean;
  /** The end of the agent's message that it replies to, without which "yes, do that" means nothing. */
  after?: string;
}

export interface Goal {
  /** Changes with each human prompt. A verdict of another epoch is void. */
  epoch: number;
  requests: UserRequest[];
  bans: Ban[];
  /**
   * How much Grove has seen of what the agent was asked. With `part`, as after a slash command, a message from a peer
   * or an answer given in a dialog, scores can only nudge. With `none`, as after a private prompt, there are no scores.
   */
  sight: 'all' | 'part' | 'none';
  /** The latest turns of the main loop. */
  turns: string[];
  lastAnswer?: string;
}

export interface GoalPrompt {
  /** Redacted. */
  text: string;
  kind: 'task' | 'follow-up' | 'chatter' | 'command' | 'unseen';
  at: number;
}

/** A prompt that comes near this length may have been cut. */
export const MAX_PROMPT = 7000;
const LATEST_TOKENS = 1800;
const ALL_TOKENS = 2100;
const SHORTENED = 300;

export const NO_GOAL: Goal = { epoch: 0, requests: [], bans: [], sight: 'none', turns: [] };

/** With the frame that each has in the judge's question. */
const tokensOf = (requests: readonly UserRequest[]) => estimateTokens(JSON.stringify(requests)) + 10 * requests.length;

function fitted(text: string): string {
  let kept = text;
  while (estimateTokens(JSON.stringify(kept)) > LATEST_TOKENS) kept = clip(kept, Math.floor(kept.length * 0.9));
  return kept;
}

/** Older requests are shortened, and then all but the first make room. */
function bounded(all: readonly UserRequest[]): UserRequest[] {
  const requests = [...all];
  while (requests.length > 1 && (requests.length > 16 || tokensOf(requests) > ALL_TOKENS)) {
    const long = requests.slice(0, -1).findIndex(({ text, after }) => after || text.length > SHORTENED);
    const { text = '', isTask } = requests[long] ?? {};
    if (long >= 0 && requests.length <= 16) requests[long] = { text: clip(text, SHORTENED), isTask };
    else requests.splice(requests.length > 2 ? 1 : 0, 1);
  }
  return requests;
}

export function amendGoal(goal: Goal, { text, kind, at }: GoalPrompt): Goal {
  const next = { ...goal, epoch: Math.max(goal.epoch + 1, at), lastAnswer: undefined };
  // What was not seen may have lifted any ban.
  if (kind === 'unseen') return { ...next, bans: [], sight: 'none' };
  // "Ok" after a question is consent.
  const isAsked = !!goal.lastAnswer?.includes('?');
  if (kind === 'chatter' && !isAsked) return next;
  const request = { text: fitted(text), isTask: kind === 'task' || kind === 'command' };
  const isWhole = request.text === text && text.length < MAX_PROMPT - 100 && kind !== 'command';
  const after = kind !== 'task' || (isAsked && text.length < SHORTENED) ? goal.lastAnswer : undefined;
  const isConsent = isAsked && after && !/^\W*(?:no|nope|don)\b/i.test(text);
  return {
    ...next,
    requests: bounded([...goal.requests, { ...request, after }]),
    bans: amendBans(isConsent ? withoutBansOn(goal.bans, after) : goal.bans, text),
    sight: !isWhole ? 'part' : kind === 'task' ? 'all' : goal.sight,
  };
}

/** The agent has been given directions that Grove cannot read. */
export const partlySeen = (goal: Goal): Goal => (goal.sight === 'all' ? { ...goal, sight: 'part' } : goal);

/** The work has entered an excluded folder, so what was asked for it is neither kept nor sent. */
export const offRecord = (goal: Goal): Goal => ({ ...goal, epoch: goal.epoch + 1, requests: [], sight: 'none' });
