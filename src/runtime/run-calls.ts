// Runs the tool calls of one reply: read-only calls in parallel, and the others one at a time, after approval.
import { errorMessage } from '../base/errors';
import { asObject } from '../base/json';
import { understandInput } from '../tools/loose-input';
import { INVALID_JSON_KEY } from './ask-model';
import { keepImages } from './images';
import type { FinishedCall } from './loops';
import type { Session } from './session';
import type { ToolCall } from './steps';
import { withoutRemarks } from './tools/remarks';
import type { CallLimits, ToolOutcome } from './tools/tool';

const MAX_PARALLEL_CALLS = 8;

/** Rejects as soon as the signal aborts, even if the work ignores it. */
function unlessAborted<Result>(signal: AbortSignal, work: () => Result | Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal.addEventListener('abort', abort);
    Promise.resolve()
      .then(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}

type CallOutcome = ToolOutcome & Pick<FinishedCall, 'mayHaveChanged' | 'ms'>;

/** A failure becomes a result for the model; only an abort rejects. Grove's advice is appended to `advice`. */
async function runCall(session: Session, call: ToolCall, limits: CallLimits, advice: string[]): Promise<CallOutcome> {
  const { tools, approvals, host, emit } = session.parts;
  const { toolCallId: id, toolName: name } = call;
  const tool = tools.current.find((known) => known.name === name);
  const request = { id, name, input: asObject(understandInput(tool?.inputSchema ?? {}, call.input)) };
  let isShown = false;
  try {
    if (!tool) throw new Error(`There is no tool "${name}".`);
    if (INVALID_JSON_KEY in request.input)
      throw new Error('The arguments were not a JSON object. They may have been cut off.');
    const { needsPerson, ...effects } = tool.preview?.(request.input) ?? {};
    emit({ type: 'tool_call', ...request, changes: effects.changes, needsPerson });
    isShown = true;
    const { context, deny } = await host.send({ type: 'beforeTool', tool: { id, name, ...effects } });
    if (context) advice.push(context);
    if (deny) throw new Error(deny);
    if (needsPerson || !(tool.readOnly || tool.trusted))
      await unlessAborted(limits.signal, () => approvals.require({ ...request, needsPerson }));
    const run = () => tool.run(request.input, limits);
    const started = performance.now();
    const result = await (tool.stopsOnAbort ? run() : unlessAborted(limits.signal, run));
    const outcome = typeof result === 'string' ? { text: result } : result;
    return { ...outcome, mayHaveChanged: !tool.readOnly, ms: performance.now() - started };
  } catch (error) {
    limits.signal.throwIfAborted();
    if (!isShown) emit({ type: 'tool_call', ...request });
    return { text: errorMessage(error), failed: true, mayHaveChanged: false };
  }
}

export async function runCalls(
  session: Session,
  calls: readonly ToolCall[],
  signal: AbortSignal,
): Promise<FinishedCall[]> {
  const { context, tools, host, emit } = session.parts;
  const limits = { signal, tokens: session.tokensPerResult(calls.length) };
  const isReadOnly = (call?: ToolCall) =>
    tools.current.some(({ name, readOnly }) => readOnly && name === call?.toolName);
  const advice: string[] = [];
  const finished: FinishedCall[] = [];

  async function storeResult({ toolCallId: id, toolName: name, input }: ToolCall, outcome: CallOutcome): Promise<void> {
    const {
      text: whole,
      failed = false,
      copied,
      images = [],
      onStored,
      waiting,
      mayHaveChanged,
      ms,
      ...effects
    } = outcome;
    const schema = tools.current.find((tool) => tool.name === name)?.inputSchema ?? { properties: {} };
    finished.push({ ...outcome, name, input: withoutRemarks(asObject(input), schema) });
    const title = `Output of ${name} ${JSON.stringify(input).slice(0, 200)}`;
    const text = (copied ? whole : session.pager.cap(whole, limits.tokens, title)) || '(no output)';
    context.add({
      kind: 'result',
      callId: id,
      tool: name,
      text,
      failed,
      copied,
      ...keepImages(context.run, images, limits.tokens),
    });
    onStored?.();
    emit({ type: 'tool_result', id, name, text, failed });
    const tool = {
      id,
      name,
      ...effects,
      failed,
      output: effects.reads?.length ? undefined : whole,
      error: failed ? text : undefined,
    };
    const after = await host.send({ type: 'afterTool', tool });
    if (after.context) advice.push(after.context);
  }

  for (let at = 0; at < calls.length; ) {
    let end = at + 1;
    while (isReadOnly(calls[at]) && isReadOnly(calls[end]) && end - at < MAX_PARALLEL_CALLS) end++;
    const running = calls.slice(at, end).map((call) => ({ call, outcome: runCall(session, call, limits, advice) }));
    // An interrupt rejects them all but only the first is awaited, which would leave unhandled rejections.
    for (const { outcome } of running) outcome.catch(() => {});
    for (const { call, outcome } of running) await storeResult(call, await outcome);
    signal.throwIfAborted();
    at = end;
  }
  context.note(advice.join('\n'));
  return finished;
}

/** Answers the calls that an interrupt or a kill left open, since no provider accepts a call without a result. */
export function closeOpenCalls({ parts: { context } }: Session): void {
  const text = 'Interrupted. The call may not have run, or only in part: check before you repeat it.';
  for (const { toolCallId, toolName } of context.openCalls()) {
    context.add({ kind: 'result', callId: toolCallId, tool: toolName, text, failed: true });
  }
}
