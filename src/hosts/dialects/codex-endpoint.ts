// Where a Codex session sends its requests. Its hooks do not say, so this reads its config, and gives up if unsure.
import { join } from 'node:path';
import { parse } from 'smol-toml';
import type { Endpoint } from '../../base/events';
import { readText } from '../../base/files';
import { findHostProcess } from '../../base/host-process';
import { asObject, asString } from '../../base/json';
import type { Env } from '../../base/paths';
import { codexFolder } from '../folders';
import { readTranscriptHead } from './transcript-ends';

const OVERRIDE = /openai_base_url|model_provider|^(?:--oss|--profile|-p)(?:=|$)/;

const hasOverridingFlags = async () => (await findHostProcess())?.args.some((arg) => OVERRIDE.test(arg));

/** Without `session`, the endpoint of a session that would start now with no flags. */
export async function codexEndpoint(env: Env, session?: { transcript?: string }): Promise<Endpoint | undefined> {
  const read = (file: string) => readText(join(codexFolder(env), file)) ?? '';
  const config = parse(read('config.toml'), { integersAsBigInt: 'asNeeded' });
  const name = asString(config.model_provider) ?? 'openai';
  const recorded = /"model_provider":"(.*?)"/.exec(readTranscriptHead(session?.transcript))?.[1];
  if (config.profile || (recorded && recorded !== name) || (session && (await hasOverridingFlags()))) return undefined;
  if (name === 'openai') {
    const baseUrl = asString(config.openai_base_url) ?? (env.OPENAI_BASE_URL || 'https://api.openai.com/v1');
    const isSent =
      env.OPENAI_API_KEY &&
      (baseUrl === env.OPENAI_BASE_URL || read('auth.json').includes(JSON.stringify(env.OPENAI_API_KEY)));
    return { provider: 'openai', baseUrl, key: isSent ? 'variable' : undefined };
  }
  // A provider with a key of another name is another vendor, whose small model Grove does not know.
  const { base_url, env_key } = asObject(asObject(config.model_providers)[name]);
  const baseUrl = asString(base_url);
  return baseUrl && env_key === 'OPENAI_API_KEY' ? { provider: 'openai', baseUrl, key: 'variable' } : undefined;
}
