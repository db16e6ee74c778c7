// One question of Grove's own to a model, answered in JSON, within the daily cap.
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

/** As the cap counts it. */
export const estimateCost = (model: Model, input: number, output: number): number =>
  usageCost({ ...ASSUMED_PRICE, ...model.info }, { input, output, cacheRead: 0, cacheWrite: 0 }) ?? 0;

/** Models wrap JSON in fences and remarks, and local ones think aloud before it. */
function jsonIn(reply: string): unknown {
  const said = reply.split('</think>').at(-1) ?? '';
  return tryParse(said.slice(said.indexOf('{'), said.lastIndexOf('}') + 1));
}

/** Undefined for a refusal, or an answer that does not fit the schema. Throws if no answer came or the cap is in the way. */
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
  // The most that the call can cost stands in the ledger while it runs, so calls side by side cannot pass the cap.
  const held = db.write(() => {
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
    return finish === 'content-filter' ? undefined : schema.safeParse(jsonIn(replyText(parts))).data;
  } finally {
    db.run('DELETE FROM spend WHERE id = ?', held);
  }
}
