// What the user has asked of a session: the first prompt, as every later one amends or replaces it.
import { clip, estimateTokens } from '../base/text';
import { saysYes } from './permissions';
import { amendBans, type Ban, withConsent } from './prohibitions';

export interface UserRequest {
  text: string;
  /** It starts a task, as opposed to replying to the agent. */
  isTask?: boolean;
  /** The end of the agent's message that it replies to, without which "yes, do that" means nothing. */
  after?: string;
}

export interface Goal {
  /** Changes with each human prompt. A verdict that was requested in an earlier epoch is discarded. */
  epoch: number;
  requests: UserRequest[];
  bans: Ban[];
  /**
   * How much Grove has seen of what the agent was asked. With `part`, as after a slash command, a message from a peer
   * or an answer given in a dialog, scores can only nudge. With `none`, as after a private prompt, there are no scores.
   */
  sight: 'all' | 'part' | 'none';
  /** Ids of the main loop's latest turns. */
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
const MAX_REQUEST_TOKENS = 1800;
const MAX_TOTAL_TOKENS = 2100;
const SHORTENED_LENGTH = 300;

export const NO_GOAL: Goal = { epoch: 0, requests: [], bans: [], sight: 'none', turns: [] };

/** Allows 10 tokens a request for the text around it in the judge's question. */
const countTokens = (requests: readonly UserRequest[]) =>
  estimateTokens(JSON.stringify(requests)) + 10 * requests.length;

function clipToBudget(text: string): string {
  let kept = text;
  while (estimateTokens(JSON.stringify(kept)) > MAX_REQUEST_TOKENS) kept = clip(kept, Math.floor(kept.length * 0.9));
  return kept;
}

/** Shortens older requests until all fit. If that is not enough, drops the oldest, keeping the first longest. */
function fitRequests(all: readonly UserRequest[]): UserRequest[] {
  const requests = [...all];
  while (requests.length > 1 && (requests.length > 16 || countTokens(requests) > MAX_TOTAL_TOKENS)) {
    const long = requests.slice(0, -1).findIndex(({ text, after }) => after || text.length > SHORTENED_LENGTH);
    const { text = '', isTask } = requests[long] ?? {};
    if (long >= 0 && requests.length <= 16) requests[long] = { text: clip(text, SHORTENED_LENGTH), isTask };
    else requests.splice(requests.length > 2 ? 1 : 0, 1);
  }
  return requests;
}

export function amendGoal(goal: Goal, { text, kind, at }: GoalPrompt): Goal {
  const next = { ...goal, epoch: Math.max(goal.epoch + 1, at), lastAnswer: undefined };
  // A prompt that Grove could not read may have lifted any ban.
  if (kind === 'unseen') return { ...next, bans: [], sight: 'none' };
  // "Ok" after a question is consent.
  const isAsked = !!goal.lastAnswer?.includes('?');
  if (kind === 'chatter' && !isAsked) return next;
  const request = { text: clipToBudget(text), isTask: kind === 'task' || kind === 'command' };
  const isWhole = request.text === text && text.length < MAX_PROMPT - 100 && kind !== 'command';
  const after = kind !== 'task' || (isAsked && text.length < SHORTENED_LENGTH) ? goal.lastAnswer : undefined;
  const isConsent = isAsked && after && saysYes(text);
  return {
    ...next,
    requests: fitRequests([...goal.requests, { ...request, after }]),
    bans: amendBans(isConsent ? withConsent(goal.bans, after) : goal.bans, text),
    sight: !isWhole ? 'part' : kind === 'task' ? 'all' : goal.sight,
  };
}

/** The agent has been given directions that Grove cannot read. */
export const markPartlySeen = (goal: Goal): Goal => (goal.sight === 'all' ? { ...goal, sight: 'part' } : goal);

/** The work has entered an excluded folder, so what was asked for it is neither kept nor sent. */
export const excludeGoal = (goal: Goal): Goal => ({ ...goal, epoch: goal.epoch + 1, requests: [], sight: 'none' });
