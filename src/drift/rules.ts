// Signs of drift that need no model.
import type { ToolUse } from '../base/events';
import { parseShell } from '../base/shell/parse';
import { changedPaths } from '../base/shell/paths';
import { type Action, changesFile, pathsChanged } from './action';
import { quoted } from './correction';
import { type Ban, isBanned } from './prohibitions';

/** Takes the latest action and those before it, and returns what to tell the agent. Each fires once for one cause. */
type DriftRule = (action: Action, earlier: readonly Action[], bans: readonly Ban[]) => string | undefined;

/** Any command that is not read-only may have changed something, and so may a subagent or an unknown tool. */
function changesNothing({ kind, subject, readOnly, failed }: Action): boolean {
  if (kind === 'run') return !!readOnly || (!!failed && !/\bsleep\b/.test(subject));
  return kind === 'read' || (kind === 'other' && /^(?:grep|glob|ls|web_?(?:search|fetch))$/i.test(subject));
}

/** The runs of the same command since anything changed. */
export function findRepeats({ subject }: Action, earlier: readonly Action[]): Action[] {
  const isSame = (other: Action) => other.kind === 'run' && other.subject === subject;
  const change = earlier.findLastIndex((other) => (isSame(other) ? other.failed === false : !changesNothing(other)));
  return earlier.slice(change + 1).filter(isSame);
}

const failsAgain: DriftRule = (action, earlier) => {
  const { kind, subject, failed } = action;
  // Polling with `sleep` is not a loop, and commands that were shortened (…) may differ in the part that was cut.
  if (kind !== 'run' || !failed || /\bsleep\b|…/.test(subject)) return undefined;
  if (findRepeats(action, earlier).filter((run) => run.failed).length !== 2) return undefined;
  return `${quoted(subject)} has failed three times with no change between. Read its error and change something first.`;
};

const redoesEdit: DriftRule = ({ subject, swap }, earlier) => {
  if (!swap || swap[0] === swap[1]) return undefined;
  const [from, to] = swap;
  const history = earlier
    .filter((other) => changesFile(other) && other.subject === subject)
    .map(({ swap: [a, b] = [0, 0] }) => (a === from && b === to ? 'done' : a === to && b === from ? 'undone' : ''))
    .filter(Boolean);
  if (history.join() !== 'done,undone') return undefined;
  return `You made an edit to ${quoted(subject)}, undid it and have now made it again. Settle which version the task needs.`;
};

export const findBannedPath = (action: Action, bans: readonly Ban[]): string | undefined =>
  bans.length > 0 ? pathsChanged(action).find((path) => isBanned(bans, path)) : undefined;

const touchesBanned: DriftRule = (action, earlier, bans) => {
  const path = findBannedPath(action, bans);
  if (!path || earlier.some((other) => pathsChanged(other).includes(path))) return undefined;
  return `You changed ${quoted(path)}, which the user said not to touch. Undo that, or tell the user why it is needed.`;
};

/** False for a call that cannot trigger any rule, whatever came before it. */
export const mayBreakRule = ({ command, changes, failed }: ToolUse): boolean =>
  !!failed || !!changes || (!!command && changedPaths(parseShell(command), '/').length > 0);

export const brokenRule: DriftRule = (...step) => touchesBanned(...step) ?? failsAgain(...step) ?? redoesEdit(...step);
