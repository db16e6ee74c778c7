// One model call of a turn: the context is fitted first, and the refusals that gro can mend are mended.
import { randomUUID } from 'node:crypto';
import { errorMessage } from '../base/errors';
import { isObject } from '../base/json';
import { plural } from '../base/text';
import type { Reply } from '../models/call-model';
import { classifyFailure, type ModelFailure, modelFailure } from '../models/failure';
import type { ReplyPart } from '../models/read-reply';
import { promptTokens } from '../models/usage';
import { LEAST_REPLY_TOKENS } from './caller';
import type { LiveContext } from './context';
import { MOST_OUTPUT_TOKENS, type Session } from './session';

/** The input of a call whose arguments were cut off or malformed. */
export const NOT_JSON = 'invalid_json';

const MOST_REPAIRS = 6;

/** Gives each call an id and an input that every provider accepts: local servers repeat ids, or make odd ones. */
function portable(parts: readonly ReplyPart[], { callIds }: LiveContext): ReplyPart[] {
  const used = new Set<string>();
  return parts.map((part) => {
    if (part.type !== 'tool-call') return part;
    const isGood = /^[\w-]{1,40}$/.test(part.toolCallId) && !used.has(part.toolCallId) && !callIds.has(part.toolCallId);
    const toolCallId = isGood ? part.toolCallId : `call_${randomUUID().slice(-12)}`;
    used.add(toolCallId);
    return { ...part, toolCallId, input: isObject(part.input) ? part.input : { [NOT_JSON]: String(part.input) } };
  });
}

/** Returns how many moves it took. */
export async function fitContext(session: Session, signal: AbortSignal): Promise<number> {
  const moves = await session.pager.fit(signal);
  for (const move of moves) await session.announce(move);
  return moves.length;
}

const full = ({ model }: Session, cause?: unknown) =>
  modelFailure(
    'overflow',
    `The context has reached the limit of ${model.id}, and the simple policy does not page. Go on with \`gro -c --gro-memory virtual\`.`,
    cause,
  );

/** Changes the session so that the next try can succeed, or throws. */
function repair(session: Session, error: unknown): void {
  const { pager, parts } = session;
  const { chosen } = session.models;
  const { context, policy, emit } = parts;
  const failure = classifyFailure(error);
  if (failure === 'overflow') {
    if (!policy.digest) throw full(session, error);
    const { allowedTokens } = error as ModelFailure;
    const budget = Math.floor(
      allowedTokens && session.ceiling > allowedTokens ? allowedTokens * 0.7 : pager.size * 0.6,
    );
    if (budget < pager.leastBudget) throw error;
    session.ceiling = allowedTokens ?? session.ceiling;
    pager.budget = Math.min(budget, pager.budget);
    emit({
      type: 'notice',
      text: `The model refused the request's size. The budget is now ${plural(pager.budget, 'token')}.`,
    });
  } else if (failure === 'model' && session.model !== chosen) {
    context.note(`[gro] ${session.model.id} is not available, so the model is ${chosen.id} again.`);
    emit({ type: 'notice', text: `${session.model.id} is not available. Back to ${chosen.id}.` });
    session.use(chosen);
  } else {
    // Thinking is also tied to an account, so a change of key can void it.
    const isSignature = failure === 'request' && /signature|encrypted.content/i.test(errorMessage(error));
    if (!isSignature || context.run.state.unsigned === context.lastSeq) throw error;
    context.stripThinking();
  }
}

interface ModelAnswer extends Reply {
  /** Whether the cost limit cut it short. */
  spent: boolean;
}

/** Undefined if the cost limit does not allow the call. */
export async function askModel(session: Session, signal: AbortSignal): Promise<ModelAnswer | undefined> {
  const { pager, parts } = session;
  const { context, caller, system, policy, options } = parts;
  const caching = options.caching ?? true;
  for (let repairs = 0; ; repairs++) {
    await fitContext(session, signal);
    if (!policy.digest && pager.size > pager.budget) throw full(session);
    const { model, cachedTokens, definitions } = session;
    const affordable = caller.affordable(model, pager.size, cachedTokens);
    if (affordable < LEAST_REPLY_TOKENS) return undefined;
    const isTight = affordable < (session.maxOutputTokens ?? MOST_OUTPUT_TOKENS);
    const maxOutputTokens = isTight ? affordable : session.maxOutputTokens;
    const { id, state } = context.run;
    const prompt = context.prompt(system, caching && model.provider === 'anthropic');
    const cache = caching && { cacheKey: id, cachedTokens };
    try {
      const reply = await caller.reply(
        model,
        { prompt, tools: definitions, maxOutputTokens, effort: state.effort, ...cache },
        signal,
      );
      pager.calibrate(promptTokens(reply.usage));
      if (caching) session.cachedTokens = promptTokens(reply.usage);
      return { ...reply, parts: portable(reply.parts, context), spent: isTight && reply.finish === 'length' };
    } catch (error) {
      if (signal.aborted || repairs === MOST_REPAIRS) throw error;
      repair(session, error);
    }
  }
}
