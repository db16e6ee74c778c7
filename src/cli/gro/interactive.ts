import { once as nextEvent } from 'node:events';
import { errorMessage } from '../../base/errors';
import { clip, oneLine, printable } from '../../base/text';
import { type Agent, openAgent } from '../../runtime/agent';
import type { AgentEvent, AgentOptions, Approval, ToolRequest } from '../../runtime/options';
import { colorize, tell } from '../output';
import { approvalQuestion, readApproval } from './approvals';
import { eventLines, statusLine, TURN_ENDINGS } from './render';
import { isTerminal, openScreen, type Screen } from './screen';
import { isSlashCommand, runSlashCommand } from './slash-commands';

const ECHOED_LINES = 6;

class Conversation {
  readonly #queue: string[] = [];
  readonly #screen: Screen;
  #turn?: AbortController;
  #question?: { request: ToolRequest; answer(approval: Approval): void };
  #activity = '';
  #hasText = false;
  #hasEnded = false;
  #isLeaving = false;
  #wake = () => {};

  constructor(
    readonly agent: Agent,
    readonly asksApproval: boolean,
  ) {
    const listeners = {
      onLine: (line: string) => this.enter(line),
      onInterrupt: () => this.#interrupt(),
      // At the end of a pipe the queued prompts are still answered. Ctrl-D on a terminal leaves at once.
      onEnd: () => this.leave(isTerminal()),
      isBusy: () => this.#turn !== undefined,
    };
    this.#screen = openScreen(listeners, isTerminal() ? [...new Set(agent.recentPrompts(200))] : []);
  }

  /** Only a whole line answers a question, so that keys meant for the next prompt never approve anything. */
  enter(line: string): void {
    const approval = readApproval(line);
    if (this.#question && approval) {
      this.#question.answer(approval);
      this.#question = undefined;
    } else if (line.trim()) this.#queue.push(line.trim());
    this.#isLeaving = false;
    this.#wake();
    this.#refresh();
  }

  leave(now: boolean): void {
    this.#hasEnded = true;
    if (now) this.#stopTurn();
    this.#wake();
  }

  approve(request: ToolRequest): Promise<Approval> {
    return new Promise((answer) => {
      this.#question = { request, answer };
      this.#refresh();
    });
  }

  show(event: AgentEvent): void {
    this.#activity =
      event.type === 'thinking' ? 'thinking' : event.type === 'tool_call' ? oneLine(event.name) : 'working';
    if (event.type === 'text') {
      const text = this.#hasText ? event.text : event.text.replace(/^\n+/, '');
      this.#hasText ||= text !== '';
      this.#screen.write(printable(text));
    } else if (event.type !== 'thinking') {
      this.#hasText = false;
      this.#screen.lines(eventLines(event, this.asksApproval));
    }
    this.#refresh();
  }

  /** With `once`, ends when there is nothing more to answer. */
  async run(opening: readonly string[], once: boolean): Promise<void> {
    this.#screen.lines(opening);
    for (;;) {
      this.#refresh();
      const line = this.#queue.shift();
      if (line === '/exit' || line === '/quit' || (line === undefined && (once || this.#hasEnded))) break;
      const notice = line === undefined ? await this.#idle() : undefined;
      const text = line ?? notice;
      const code = text ? await this.#answer(text, notice ? 'wake' : 'human') : 0;
      if (once || !isTerminal()) process.exitCode ||= code;
    }
    this.#screen.close();
  }

  /** Waits for input. On a terminal a chat message also ends the wait, and its notice is returned. */
  async #idle(): Promise<string | undefined> {
    const typed = new AbortController();
    this.#wake = () => typed.abort();
    // Chat that cannot be read must not end the session; the next turn logs the fault.
    const notice = isTerminal() ? await this.agent.untilWoken(typed.signal).catch(() => undefined) : undefined;
    if (!notice && !typed.signal.aborted) await nextEvent(typed.signal, 'abort');
    return notice;
  }

  async #answer(line: string, origin: 'human' | 'wake'): Promise<number> {
    const turn = new AbortController();
    const typed = printable(line).split('\n');
    const echo = typed
      .slice(0, ECHOED_LINES)
      .map((text, at) => colorize('bold', `${at ? ' ' : '>'} ${clip(text, 1000)}`));
    if (isTerminal()) this.#screen.lines([...echo, ...(typed.length > ECHOED_LINES ? ['  …'] : [])]);
    this.#turn = turn;
    this.#activity = 'working';
    this.#hasText = false;
    this.#refresh();
    let ending = TURN_ENDINGS.done;
    try {
      if (isSlashCommand(line))
        this.#screen.lines([printable(await runSlashCommand(this.agent, line, turn.signal))].filter(Boolean));
      else ending = TURN_ENDINGS[(await this.agent.prompt(line, { signal: turn.signal, origin })).stop];
    } catch (error) {
      ending = turn.signal.aborted
        ? TURN_ENDINGS.interrupted
        : { exitCode: 1, message: printable(errorMessage(error)) };
    }
    const { exitCode, message } = ending;
    this.#turn = this.#question = undefined;
    this.#screen.lines([
      ...(message ? [colorize(exitCode === 1 ? 'red' : 'yellow', message)] : []),
      ...(isTerminal() ? [''] : []),
    ]);
    return exitCode;
  }

  /** Also drops the queued prompts, which were follow-ups to this turn. The Up key still finds them. */
  #stopTurn(): void {
    const dropped = this.#queue.splice(0);
    this.#screen.lines(dropped.map((line) => colorize('dim', `Not sent: ${clip(oneLine(line), 70)}`)));
    this.#turn?.abort();
  }

  #interrupt(): void {
    if (!isTerminal() || this.#isLeaving) this.leave(true);
    else if (this.#turn) this.#stopTurn();
    else this.#isLeaving = true;
    this.#refresh();
  }

  #refresh(): void {
    const queued = this.#queue.slice(0, 3).map((line) => colorize('dim', `Queued: ${clip(oneLine(line), 60)}\n`));
    const doing = this.#turn ? ` · ${this.#activity}… Ctrl-C stops` : this.#isLeaving ? ' · Ctrl-C again leaves' : '';
    const status = this.#question
      ? colorize('yellow', `${approvalQuestion(this.#question.request)}, then Enter`)
      : colorize('dim', statusLine(this.agent.status()) + doing);
    this.#screen.setStatus(queued.join('') + status);
  }
}

/** With `once`, answers `first` as it streams and leaves. */
export async function runInteractive(options: AgentOptions, first: string, once: boolean): Promise<void> {
  const asksApproval = isTerminal() && !options.allow?.includes('*');
  let conversation: Conversation | undefined;
  const agent = await openAgent({
    ...options,
    attended: isTerminal() && !once,
    approve: isTerminal() ? (request) => conversation?.approve(request) ?? 'no' : undefined,
    onEvent: (event) => (conversation ? conversation.show(event) : tell(eventLines(event, asksApproval).join('\n'))),
  });
  try {
    conversation = new Conversation(agent, asksApproval);
    for (const signal of ['SIGTERM', 'SIGHUP']) process.once(signal, () => conversation?.leave(true));
    const last = agent.lastAnswer();
    const resumed = options.resume
      ? [last ? clip(printable(last), 600) : 'The last turn did not end. Say "continue" to go on.']
      : [];
    const opening = [`gro, session ${agent.status().session}. /help lists the commands.`, ...resumed, ''];
    conversation.enter(first);
    await conversation.run(isTerminal() && !once ? opening.map((line) => colorize('dim', line)) : [], once);
  } finally {
    await agent.close();
  }
}
