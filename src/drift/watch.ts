// One agent's course since the last human prompt: its latest actions, its level, and what it has yet to be told.
import { type Action, changesFile } from './action';
import { type Correction, correctionFor } from './correction';
import type { Goal } from './goal';
import { type Level, levelFor, levelRank, lowerLevel, ON_TRACK } from './levels';
import { brokenRule, findBannedPath } from './rules';

export interface Watch {
  actions: Action[];
  /** How many actions there have been. The next two are such counts as well. */
  count: number;
  /** Up to here they have been scored. */
  judged: number;
  /** Up to here they were chosen before the agent heard its last correction. */
  heard: number;
  /** Tool calls since a check was last asked for, and whether one of them gave cause for the next. */
  steps: number;
  alerted?: boolean;
  level: Level;
  score?: number;
  /** For the user alone. */
  reason?: string;
  pending?: Correction;
  /** A line that waits for the user. Only the main loop has one, since Claude Code shows none from a subagent's hook. */
  notice?: string;
}

export interface DriftVerdict {
  score: number;
  reason: string;
  /** Places among the actions that were judged, from 1. */
  stray: number[];
  /** The place of the request in force, from 1. */
  request?: number;
}

const MAX_ACTIONS = 30;
/** Tool calls between two checks: the fewest when there is cause, and the most when there is none. */
export const MIN_STEPS = 3;
export const MAX_STEPS = 10;
const LARGE_EDIT = 150;
const WEIGHTY_COMMAND =
  /\b(?:rm -\w*r|git (?:push|reset|clean|rebase|checkout|switch|rm)|(?:npm|pnpm|yarn|pip3?|uv|cargo|go|brew|apt(?:-get)?) (?:i|install|add|remove|uninstall|update|upgrade|get|publish)|sudo|drop|deploy|kubectl|terraform)\b/i;

export const newWatch = (): Watch => ({ actions: [], count: 0, judged: 0, heard: 0, steps: 0, level: 'none' });

function isUnasked({ subject }: Action, { requests }: Goal): boolean {
  const stem = /([^/.]+)[^/]*$/.exec(subject)?.[1]?.toLowerCase() ?? subject;
  return !requests.some(({ text }) => text.toLowerCase().includes(stem));
}

/** A cheap sign that a check is worth its cost: it says nothing of drift by itself. */
function givesCause(action: Action, earlier: readonly Action[], goal: Goal): boolean {
  const { kind, subject, size = [0, 0] } = action;
  if (kind === 'run') return WEIGHTY_COMMAND.test(subject);
  if (kind !== 'edit') return kind === 'delete';
  const isFirst = !earlier.some((other) => changesFile(other) && other.subject === subject);
  return size[0] + size[1] >= LARGE_EDIT || (isFirst && isUnasked(action, goal));
}

function tell(watch: Watch, correction: Correction): void {
  if (levelRank(correction.level) >= levelRank(watch.pending?.level ?? 'none')) watch.pending = correction;
}

/** Notes the actions of one tool call. Says whether a check is due, and which actions broke a ban. */
export function observe(watch: Watch, goal: Goal, actions: readonly Action[]): { isDue: boolean; strays: Action[] } {
  for (const action of actions) {
    const text = brokenRule(action, watch.actions, goal.bans);
    if (text) tell(watch, { level: 'nudge', text });
    if (text && watch.level === 'none') Object.assign(watch, { level: 'nudge', reason: text });
    watch.alerted ||= !!text || givesCause(action, watch.actions, goal);
    watch.actions = [...watch.actions, action].slice(-MAX_ACTIONS);
    watch.count++;
  }
  const hasCause = watch.alerted || (watch.score ?? ON_TRACK) < ON_TRACK;
  const isDue = ++watch.steps >= (hasCause ? MIN_STEPS : MAX_STEPS);
  if (isDue) Object.assign(watch, { steps: 0, alerted: false });
  return { isDue, strays: actions.filter((action) => findBannedPath(action, goal.bans)) };
}

/** The stretch of actions that a check is about, as counts. */
export type Stretch = readonly [from: number, to: number];

const MAX_JUDGED = 20;

export const unjudged = ({ judged, count }: Watch): Stretch => [Math.max(judged, count - MAX_JUDGED), count];

const actionAt = ({ actions, count }: Watch, place: number) => actions[actions.length - count + place];

export const actionsIn = (watch: Watch, [from, to]: Stretch): Action[] =>
  Array.from({ length: to - from }, (_, index) => actionAt(watch, from + index) ?? []).flat();

/** Moves the level, leaves a correction if one is due, and returns the actions that drifted. */
export function applyVerdict(
  watch: Watch,
  goal: Goal,
  [from, to]: Stretch,
  verdict: DriftVerdict,
  most: Level,
): Action[] {
  const { score, reason, stray, request = 0 } = verdict;
  const all = Array.from({ length: to - from }, (_, index) => from + index);
  const cited = all.filter((place) => stray.includes(place - from + 1));
  const places = cited.length > 0 ? cited : all;
  const strays = places.flatMap((place) => actionAt(watch, place) ?? []);
  // An agent cannot have ignored a correction that it had not heard.
  const isNews = !watch.pending && places.some((place) => place >= watch.heard);
  const earned = lowerLevel(levelFor(score, watch), goal.sight === 'all' ? most : 'nudge');
  const level = isNews ? earned : lowerLevel(earned, watch.level === 'halt' ? 'halt' : 'intervene');
  if (level !== 'none' && (isNews || levelRank(level) > levelRank(watch.level))) {
    tell(watch, correctionFor(level, goal.requests, goal.requests[request - 1], strays));
  }
  Object.assign(watch, { score, reason, judged: to, level });
  if (score >= 5 || goal.sight !== 'all') return [];
  for (const action of strays) action.strayed = true;
  return strays;
}

/** Hands out the waiting correction, once. `inHand` counts the call that the agent chose before it could hear. */
export function takeCorrection(watch: Watch, inHand: number): Correction | undefined {
  const { pending } = watch;
  if (pending) Object.assign(watch, { pending: undefined, heard: watch.count + inHand });
  return pending;
}

export function resume(watch: Watch): void {
  Object.assign(watch, { level: 'none', score: undefined, reason: undefined, pending: undefined, judged: watch.count });
}
