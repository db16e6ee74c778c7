// Formats the agent's events for a terminal. Whatever a model or a tool wrote is made printable first.
import { relative } from 'node:path';
import type { FileChange } from '../../base/events';
import { clip, oneLine, plural, printable } from '../../base/text';
import { dollars } from '../../models/usage';
import type { AgentStatus } from '../../runtime/agent';
import type { AgentEvent, TurnResult } from '../../runtime/options';
import { colorize, type Style } from '../output';

const DIFF_LINES = 40;
const OUTPUT_LINES = 4;
const LINE_STYLES: Readonly<Record<string, Style>> = { '+': 'green', '-': 'red' };
/** Tools whose output is shown only as a count of lines. */
const QUIET_TOOLS = /^(read|glob|grep|page|search_pages|memory_.*)$/;

export const thousands = (tokens: number): string =>
  tokens < 1000 ? String(tokens) : `${Number((tokens / 1000).toPrecision(tokens < 1e6 ? 3 : 4))}k`;

/** For a call that the user approves. Unsafe characters are escaped, since dropping them could hide what will run. */
export const escapeControls = (text: string): string =>
  text.replace(
    /[^\P{Cc}\n\t]|[\p{Cs}\p{Bidi_Control}]/gu,
    (character) => `\\u{${character.charCodeAt(0).toString(16)}}`,
  );

const truncateLines = (lines: string[], max: number): string[] =>
  lines.length > max + 1
    ? [...lines.slice(0, max), colorize('dim', `  … ${plural(lines.length - max, 'more line')}`)]
    : lines;

const diffLines = ({ hunks }: FileChange): string[] =>
  hunks.flatMap(({ start, lines }) => [
    colorize('dim', `  @@ line ${start}`),
    ...lines.map((line) => colorize(LINE_STYLES[line.charAt(0)] ?? 'dim', `  ${escapeControls(line)}`)),
  ]);

/** `whole` is for a call that the user may be asked to approve, and so must see all of. */
function callLines({ name, input, changes }: Extract<AgentEvent, { type: 'tool_call' }>, whole: boolean): string[] {
  const title = (text: string) =>
    `${colorize('bold', `● ${oneLine(name)}`)} ${escapeControls(text).replaceAll('\n', '\n  ')}`;
  if (changes?.[0]) {
    const diff = changes.flatMap(diffLines);
    return [title(relative('', changes[0].path)), ...truncateLines(diff, whole ? Infinity : DIFF_LINES)];
  }
  if (name === 'bash' && typeof input.command === 'string') return [title(input.command)];
  if (name.startsWith('mcp__')) return [title(clip(JSON.stringify(input), whole ? Infinity : 200))];
  const words = Object.entries(input).map(([key, value]) =>
    typeof value === 'string' ? value : `${key} ${JSON.stringify(value)}`,
  );
  return [title(clip(oneLine(words.join(' · ')), 120))];
}

function resultLines({ name, text, failed }: Extract<AgentEvent, { type: 'tool_result' }>): string[] {
  const lines = printable(text).split('\n');
  if (!failed && ['write', 'edit'].includes(name)) return [];
  if (!failed && QUIET_TOOLS.test(name) && lines.length > 1)
    return [colorize('dim', `  ${name}: ${plural(lines.length, 'line')}`)];
  const shown = lines.map((line) => colorize(failed ? 'red' : 'dim', `  ${clip(line, 200)}`));
  return [...truncateLines(shown.slice(0, -OUTPUT_LINES), 2), ...shown.slice(-OUTPUT_LINES)];
}

/** The lines for an event other than the reply's own text. */
export function eventLines(event: AgentEvent, whole: boolean): string[] {
  switch (event.type) {
    case 'tool_call':
      return callLines(event, whole || event.needsPerson !== undefined);
    case 'tool_result':
      return resultLines(event);
    case 'move': {
      const sizes = `${thousands(event.before)} to ${thousands(event.after)} tokens`;
      return [colorize('dim', `Moved ${plural(event.steps, 'step')} to page ${event.page}: ${sizes}.`)];
    }
    case 'retry':
      return [colorize('yellow', `${printable(event.reason)} Trying again in ${Math.ceil(event.waitMs / 1000)} s.`)];
    case 'notice':
      return [colorize('yellow', printable(event.text))];
    default:
      return [];
  }
}

export function statusLine({ model, contextTokens, budget, pages, cost }: AgentStatus): string {
  const context = budget < Infinity ? `${thousands(contextTokens)} of ${thousands(budget)}` : thousands(contextTokens);
  const parts = [
    oneLine(model),
    `${context} tokens`,
    pages > 0 && plural(pages, 'page'),
    cost !== undefined && dollars(cost),
  ];
  return parts.filter(Boolean).join(' · ');
}

export interface TurnEnding {
  exitCode: number;
  message?: string;
}

export const TURN_ENDINGS: Readonly<Record<TurnResult['stop'], TurnEnding>> = {
  done: { exitCode: 0 },
  refused: { exitCode: 1, message: 'The model declined to answer.' },
  length: { exitCode: 2, message: 'The reply reached the most that the model may write at once.' },
  max_turns: { exitCode: 2, message: 'Stopped at the limit of model calls for one prompt.' },
  loop: { exitCode: 2, message: 'Stopped: the model kept repeating a call that gave nothing new.' },
  max_cost: { exitCode: 2, message: 'Stopped at the cost limit.' },
  interrupted: { exitCode: 130, message: 'Interrupted.' },
};
