// The cheapest request that reads the same prompt cache as a real one, in Anthropic's API.
import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { asNumber, asObject, asString } from '../base/json';
import type { Usage } from '../models/usage';
import { splice } from './chunks';
import { messages } from './formats/messages';
import { insertAt, type JsonEdit, parseSpan, scanFields } from './json-spans';
import type { ClientRequest } from './model-request';
import { fieldValue } from './outline';
import { readReply } from './read-reply';
import { forwardedHeaders } from './relay';
import type { Upstream } from './upstream';

const TIMEOUT_MS = 45_000;
/** The output tokens assumed for a thinking model, which generates until it notices that the connection has closed. */
const THINKING_ALLOWANCE = 50;

export interface Renewal {
  body: Buffer[];
  /** The tokens that it is expected to generate. */
  output: number;
  streams: boolean;
}

/** A bearer token may be a subscription's, whatever it looks like, so only a key in its own header will do. */
function hasApiKey(headers: IncomingHttpHeaders): boolean {
  const key = asString(headers['x-api-key']);
  return (
    !!key && !/sk-ant-o[ar]t/.test(`${key} ${headers.authorization}`) && !/oauth/.test(`${headers['anthropic-beta']}`)
  );
}

/** A renewal would add to a conversation that the provider keeps, and fast mode has no price to count against the cap. */
export const isRenewable = (request: ClientRequest, headers: IncomingHttpHeaders): boolean =>
  request.format === messages &&
  !request.isAuxiliary &&
  !request.agent &&
  !fieldValue(request, 'thread') &&
  fieldValue(request, 'speed') !== 'fast' &&
  hasApiKey(headers);

/** Changes `max_tokens` and `stream` alone: a change to thinking, format or tool choice would miss the cache. */
export function buildRenewal(body: Buffer): Renewal {
  const fields = scanFields(body);
  const value = (name: string) => {
    const span = fields.get(name);
    return span && parseSpan(body, span);
  };
  const set = (name: string, text: string): JsonEdit => {
    const span = fields.get(name);
    return span ? { ...span, text } : insertAt(body.indexOf('{') + 1, `"${name}":${text},`);
  };
  const thinking = asObject(value('thinking'));
  const streams = thinking.type === 'enabled';
  const needsOutput =
    asObject(value('output_config')).format ||
    value('output_format') ||
    /^(any|tool)$/.test(`${asObject(value('tool_choice')).type}`);
  // A thinking budget must fit in max_tokens, so that reply is streamed and dropped at its first event.
  const maxTokens = streams
    ? Math.min((asNumber(thinking.budget_tokens) ?? Infinity) + 1, asNumber(value('max_tokens')) ?? 1)
    : Number(!!needsOutput);
  return {
    body: splice([body], [set('max_tokens', String(maxTokens)), set('stream', String(streams))]),
    output: streams ? THINKING_ALLOWANCE : maxTokens,
    streams,
  };
}

export async function sendRenewal(
  upstream: Upstream,
  path: string,
  rawHeaders: string[],
  renewal: Renewal,
): Promise<Usage> {
  const plain = rawHeaders.map((value, at) =>
    at % 2 && /^accept-encoding$/i.test(rawHeaders[at - 1] ?? '') ? 'identity' : value,
  );
  const call = upstream.request('POST', path, forwardedHeaders(plain, renewal.body));
  const timer = setTimeout(() => call.destroy(new Error('no answer in time')), TIMEOUT_MS);
  try {
    call.on('error', () => {}).end(Buffer.concat(renewal.body));
    const [response] = (await once(call, 'response')) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`the provider answered ${response.statusCode}`);
    const chunks: Buffer[] = [];
    for await (const chunk of response) {
      chunks.push(chunk);
      const { usage } = readReply(messages, response.headers, Buffer.concat(chunks));
      if (usage) return { ...usage, output: renewal.streams ? Math.max(usage.output, renewal.output) : usage.output };
    }
    throw new Error('the reply gave no usage');
  } finally {
    clearTimeout(timer);
    call.destroy();
  }
}
