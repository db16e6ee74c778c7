import { join } from 'node:path';
import { readText } from './files';
import { isObject, type JsonObject } from './json';
import { parseJsonc } from './jsonc';
import { type Env, grovHome } from './paths';

interface Setting<Value> {
  default: Value;
  about: string;
  /** An environment variable that overrides the file. */
  variable?: string;
  choices?: readonly string[];
}

const setting = <Value>(value: Value, about: string, variable?: string): Setting<Value> => ({
  default: value,
  about,
  variable,
});

export const DRIFT_LEVELS = ['nudge', 'correct', 'intervene', 'halt'] as const;
const SPEND_ANSWERS = ['on', 'off', 'ask'] as const;
const NETWORK_ANSWERS = ['on', 'off', 'approved'] as const;

export const SETTINGS = {
  memory: setting(true, 'Capture finished turns and brief sessions'),
  chat: setting(true, 'Tell sessions about chat and about each other'),
  wake: setting(true, 'Wake an idle session for a message that is meant for it'),
  drift: setting(true, 'Watch for work that strays from its goal'),
  paused: setting(false, 'Do nothing in any session', 'GROV_DISABLE'),
  private: setting(false, 'Never share what new sessions learn with a team', 'GROV_PRIVATE'),
  exclude: setting<string[]>([], 'Projects and folders that Grove stays out of'),
  author: setting('', "The name on your memories; git's user.name if empty", 'GROV_AUTHOR'),
  'memory.commits': setting(5000, "How many commits a project's first session learns; 0 for none"),
  'memory.embedModel': setting(
    '',
    'A model that embeds memories and prompts, to search by meaning too',
    'GROV_EMBED_MODEL',
  ),
  'memory.stepDays': setting(30, 'Days after which records of steps and sessions expire'),
  'drift.model': setting(
    '',
    "The model that scores drift, or none; the session's vendor's if empty",
    'GROV_DRIFT_MODEL',
  ),
  'drift.maxLevel': {
    ...setting<(typeof DRIFT_LEVELS)[number]>('halt', `The strongest correction: ${DRIFT_LEVELS.join(', ')}`),
    choices: DRIFT_LEVELS,
  },
  'drift.enforce': setting(false, 'After a halt, deny edits and commands until the next prompt'),
  'extract.model': setting(
    '',
    "The model that rewrites memories, or none; the session's vendor's if empty",
    'GROV_EXTRACT_MODEL',
  ),
  spend: {
    ...setting<(typeof SPEND_ANSWERS)[number]>(
      'ask',
      "Spend the API key of a session's vendor on drift scores and written memories: on, off or ask",
      'GROV_SPEND',
    ),
    choices: SPEND_ANSWERS,
  },
  dailyCap: setting(0.5, "US dollars a day for all of Grove's own model calls"),
  'sandbox.read': setting<string[]>([], "More files and folders that gro's tools may read"),
  'sandbox.write': setting<string[]>([], "More files and folders that gro's tools may write"),
  'sandbox.hide': setting<string[]>([], "More files and folders to hide from gro's tools"),
  'sandbox.env': setting<string[]>([], "More variables that gro's commands get; * matches any text"),
  'sandbox.network': {
    ...setting<(typeof NETWORK_ANSWERS)[number]>(
      'approved',
      "Whether gro's commands can use the network: on, off, or approved for when a person approves them",
    ),
    choices: NETWORK_ANSWERS,
  },
  'proxy.port': setting(8080, 'Where the proxy listens; PROXY_PORT overrides it'),
  'proxy.anthropic': setting(
    'https://api.anthropic.com',
    "The proxy's upstream for Anthropic",
    'GROV_UPSTREAM_ANTHROPIC',
  ),
  'proxy.openai': setting('https://api.openai.com/v1', "The proxy's upstream for OpenAI", 'GROV_UPSTREAM_OPENAI'),
  'proxy.extendedCache': setting(false, "Keep idle sessions' prompt caches warm, with paid requests"),
};

export type SettingName = keyof typeof SETTINGS;
export type Settings = { [Name in SettingName]: (typeof SETTINGS)[Name]['default'] };
export type SettingValue = Settings[SettingName];

export const settingsPath = (env: Env): string => join(grovHome(env), 'config.json');

const BOOLEAN_WORDS: Readonly<Record<string, boolean>> = {
  on: true,
  true: true,
  yes: true,
  1: true,
  off: false,
  false: false,
  no: false,
  0: false,
};

/** Reads a value as typed on a command line, in a variable or in the file. `where` names it in an error. */
export function parseSetting(name: SettingName, value: unknown, where: string = name): SettingValue {
  const { default: kind, choices }: Setting<SettingValue> = SETTINGS[name];
  const refuse = (expected: string) => new Error(`${where} must be ${expected}, not ${JSON.stringify(value)}.`);
  const on = BOOLEAN_WORDS[String(value).toLowerCase()];
  if (choices?.includes('on') && typeof on === 'boolean') return on ? 'on' : 'off';
  if (typeof kind === 'boolean') {
    if (typeof on !== 'boolean') throw refuse('on or off');
    return on;
  }
  if (typeof kind === 'number') {
    if (!/^\d+(\.\d+)?$/.test(String(value))) throw refuse('a number, 0 or more');
    return Number(value);
  }
  if (typeof kind === 'string') {
    if (typeof value !== 'string') throw refuse('text');
    if (choices && !choices.includes(value)) throw refuse(`one of ${choices.join(', ')}`);
    return value;
  }
  if (!Array.isArray(value) || value.some((item) => typeof item !== 'string'))
    throw refuse(name === 'sandbox.env' ? 'a list of names' : 'a list of paths');
  return value;
}

/** The settings file is JSON with comments, and has one top-level key for each setting. */
export function readSettingsFile(env: Env): { text: string; values: JsonObject } {
  const text = readText(settingsPath(env)) ?? '';
  const values = text && parseJsonc(text, settingsPath(env));
  if (values && !isObject(values)) throw new Error(`${settingsPath(env)} must hold a JSON object.`);
  return { text, values: isObject(values) ? values : {} };
}

export function loadSettings(env: Env): Settings {
  const { values } = readSettingsFile(env);
  const resolve = (name: SettingName): SettingValue => {
    const { variable, default: fallback } = SETTINGS[name];
    if (variable && env[variable]) return parseSetting(name, env[variable], variable);
    return name in values ? parseSetting(name, values[name], `"${name}" in ${settingsPath(env)}`) : fallback;
  };
  return Object.fromEntries(Object.keys(SETTINGS).map((name) => [name, resolve(name as SettingName)])) as Settings;
}
