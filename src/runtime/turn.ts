// The agent loop: from a prompt to the final answer.
import { replyText } from '../models/call-model';
import { applyMarkers } from './apply-markers';
import { askModel, fitContext } from './ask-model';
import { LOOP_NUDGE, LoopWatch } from './loops';
import { scanMarkers } from './markers';
import type { PromptOptions, TurnResult } from './options';
import { recallPassages } from './paging/look-ups';
import { closeOpenCalls, runCalls } from './run-calls';
import type { Session } from './session';
import { toolCallsIn } from './steps';

/** How often in a row a reply without a tool call may be followed by another. */
const MAX_CONTINUATIONS = 10;

interface TurnPrompt extends Required<Pick<PromptOptions, 'origin'>> {
  text: string;
  /** Grove's advice from the session's start. Only the first prompt has it. */
  startContext?: string;
}

async function startTurn(session: Session, { text: prompt, origin, startContext }: TurnPrompt, signal: AbortSignal) {
  const { pager, parts } = session;
  const { context, pages, host, emit } = parts;
  closeOpenCalls(session);
  const text = pager.cap(prompt, pager.conversationTokens / 2, `A long prompt: ${prompt.slice(0, 200)}`);
  host.turn = String(context.add({ kind: 'prompt', text, origin }).seq);
  if (text !== prompt)
    emit({ type: 'notice', text: 'The prompt is too long to send whole. The agent can read all of it on a page.' });
  context.note(startContext);
  context.note((await host.send({ type: 'prompt', text, origin })).context);
  const addRecalled = async () => {
    const found = await recallPassages(
      pages,
      context,
      text,
      Math.min(2000, Math.max(500, pager.conversationTokens / 40)),
    );
    context.note(found?.text, found?.copied);
  };
  await addRecalled();
  // A move may have paged out the very steps that the prompt is about, so search again.
  if (await fitContext(session, signal)) await addRecalled();
}

async function runLoop(session: Session, signal: AbortSignal, result: TurnResult): Promise<TurnResult['stop']> {
  const { context, host, emit, options } = session.parts;
  const loops = new LoopWatch();
  let continuations = 0;
  let continued = false;
  while (result.turns < (options.maxTurns ?? Infinity) && continuations <= MAX_CONTINUATIONS) {
    signal.throwIfAborted();
    const reply = await askModel(session, signal);
    if (!reply) return 'max_cost';
    const cut = reply.finish === 'length' || reply.finish === 'content-filter' || undefined;
    context.add({ kind: 'reply', parts: reply.parts, cut });
    const { visible, markers } = scanMarkers(replyText(reply.parts));
    const text = visible.replace(/^\s*\n/, '').trimEnd();
    result.text = text;
    result.turns++;
    emit({ type: 'reply', text, model: session.model.id, usage: reply.usage });
    if (reply.finish === 'content-filter') return 'refused';
    if (reply.hitCostLimit) return 'max_cost';

    const calls = toolCallsIn(reply.parts);
    continuations = calls.length > 0 ? 0 : continuations + 1;
    if (calls.length > 0) {
      if (text) await host.send({ type: 'say', text });
      const verdict = loops.check(await runCalls(session, calls, signal));
      if (verdict === 'stop') return 'loop';
      if (verdict === 'nudge') {
        context.note(LOOP_NUDGE);
        emit({ type: 'notice', text: 'The model is repeating itself, and was told so.' });
      }
    }
    if ((await applyMarkers(session, markers)) || calls.length > 0) continue;
    if (reply.finish === 'length') return 'length';
    const advice = await host.send({ type: 'stop', text, continued });
    if (!advice.continue) return 'done';
    context.note(advice.continue);
    continued = true;
  }
  return 'max_turns';
}

export async function runTurn(session: Session, prompt: TurnPrompt, signal: AbortSignal): Promise<TurnResult> {
  const { context, caller, host } = session.parts;
  const result: TurnResult = { text: '', stop: 'interrupted', turns: 0 };
  try {
    await startTurn(session, prompt, signal);
    result.stop = await runLoop(session, signal, result);
  } catch (error) {
    if (!signal.aborted) throw error;
    // Keep the interrupted reply: the user has read it, and the next prompt may refer to it.
    if (caller.partial) context.add({ kind: 'reply', parts: [{ type: 'text', text: caller.partial }], cut: true });
  } finally {
    caller.partial = '';
    if (result.stop !== 'done') await host.send({ type: 'interrupt' });
  }
  return result;
}
