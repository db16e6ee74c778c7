import { join } from 'node:path';
import type { Endpoint } from '../../base/events';
import { readText } from '../../base/files';
import type { Env } from '../../base/paths';
import { PROVIDERS } from '../../models/providers';
import { geminiFolder } from '../folders';
import { valueAt } from '../install/format';
import { jsonc } from '../install/jsonc';

/** Only with an API key: a Google sign-in and Vertex talk to other endpoints. */
export function geminiEndpoint(env: Env, cwd?: string): Endpoint | undefined {
  const authTypes = [geminiFolder(env), ...(cwd ? [join(cwd, '.gemini')] : [])].flatMap((folder) => {
    const settings = jsonc.parse(readText(join(folder, 'settings.json')) ?? '');
    return valueAt(settings, ['security', 'auth', 'selectedType']) ?? [];
  });
  if (authTypes.length === 0 || authTypes.some((authType) => authType !== 'gemini-api-key')) return undefined;
  // Grove would take GOOGLE_API_KEY first, which Gemini CLI does not send.
  const isSent = env.GEMINI_API_KEY && (env.GOOGLE_API_KEY || env.GEMINI_API_KEY) === env.GEMINI_API_KEY;
  const baseUrl = env.GOOGLE_GEMINI_BASE_URL || PROVIDERS.google.baseUrl;
  return { provider: 'google', baseUrl, key: isSent ? 'variable' : undefined };
}
