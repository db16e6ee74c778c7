// One model call of a turn. Pages the context first, and retries after the errors that gro can recover from.
import { randomUUID } from 'node:crypto';
import { errorMessage } from '../base/errors';
import { isObject } from '../base/json';
import { plural } from '../base/text';
import type { Reply } from '../models/call-model';
import { classifyFailure, type ModelFailure, modelFailure } from '../models/failure';
import type { ReplyPart } from '../models/read-reply';
import { promptTokens } from '../models/usage';
import { decodeJson } from '../tools/loose-input';
import type { LiveContext } from './context';
import { MIN_REPLY_TOKENS } from './model-caller';
import { MAX_OUTPUT_TOKENS, type Session } from './session';

/** The key under which a tool call's input holds arguments that were cut off or malformed. */
export const INVALID_JSON_KEY = 'invalid_json';

const MAX_RECOVERIES = 6;

/** Gives each call an id and an input that every provider accepts: local servers repeat ids, or make odd ones. */
function normaliseToolCalls(parts: readonly ReplyPart[], { callIds }: LiveContext): ReplyPart[] {
  const used = new Set<string>();
  return parts.map((part) => {
    if (part.type !== 'tool-call') return part;
    const isUsableId =
      /^[\w-]{1,40}$/.test(part.toolCallId) && !used.has(part.toolCallId) && !callIds.has(part.toolCallId);
    const toolCallId = isUsableId ? part.toolCallId : `call_${randomUUID().slice(-12)}`;
    used.add(toolCallId);
    const input = decodeJson(part.input);
    return {
      ...part,
      toolCallId,
      input: isObject(input) ? input : { [INVALID_JSON_KEY]: String(part.input) },
    };
  });
}

/** Moves steps to pages until the context fits its budget. Returns the number of moves. */
export async function fitContext(session: Session, signal: AbortSignal): Promise<number> {
  const moves = await session.pager.fit(signal);
  for (const move of moves) await session.reportMove(move);
  return moves.length;
}

const contextFullError = ({ model }: Session, cause?: unknown) =>
  modelFailure(
    'overflow',
    `The context has reached the limit of ${model.id}, and the simple policy does not page. Go on with \`gro -c --gro-memory virtual\`.`,
    cause,
  );

/** Changes the session so that the next try can succeed, or throws. */
function recoverFrom(session: Session, error: unknown): void {
  const { pager, parts } = session;
  const { chosen } = session.models;
  const { context, policy, emit } = parts;
  const failure = classifyFailure(error);
  if (failure === 'overflow') {
    if (!policy.digest) throw contextFullError(session, error);
    const { allowedTokens } = error as ModelFailure;
    const budget = Math.floor(
      allowedTokens && session.rateLimitTokens > allowedTokens ? allowedTokens * 0.7 : pager.size * 0.6,
    );
    if (budget < pager.minBudget) throw error;
    session.rateLimitTokens = allowedTokens ?? session.rateLimitTokens;
    pager.budget = Math.min(budget, pager.budget);
    emit({
      type: 'notice',
      text: `The model refused the request's size. The budget is now ${plural(pager.budget, 'token')}.`,
    });
  } else if (failure === 'model' && session.model !== chosen) {
    context.note(`[gro] ${session.model.id} is not available, so the model is ${chosen.id} again.`);
    emit({ type: 'notice', text: `${session.model.id} is not available. Back to ${chosen.id}.` });
    session.use(chosen);
  } else if (failure === 'request' && /image|vision|multimodal/i.test(errorMessage(error)) && context.hideImages()) {
    // The image is in a stored step, so it would fail every later request too.
    session.cachedTokens = 0;
    emit({ type: 'notice', text: `The images so far are no longer sent. ${errorMessage(error)}` });
  } else {
    // Thinking signatures are tied to an account, so the provider may reject them after the API key changes.
    const isSignature = failure === 'request' && /signature|encrypted.content/i.test(errorMessage(error));
    if (!isSignature || context.run.state.unsigned === context.lastSeq) throw error;
    context.stripThinking();
  }
}

interface ModelAnswer extends Reply {
  /** Whether the cost limit cut it short. */
  hitCostLimit: boolean;
}

/** Undefined if the cost limit does not allow the call. */
export async function askModel(session: Session, signal: AbortSignal): Promise<ModelAnswer | undefined> {
  const { pager, parts } = session;
  const { context, caller, system, policy, options, tools } = parts;
  const caching = options.caching ?? true;
  for (let recoveries = 0; ; ) {
    await tools.servers?.refresh(signal);
    if (context.fitImages()) session.cachedTokens = 0;
    session.updateTools();
    await fitContext(session, signal);
    if (!policy.digest && pager.size > pager.budget) throw contextFullError(session);
    const { model, cachedTokens } = session;
    const affordableTokens = caller.affordableTokens(model, pager.size, cachedTokens);
    if (affordableTokens < MIN_REPLY_TOKENS) return undefined;
    const isCostLimited = affordableTokens < (session.maxOutputTokens ?? MAX_OUTPUT_TOKENS);
    const maxOutputTokens = isCostLimited ? affordableTokens : session.maxOutputTokens;
    const { id, state } = context.run;
    const prompt = context.prompt(system, caching && model.provider === 'anthropic');
    const cache = caching && { cacheKey: id, cachedTokens };
    try {
      const reply = await caller.reply(
        model,
        { prompt, tools: tools.definitions, maxOutputTokens, effort: state.effort, ...cache },
        signal,
      );
      pager.calibrate(promptTokens(reply.usage));
      if (caching) session.cachedTokens = promptTokens(reply.usage);
      return {
        ...reply,
        parts: normaliseToolCalls(reply.parts, context),
        hitCostLimit: isCostLimited && reply.finish === 'length',
      };
    } catch (error) {
      if (signal.aborted) throw error;
      // A provider names one refused tool at a time, and a server may have many with the same fault.
      if (classifyFailure(error) === 'request' && tools.leaveOutRefused(errorMessage(error))) session.cachedTokens = 0;
      else if (recoveries++ < MAX_RECOVERIES) recoverFrom(session, error);
      else throw error;
    }
  }
}
