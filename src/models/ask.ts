// Asks a model one question for Grove's own purposes, within the daily cap, and validates its JSON answer.
import type { ZodType } from 'zod';
import { tryParse } from '../base/json';
import { estimateTokens } from '../base/text';
import { type CallContext, callModel, replyText } from './call-model';
import { ASSUMED_PRICE, CAP_REACHED, checkDailyCap } from './daily-cap';
import { recordSpend } from './ledger';
import type { Model } from './resolve-model';
import { usageCost } from './usage';

export interface ModelQuestion {
  system: string;
  text: string;
  maxOutputTokens: number;
}

export interface Asker extends Pick<CallContext, 'db' | 'env' | 'account' | 'signal' | 'attempts'> {
  model: Model;
  dailyCap: number;
}

export const isCapReached = (error: unknown): boolean => error instanceof Error && error.name === CAP_REACHED;

export const inputTokens = ({ system, text }: ModelQuestion): number => estimateTokens(system) + estimateTokens(text);

/** US dollars as the daily cap counts them: a model without a price is assumed to be expensive. */
export const estimateCost = (model: Model, input: number, output: number): number =>
  usageCost({ ...ASSUMED_PRICE, ...model.info }, { input, output, cacheRead: 0, cacheWrite: 0 }) ?? 0;

/** Models wrap JSON in fences and remarks, and local ones think aloud before it. */
function extractJson(reply: string): unknown {
  const answer = reply.split('</think>').at(-1) ?? '';
  return tryParse(answer.slice(answer.indexOf('{'), answer.lastIndexOf('}') + 1));
}

/**
 * Undefined for a refusal, or an answer that does not fit the schema. Throws if the call fails or the cap is reached.
 */
export async function ask<Answer>(
  asker: Asker,
  question: ModelQuestion,
  schema: ZodType<Answer>,
): Promise<Answer | undefined> {
  const { db, model, account, dailyCap } = asker;
  const { system, text, maxOutputTokens } = question;
  const cost = estimateCost(model, inputTokens(question), maxOutputTokens);
  function checkCap(): void {
    if (cost > 0) checkDailyCap(db, dailyCap);
  }
  // The call's highest possible cost is reserved in the ledger while it runs, so concurrent calls cannot exceed the
  // cap.
  const reservationId = db.write(() => {
    const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    recordSpend(db, { ...account, ...tokens, at: Date.now(), model: model.id, cost, detail: 'reserved' });
    checkCap();
    return db.value<number>('SELECT last_insert_rowid()') ?? 0;
  });
  try {
    const { parts, finish } = await callModel(
      model,
      {
        prompt: [
          { role: 'system', content: system },
          { role: 'user', content: [{ type: 'text', text }] },
        ],
        maxOutputTokens,
        effort: 'low',
      },
      { ...asker, onRetry: checkCap },
    );
    return finish === 'content-filter' ? undefined : schema.safeParse(extractJson(replyText(parts))).data;
  } finally {
    db.run('DELETE FROM spend WHERE id = ?', reservationId);
  }
}
