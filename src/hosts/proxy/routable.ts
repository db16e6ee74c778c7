// For each host that can be routed: where its base URL is set, and how it is logged in.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../base/files';
import { asObject, asString, isObject, type JsonObject, tryParse } from '../../base/json';
import type { Env } from '../../base/paths';
import { SERVER_NAME } from '../install/hook-entries';
import { type ConfigFile, claude, codex, type Host } from '../install/hosts';
import type { Vendor } from './addresses';
import { type ConfigValue, GATE_VARIABLE, readRoutes } from './routes';

type RoutePlan =
  /** Why the host is left as it is. */
  | { skip: string }
  | {
      /** Where the base URL goes. */
      path: string[];
      /** The base URL that applies if the config has none. */
      inherited?: string;
      /** Other values to set in the config. */
      extras(hadBaseUrl: boolean): ConfigValue[];
      subscription?: boolean;
    };

export interface RoutableHost {
  host: Host;
  vendor: Vendor;
  file(env: Env): ConfigFile;
  plan(config: JsonObject, env: Env): RoutePlan;
  /** What the user must know once it is routed. */
  cost: string;
}

/** Throws if the file cannot be parsed, since it may hold a subscription, which is not routed without asking. */
function readLogin(path: string): JsonObject {
  const login = tryParse(readText(path)?.trim() || '{}');
  if (!isObject(login)) throw new Error(`${path} is not plain JSON, so the kind of login is unknown. Correct it.`);
  return login;
}

function fileNamed(host: Host, env: Env, name: string): ConfigFile {
  return host.files(env).find(({ path }) => path.endsWith(name)) as ConfigFile;
}

function planClaude(config: JsonObject, shell: Env): RoutePlan {
  const own = asObject(config.env);
  const env: JsonObject = { ...shell, ...own };
  // A shell inside a routed session has inherited Grove's own values.
  const isRouted = readRoutes(shell).some(({ assignments }) => assignments[0]?.value === shell.ANTHROPIC_BASE_URL);
  const cloud = ['BEDROCK', 'VERTEX', 'FOUNDRY'].find((name) => /^(1|true)$/.test(`${env[`CLAUDE_CODE_USE_${name}`]}`));
  if (cloud) return { skip: `CLAUDE_CODE_USE_${cloud} is set, and the proxy does not speak that API` };
  if (config.disableAllHooks) return { skip: '"disableAllHooks" turns off the hooks that start the proxy' };
  const account = readLogin(fileNamed(claude, shell, '.claude.json').path);
  const isLoggedIn = account.oauthAccount || existsSync(join(claude.folder(shell), '.credentials.json'));
  const subscription = !!(env.CLAUDE_CODE_OAUTH_TOKEN || (isLoggedIn && !account.primaryApiKey));
  const variable = (name: string, value: string): ConfigValue => ({ path: ['env', name], value });
  return {
    path: ['env', 'ANTHROPIC_BASE_URL'],
    inherited: shell.ANTHROPIC_BASE_URL,
    extras: (hadBaseUrl) =>
      [
        variable('CLAUDE_CODE_GATEWAY_HINT_HEADERS', '1'),
        // Claude Code's quota probe carries the token, and is sent before any hook has checked what is on the port.
        ...(subscription ? [variable('CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC', '1')] : []),
        // Any custom base URL turns these off. A gateway that the user had before may not support them.
        ...(hadBaseUrl
          ? []
          : [variable('ENABLE_TOOL_SEARCH', 'true'), variable('CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING', '1')]),
      ].filter(({ path: [, name = ''] }) => !own[name] && (!shell[name] || isRouted)),
    subscription,
  };
}

/**
 * Codex opens a WebSocket with the API key before it runs any hook. But it waits for required MCP servers first, so
 * Grove's server checks the port instead.
 */
const codexGate = (): ConfigValue[] => [
  { path: ['mcp_servers', SERVER_NAME, 'required'], value: true },
  { path: ['mcp_servers', SERVER_NAME, 'env', GATE_VARIABLE], value: codex.name },
];

function planCodex(config: JsonObject, env: Env): RoutePlan {
  const provider = asString(config.model_provider) ?? 'openai';
  if (asObject(asObject(config.model_providers)[provider]).base_url) {
    return { path: ['model_providers', provider, 'base_url'], extras: codexGate };
  }
  if (provider !== 'openai') return { skip: `its provider "${provider}" has no base_url in config.toml` };
  const login = readLogin(join(codex.folder(env), 'auth.json'));
  const isChatGpt = login.auth_mode ? /chatgpt/i.test(`${login.auth_mode}`) : login.tokens;
  if (isChatGpt || !(login.OPENAI_API_KEY || env.OPENAI_API_KEY || env.CODEX_API_KEY)) {
    return { skip: 'only an API key can be routed, and it is not logged in with one' };
  }
  // A provider of Grove's own would open no WebSocket, but Codex resumes a chat only with the provider that began it.
  return { path: ['openai_base_url'], inherited: env.OPENAI_BASE_URL, extras: codexGate };
}

export const ROUTABLE: readonly RoutableHost[] = [
  {
    host: claude,
    vendor: 'anthropic',
    file: (env) => fileNamed(claude, env, 'settings.json'),
    plan: planClaude,
    cost: 'With any custom base URL, Claude Code turns Remote Control off, and may need the [1m] model suffix for the full window.',
  },
  {
    host: codex,
    vendor: 'openai',
    file: (env) => fileNamed(codex, env, 'config.toml'),
    plan: planCodex,
    cost: "Codex uses HTTP in place of WebSockets, and starts a session only once Grove's MCP server has checked the port.",
  },
];
