import type { IncomingHttpHeaders } from 'node:http';
import type { Vendor } from '../hosts/proxy/addresses';
import { chat } from './formats/chat';
import type { WireFormat } from './formats/format';
import { messages } from './formats/messages';
import { responses } from './formats/responses';

export interface ApiRoute {
  format: WireFormat;
  /** False where a conversation is only counted or compacted. */
  generates: boolean;
}

export const ENDPOINTS: readonly (ApiRoute & { path: RegExp })[] = [
  { path: /^\/v1\/messages$/, format: messages, generates: true },
  { path: /^\/v1\/messages\/count_tokens$/, format: messages, generates: false },
  { path: /^(\/v1)?\/responses$/, format: responses, generates: true },
  { path: /^(\/v1)?\/responses\/(input_tokens|compact)$/, format: responses, generates: false },
  { path: /^(\/v1)?\/chat\/completions$/, format: chat, generates: true },
];

export const findEndpoint = (path: string): ApiRoute | undefined => ENDPOINTS.find((known) => known.path.test(path));

/** Whose API a request is for. On a path that both have, such as `/v1/models`, the headers tell. */
export function detectVendor(path: string, headers: IncomingHttpHeaders): Vendor {
  const known = findEndpoint(path);
  if (known) return known.format.vendor;
  const { authorization = '', 'user-agent': client = '' } = headers;
  const isAnthropic =
    Object.keys(headers).some((name) => name === 'x-api-key' || name.startsWith('anthropic-')) ||
    /^Bearer sk-ant-/i.test(authorization) ||
    /^(claude|anthropic)/i.test(client) ||
    /^\/(api|v1\/messages)\//.test(path);
  return !isAnthropic && (authorization || /^(codex|openai)/i.test(client)) ? 'openai' : 'anthropic';
}
