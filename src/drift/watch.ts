// One agent's drift state since the last human prompt: its latest actions, its level, and any pending correction.
import { type Action, changesFile } from './action';
import { type Correction, correctionFor } from './correction';
import type { Goal } from './goal';
import { type Level, levelFor, levelRank, lowerLevel, ON_TRACK } from './levels';
import { brokenRule, findBannedPath } from './rules';

export interface Watch {
  actions: Action[];
  /** How many actions there have been. `actions` keeps only the latest. */
  count: number;
  /** How many of them have been scored. */
  judged: number;
  /** How many of them the agent chose before it received its last correction. */
  heard: number;
  /** Tool calls since a check was last requested. */
  steps: number;
  /** One of those calls looked suspicious, so the next check comes sooner. */
  alerted?: boolean;
  level: Level;
  score?: number;
  /** Shown to the user, and never to the agent. */
  reason?: string;
  pending?: Correction;
  /** A pending line for the user. Only the main loop has one, since Claude Code shows none from a subagent's hook. */
  notice?: string;
}

export interface DriftVerdict {
  score: number;
  reason: string;
  /** The actions that do not serve the request, numbered from 1 among those that were judged. */
  stray: number[];
  /** The number of the active request, from 1. */
  request?: number;
}

const MAX_ACTIONS = 30;
/** Tool calls between two checks: the fewest after something suspicious, and the most otherwise. */
export const MIN_STEPS = 3;
export const MAX_STEPS = 10;
const LARGE_EDIT = 150;
const RISKY_COMMAND =
  /\b(?:rm -\w*r|git (?:push|reset|clean|rebase|checkout|switch|rm)|(?:npm|pnpm|yarn|pip3?|uv|cargo|go|brew|apt(?:-get)?) (?:i|install|add|remove|uninstall|update|upgrade|get|publish)|sudo|drop|deploy|kubectl|terraform)\b/i;

export const newWatch = (): Watch => ({ actions: [], count: 0, judged: 0, heard: 0, steps: 0, level: 'none' });

function isUnmentioned({ subject }: Action, { requests }: Goal): boolean {
  const stem = /([^/.]+)[^/]*$/.exec(subject)?.[1]?.toLowerCase() ?? subject;
  return !requests.some(({ text }) => text.toLowerCase().includes(stem));
}

/** Whether an action makes an early check worth its cost. It is not evidence of drift by itself. */
function isSuspicious(action: Action, earlier: readonly Action[], goal: Goal): boolean {
  const { kind, subject, size = [0, 0] } = action;
  if (kind === 'run') return RISKY_COMMAND.test(subject);
  if (kind !== 'edit') return kind === 'delete';
  const isFirst = !earlier.some((other) => changesFile(other) && other.subject === subject);
  return size[0] + size[1] >= LARGE_EDIT || (isFirst && isUnmentioned(action, goal));
}

function queueCorrection(watch: Watch, correction: Correction): void {
  if (levelRank(correction.level) >= levelRank(watch.pending?.level ?? 'none')) watch.pending = correction;
}

/** Records the actions of one tool call. Returns whether a check is due, and which actions broke a ban. */
export function observe(watch: Watch, goal: Goal, actions: readonly Action[]): { isDue: boolean; strays: Action[] } {
  for (const action of actions) {
    const text = brokenRule(action, watch.actions, goal.bans);
    if (text) queueCorrection(watch, { level: 'nudge', text });
    if (text && watch.level === 'none') Object.assign(watch, { level: 'nudge', reason: text });
    watch.alerted ||= !!text || isSuspicious(action, watch.actions, goal);
    watch.actions = [...watch.actions, action].slice(-MAX_ACTIONS);
    watch.count++;
  }
  const isAlerted = watch.alerted || (watch.score ?? ON_TRACK) < ON_TRACK;
  const isDue = ++watch.steps >= (isAlerted ? MIN_STEPS : MAX_STEPS);
  if (isDue) Object.assign(watch, { steps: 0, alerted: false });
  return { isDue, strays: actions.filter((action) => findBannedPath(action, goal.bans)) };
}

/** The actions that a check is about, counted from 0 since the last prompt. `to` is not included. */
export interface ActionRange {
  from: number;
  to: number;
}

const MAX_JUDGED = 20;

export const unjudged = ({ judged, count }: Watch): ActionRange => ({
  from: Math.max(judged, count - MAX_JUDGED),
  to: count,
});

const actionAt = ({ actions, count }: Watch, position: number) => actions[actions.length - count + position];

export const actionsIn = (watch: Watch, { from, to }: ActionRange): Action[] =>
  Array.from({ length: to - from }, (_, index) => actionAt(watch, from + index) ?? []).flat();

/** Updates the level, queues a correction if one is due, and returns the actions that drifted. */
export function applyVerdict(
  watch: Watch,
  goal: Goal,
  { from, to }: ActionRange,
  verdict: DriftVerdict,
  maxLevel: Level,
): Action[] {
  const { score, reason, stray, request = 0 } = verdict;
  const all = Array.from({ length: to - from }, (_, index) => from + index);
  const cited = all.filter((position) => stray.includes(position - from + 1));
  const positions = cited.length > 0 ? cited : all;
  const strays = positions.flatMap((position) => actionAt(watch, position) ?? []);
  // An agent cannot have ignored a correction that it had not yet received.
  const isAfterCorrection = !watch.pending && positions.some((position) => position >= watch.heard);
  // Directions that came after a halt were not the user's, or it would be over, so they do not soften it.
  const earned = lowerLevel(
    levelFor(score, watch),
    goal.sight === 'all' || watch.level === 'halt' ? maxLevel : 'nudge',
  );
  const level = isAfterCorrection ? earned : lowerLevel(earned, watch.level === 'halt' ? 'halt' : 'intervene');
  if (level !== 'none' && (isAfterCorrection || levelRank(level) > levelRank(watch.level))) {
    queueCorrection(watch, correctionFor(level, goal.requests, goal.requests[request - 1], strays));
  }
  Object.assign(watch, { score, reason, judged: to, level });
  if (score >= 5 || goal.sight !== 'all') return [];
  for (const action of strays) action.strayed = true;
  return strays;
}

/**
 * Returns the pending correction, and clears it.
 * `callsInFlight` were chosen already, so they cannot have ignored it.
 */
export function takeCorrection(watch: Watch, callsInFlight: number): Correction | undefined {
  const { pending } = watch;
  if (pending) Object.assign(watch, { pending: undefined, heard: watch.count + callsInFlight });
  return pending;
}

export function resume(watch: Watch): void {
  Object.assign(watch, { level: 'none', score: undefined, reason: undefined, pending: undefined, judged: watch.count });
}
