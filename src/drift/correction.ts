// The corrections that an agent is sent: fixed wording around quotations of the user and of the agent's own actions.
// The judge's text is never included, since hook context has system authority and the judge may have been misled.
import { clip, oneLine } from '../base/text';
import { type Action, describeAction } from './action';
import type { UserRequest } from './goal';
import type { Level } from './levels';

export interface Correction {
  level: Exclude<Level, 'none'>;
  text: string;
}

const MAX_NAMED = 5;

/** Replaces `<`, so that quoted text cannot close the surrounding tag or open another. */
export const quoted = (text: string, limit = 100): string =>
  JSON.stringify(clip(oneLine(text), limit).replaceAll('<', '‹'));

export const wrapInTag = ({ level, text }: Correction): string => `<grove-drift level="${level}">${text}</grove-drift>`;

/** `current` is the request that the judge named as the active one. */
function goalLine(requests: readonly UserRequest[], current: UserRequest | undefined): string {
  const latestTask = requests.findLast(({ isTask }) => isTask);
  const main = current?.isTask ? current : (latestTask ?? requests.at(-1));
  const since = latestTask && latestTask !== main ? `, and then ${quoted(latestTask.text, 200)}` : '';
  return `The user asked: ${quoted(main?.text ?? '', 240)}${since}.`;
}

export function correctionFor(
  level: Correction['level'],
  requests: readonly UserRequest[],
  current: UserRequest | undefined,
  strays: readonly Action[],
): Correction {
  const named = [...new Set(strays.map(({ kind, subject }) => describeAction({ kind, subject }, quoted)))];
  const more = named.length > MAX_NAMED ? `; and ${named.length - MAX_NAMED} more` : '';
  const actions = `These steps do not seem to serve that: you ${named.slice(0, MAX_NAMED).join('; ')}${more}.`;
  const advice = {
    nudge: 'Keep to that.',
    correct: `${actions} Leave that work, go back to the request, and mention anything else in your answer instead.`,
    intervene: `${actions} Stop. Before anything else, either say why the request needs them, or undo them.`,
    halt: `${actions} You were asked to stop, and went on. Use no more tools: end your turn now, say that Grove halted the work and what you changed, and ask how to go on.`,
  };
  return { level, text: `${goalLine(requests, current)} ${advice[level]}` };
}

export const DENIAL =
  "Grove has halted edits and commands, because the work strayed from the user's request. End your turn and ask the user how to go on.";

export function haltNotice(isSubagent: boolean, isEnforced: boolean): string {
  const denied = isEnforced ? ' Its edits and commands are denied until your next prompt or `grov drift resume`.' : '';
  return `Grove told ${isSubagent ? 'a subagent' : 'the agent'} to halt: its work kept straying from your request (\`grov drift\` says how).${denied}`;
}
