// Sorts what a provider or the network threw into the few kinds that callers treat differently.
import { errorMessage } from '../base/errors';
import { asNumber, asObject, asString, type JsonObject } from '../base/json';
import { clip, oneLine } from '../base/text';
import type { Model } from './resolve-model';

/** `overflow` is a request too large for the model, or for what the account may send in a minute. */
export type FailureKind = 'key' | 'model' | 'quota' | 'overflow' | 'request' | 'busy' | 'network';

export interface ModelFailure extends Error {
  failure: FailureKind;
  /** Whether the same request may succeed later. */
  isRetryable?: boolean;
  /** How long the provider asked the client to wait before retrying. */
  retryAfterMs?: number;
  /** For an `overflow` of a rate limit: the tokens allowed for the prompt and the longest reply together. */
  allowedTokens?: number;
}

export const modelFailure = (failure: FailureKind, message: string, cause?: unknown): ModelFailure =>
  Object.assign(new Error(message, { cause }), { failure });

export const classifyFailure = (error: unknown): FailureKind | undefined =>
  (error as Partial<ModelFailure> | undefined)?.failure;

export const WEB_PAGE = 'it answers with a web page, not as an API';

const UNREACHABLE = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|connect ETIMEDOUT|certificate/;
const QUOTA =
  /insufficient_quota|credit balance|usage limits?|spend(ing)? limit|out of credits|billing_(error|hard)|PerDay/i;
const OVERFLOW =
  /prompt is too long|context[_ ](length|window|size|limit)|too many tokens|token count.*exceeds|maximum prompt length|request[_ ]too[_ ]large|reduce the length of the messages/i;
/** OpenAI sends this as a 429, although no wait would help. */
const OVER_RATE_LIMIT = /request too large.*\bLimit (\d+)/i;
const UNKNOWN_MODEL = /model_not_found|decommissioned|model.{0,80}(not found|does not exist|retired|no longer)/i;
const BAD_KEY = /API_KEY_INVALID|(incorrect|invalid) api key|authentication_error/i;
/** Groq answers 400 when it cannot parse what the model wrote, and quotes that text, which may say anything. */
const UNPARSABLE_OUTPUT = /tool_use_failed|output_parse_failed/;

function classify(status: number | undefined, text: string): FailureKind {
  if (UNPARSABLE_OUTPUT.test(text)) return 'busy';
  if (status === 402 || QUOTA.test(text)) return 'quota';
  if (status === 401 || status === 403 || BAD_KEY.test(text)) return 'key';
  if (OVER_RATE_LIMIT.test(text)) return 'overflow';
  if (status === 408 || status === 409 || status === 429) return 'busy';
  if (status === 413 || OVERFLOW.test(text)) return 'overflow';
  if (status === 404 || UNKNOWN_MODEL.test(text)) return 'model';
  if (UNREACHABLE.test(text) || text.includes(WEB_PAGE)) return 'network';
  // An error inside a stream has no status.
  const isRefusal = status === undefined ? /invalid_(request|prompt)/.test(text) : status >= 300 && status < 500;
  return isRefusal ? 'request' : 'busy';
}

function retryAfterMs(headers: JsonObject, body: string): number | undefined {
  const { 'retry-after-ms': exact, 'retry-after': usual, date } = headers;
  const waits = [
    Number(exact),
    Number(usual) * 1000,
    // Retry-After as a date is compared with the provider's Date header, since this machine's clock may be wrong.
    Date.parse(String(usual)) - (Date.parse(String(date)) || Date.now()),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

/** One line that says what went wrong and what to do. It never holds the key, or a URL's path, which may be secret. */
export function explainFailure(error: unknown, { id, provider, baseUrl }: Model, key: string): ModelFailure {
  const fields = asObject(error);
  // An error inside a stream arrives as the provider's own JSON.
  const inner = asObject(fields.error ?? asObject(fields.response).error);
  const body = asString(fields.responseBody) ?? (error instanceof Error ? '' : JSON.stringify(error));
  const status = asNumber(fields.statusCode);
  const raw = asString(fields.message) ?? asString(inner.message) ?? (body || errorMessage(error));
  const detail = clip(oneLine(key.length > 7 ? raw.replaceAll(key, '[key]') : raw), 300).replace(/\.$/, '');
  const kind = classify(status, `${raw} ${body}`);
  const messages: Record<FailureKind, string> = {
    key: `${provider} refused the key: ${detail}. Check it, or run \`gro --set-key ${provider}\`.`,
    model: `${provider} has no model "${id}"; it may be retired (${detail}). Name another model.`,
    quota: `The ${provider} quota is spent: ${detail}.`,
    overflow: `The request is too large for ${id}: ${detail}.`,
    request: `${provider} refused the request${status ? ` (${status})` : ''}: ${detail}.`,
    busy: `${provider} failed to answer${status && status >= 400 ? ` (${status})` : ''}: ${detail}.`,
    network: `Cannot reach ${provider} at ${new URL(baseUrl).origin}: ${detail.replace('Cannot connect to API: ', '')}. Check the address, and that its server is up.`,
  };
  const headers = asObject(fields.responseHeaders);
  return Object.assign(modelFailure(kind, messages[kind], error), {
    isRetryable: (kind === 'busy' || kind === 'network') && headers['x-should-retry'] !== 'false',
    retryAfterMs: retryAfterMs(headers, body),
    allowedTokens: Number(OVER_RATE_LIMIT.exec(raw)?.[1]) || undefined,
  });
}
