// What the user has asked of a session: the first prompt, as every later one amends or replaces it.
import { clip, estimateTokens } from '../base/text';
import { saysYes } from './permissions';
import { amendBans, type Ban, withConsent } from './prohibitions';
import type { Watch } from './watch';

export interface UserRequest {
  text: string;
  /** It starts a task, as opposed to replying to the agent. */
  isTask?: boolean;
  /** The end of the agent's message that it replies to, without which "yes, do that" means nothing. */
  after?: string;
  /** The epoch that its prompt began. */
  epoch?: number;
}

/** What it takes to undo a prompt. */
interface Amendment {
  turn: string;
  epoch: number;
  /** The bans before it, if it changed them. */
  bans?: Ban[];
  sight: Goal['sight'];
}

/** The latest prompt, until it has been checked against the host's transcript. */
export interface UnconfirmedPrompt {
  transcript: string;
  /** Its row comes after this. */
  offset: number;
  turn: string;
  at: number;
  /** Of its text, if it came in the middle of its turn. */
  length?: number;
  isHuman: boolean;
  reads: number;
  /** What it replaced. */
  before: Pick<Goal, 'epoch' | 'sight' | 'lastAnswer'>;
  watches: { agent?: string; watch: Watch }[];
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
  amendments?: Amendment[];
  unconfirmed?: UnconfirmedPrompt;
}

export interface GoalPrompt {
  /** Redacted. */
  text: string;
  kind: 'task' | 'follow-up' | 'chatter' | 'command' | 'unseen';
  at: number;
  turn?: string;
}

/** A prompt that comes near this length may have been cut. */
export const MAX_PROMPT = 7000;
const MAX_REQUEST_TOKENS = 1800;
const MAX_TOTAL_TOKENS = 2100;
const SHORTENED_LENGTH = 300;
const MAX_AMENDMENTS = 50;

export const NO_GOAL: Goal = { epoch: 0, requests: [], bans: [], sight: 'none', turns: [] };

/** Allows 10 tokens a request for the text around it in the judge's question. */
const countTokens = (requests: readonly UserRequest[]) =>
  estimateTokens(JSON.stringify(requests, ['text', 'isTask', 'after'])) + 10 * requests.length;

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
    const { text = '', isTask, epoch } = requests[long] ?? {};
    if (long >= 0 && requests.length <= 16) requests[long] = { text: clip(text, SHORTENED_LENGTH), isTask, epoch };
    else requests.splice(requests.length > 2 ? 1 : 0, 1);
  }
  return requests;
}

function applyPrompt(goal: Goal, { text, kind, at }: GoalPrompt): Goal {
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
    requests: fitRequests([...goal.requests, { ...request, after, epoch: next.epoch }]),
    bans: amendBans(isConsent ? withConsent(goal.bans, after) : goal.bans, text),
    sight: !isWhole ? 'part' : kind === 'task' ? 'all' : goal.sight,
  };
}

export function amendGoal(goal: Goal, prompt: GoalPrompt): Goal {
  const next = applyPrompt(goal, prompt);
  const amendment = {
    turn: prompt.turn ?? '',
    epoch: next.epoch,
    bans: JSON.stringify(next.bans) === JSON.stringify(goal.bans) ? undefined : goal.bans,
    sight: goal.sight,
  };
  return { ...next, amendments: [...(goal.amendments ?? []), amendment].slice(-MAX_AMENDMENTS) };
}

/** The goal without the first amendment that `isUndone` picks, nor any later one. */
function undoFrom(goal: Goal, isUndone: (amendment: Amendment) => boolean): Goal {
  const { amendments = [] } = goal;
  const first = amendments.find(isUndone);
  if (!first) return goal;
  const undone = amendments.slice(amendments.indexOf(first));
  return {
    ...goal,
    requests: goal.requests.filter(({ epoch = 0 }) => epoch < first.epoch),
    bans: undone.find(({ bans }) => bans)?.bans ?? goal.bans,
    sight: first.sight,
    amendments: amendments.slice(0, -undone.length),
  };
}

/** The goal as it was before these turns: without their requests and bans, and with the bans that they lifted. */
export const withoutTurns = (goal: Goal, turns: readonly string[]): Goal => ({
  ...undoFrom(goal, ({ turn }) => turns.includes(turn)),
  epoch: goal.epoch + 1,
  lastAnswer: undefined,
});

export const undoLastPrompt = (goal: Goal, { before }: UnconfirmedPrompt): Goal => ({
  ...undoFrom(goal, ({ epoch }) => epoch > before.epoch),
  ...before,
});

/** The agent has been given directions that Grove cannot read. */
export const markPartlySeen = (goal: Goal): Goal => (goal.sight === 'all' ? { ...goal, sight: 'part' } : goal);

/** The work has entered an excluded folder, so what was asked for it is neither kept nor sent. */
export const excludeGoal = (goal: Goal): Goal => ({
  ...goal,
  epoch: goal.epoch + 1,
  requests: [],
  sight: 'none',
  unconfirmed: undefined,
});
