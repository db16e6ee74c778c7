import type { ModelInfo } from './catalog';

/** The tokens of one call. The three kinds of input add up to the whole prompt. */
export interface Usage {
  /** Neither read from the cache nor written to it. */
  input: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour. */
  cacheWriteHour?: number;
  cacheRead: number;
  output: number;
}

export const promptTokens = (usage: Usage): number => usage.input + usage.cacheWrite + usage.cacheRead;

export const hasPrice = ({ input, output }: ModelInfo): boolean => input !== undefined && output !== undefined;

/** US dollars, or undefined for a model without a price. */
export function usageCost(model: ModelInfo, usage: Usage): number | undefined {
  const { input, output, longAfter = Infinity, longInput = 1, longOutput = 1 } = model;
  if (input === undefined || output === undefined) return undefined;
  const written = 1.25 * usage.cacheWrite + 0.75 * (usage.cacheWriteHour ?? 0);
  const prompt = (usage.input + written) * input + usage.cacheRead * (model.cacheRead ?? input / 10);
  const reply = usage.output * output;
  return (promptTokens(usage) > longAfter ? prompt * longInput + reply * longOutput : prompt + reply) / 1e6;
}

export const dollars = (cost: number): string => `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
