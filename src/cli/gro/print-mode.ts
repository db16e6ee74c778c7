// One prompt, one answer. Standard output holds the answer and nothing else.
import { createInterface } from 'node:readline/promises';
import { isatty } from 'node:tty';
import { errorMessage } from '../../base/errors';
import { printable } from '../../base/text';
import { type Agent, openAgent } from '../../runtime/agent';
import type { AgentEvent, AgentOptions, Approval, ToolRequest } from '../../runtime/options';
import { print, tell } from '../output';
import { approvalQuestion, readApproval } from './approvals';
import type { OutputFormat } from './flags';
import { eventLines, TURN_ENDINGS } from './render';

async function askOnTerminal(request: ToolRequest, stop: AbortController): Promise<Approval> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const abort = () => stop.abort();
  reader.on('close', abort);
  try {
    for (;;) {
      const approval = readApproval(await reader.question(`${approvalQuestion(request)}: `, { signal: stop.signal }));
      if (approval) return approval;
    }
  } finally {
    reader.off('close', abort).close();
  }
}

/** Also escapes the C1 control characters, which `JSON.stringify` leaves as they are and some terminals act on. */
const terminalSafeJson = (value: object): string =>
  JSON.stringify(value).replace(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

/** With no prompt, a resumed session goes on with its unfinished turn. */
function promptOrContinue(agent: Agent, prompt: string): string {
  if (prompt || agent.lastAnswer() === undefined) return prompt || 'Continue.';
  throw new Error("The session's last turn has ended, and there is no new prompt.");
}

export async function runPrintMode(options: AgentOptions, prompt: string, format: OutputFormat): Promise<void> {
  const stop = new AbortController();
  const abort = () => stop.abort();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, abort);
  const showsProgress = isatty(2);
  const canAsk = showsProgress && isatty(0);
  const asksApproval = canAsk && !options.allow?.includes('*');
  // Once the reader has closed the pipe, further model calls would be paid for and never seen.
  if (format !== 'text') process.stdout.on('error', abort);
  const printLine = (value: object) => process.stdout.write(`${terminalSafeJson(value)}\n`);

  function onEvent(event: AgentEvent): void {
    if (format === 'stream-json') printLine(event);
    if (!showsProgress && event.type !== 'notice' && event.type !== 'retry') return;
    for (const line of eventLines(event, asksApproval))
      process.stderr.write(`${showsProgress ? line : printable(line)}\n`);
  }

  let agent: Agent | undefined;
  try {
    const approve = canAsk ? (request: ToolRequest) => askOnTerminal(request, stop) : undefined;
    agent = await openAgent({ ...options, approve, onEvent });
    if (format === 'stream-json') printLine({ type: 'session', ...agent.status() });
    const { text, stop: ending, turns } = await agent.prompt(promptOrContinue(agent, prompt), { signal: stop.signal });
    const { exitCode, message } = TURN_ENDINGS[ending];
    process.exitCode = exitCode;
    if (format !== 'text') {
      printLine({
        type: 'result',
        result: text,
        is_error: exitCode !== 0,
        stop: ending,
        turns,
        ...agent.status(),
        usage: agent.spend(),
      });
    } else if (text && (ending === 'length' || ending === 'done')) {
      // Control characters are dropped from piped output too, since that often ends up on a terminal.
      await print(printable(text));
    }
    if (message) tell(`gro: ${message}${options.persist ? ' `gro -c` goes on.' : ''}`);
  } catch (error) {
    if (format !== 'text')
      printLine({ type: 'result', is_error: true, stop: 'error', error: errorMessage(error), ...agent?.status() });
    throw error;
  } finally {
    await agent?.close();
  }
}
