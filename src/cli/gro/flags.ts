import { resolve } from 'node:path';
import type { AgentOptions } from '../../runtime/options';
import { readSavedText } from '../../runtime/saved-text';
import type { Invocation } from '../command';

export const FLAGS = {
  print: { short: 'p', about: 'Print the answer and exit' },
  interactive: { short: 'i', about: 'Keep talking; the default on a terminal with no prompt' },
  continue: { short: 'c', about: "Continue this folder's last session" },
  resume: { short: 'r', value: '[ID]', about: 'Resume a session; with no id, choose one' },
  list: { about: "List this folder's sessions" },
  all: { about: 'With --list, those of every folder' },
  delete: { value: 'ID', about: 'Erase a session and its pages' },
  model: { short: 'm', value: 'ID', about: 'The model, sent as typed' },
  provider: {
    short: 'P',
    value: 'NAME',
    about: 'anthropic, openai, google, xai, groq, local, ollama, lmstudio or llamacpp',
  },
  'base-url': { value: 'URL', about: "The provider's address, with or without /v1" },
  'set-key': { value: 'PROVIDER', about: 'Store an API key in the system keychain' },
  'system-prompt': { value: 'TEXT', about: "Replace gro's own instructions" },
  'system-prompt-file': { value: 'FILE', about: 'The same, from a file' },
  'append-system-prompt': { value: 'TEXT', about: 'Add to the instructions' },
  'append-system-prompt-file': { value: 'FILE', about: 'The same, from a file' },
  'context-tokens': { value: 'N', about: 'The budget: 200,000, or 80% of a smaller window' },
  'gro-memory': { value: 'POLICY', about: 'virtual (default), simple, fragmentation or hnsw' },
  'summarizer-model': { value: 'ID', about: "For summaries; by default the provider's small model" },
  'no-prompt-caching': { about: 'Send no cache breakpoints; --no-cache is the same' },
  'max-turns': { value: 'N', about: 'The most model calls for one prompt' },
  'max-cost': { value: 'DOLLARS', about: 'Stop before this cost is passed' },
  bash: { about: 'Give the agent a shell' },
  'no-sandbox': { about: 'Run the shell outside the OS sandbox' },
  network: { about: 'Let commands use the network although nobody approves them' },
  'add-dir': { value: 'FOLDER', multiple: true, about: 'Let the tools use this folder too' },
  'mcp-config': { value: 'FILE|JSON', multiple: true, about: 'MCP servers, under "mcpServers"' },
  'mcp-login': { value: 'SERVER', about: 'Sign in to a remote MCP server: a name in --mcp-config, or a URL' },
  'mcp-logout': { value: 'SERVER', about: 'Sign out of it, and delete its tokens' },
  'no-mcp': { about: 'Start no MCP server' },
  yes: { short: 'y', about: 'Approve every write, command and MCP call' },
  allow: { value: 'RULE', multiple: true, about: "Approve a tool, as in edit, or commands, as in 'bash(npm test *)'" },
  approvals: { about: 'List the approvals that are kept for this project' },
  revoke: { value: 'RULE|N|all', about: 'Remove a kept approval' },
  'output-format': { value: 'FORMAT', about: 'text (default), json or stream-json' },
  json: { about: 'The same as --output-format json' },
  'no-session-persistence': { about: 'Do not save the session' },
  persistent: { about: 'Stay up as a worker that answers other agents; PROMPT is its standing instructions' },
  join: { value: "'#CHANNEL'", multiple: true, about: "As a worker, take this channel's questions" },
  as: { value: 'NAME', about: "The worker's name in chat; under the same name it resumes its session" },
  lease: { value: 'SECONDS', about: 'How long a silent worker keeps its task: 30' },
  version: { short: 'V', about: 'Print the version' },
} as const;

export type GroInvocation = Invocation<typeof FLAGS>;

const FORMATS = ['text', 'json', 'stream-json'] as const;

export type OutputFormat = (typeof FORMATS)[number];

export function outputFormat({ flags }: GroInvocation): OutputFormat {
  const typed = flags['output-format'] ?? (flags.json ? 'json' : 'text');
  const format = FORMATS.find((known) => known === typed);
  if (!format) throw new Error(`--output-format must be one of ${FORMATS.join(', ')}, not "${typed}".`);
  return format;
}

/** A comma in brackets, as in `bash(cut -d, *)`, is part of its item. */
export const splitAtCommas = (typed: readonly string[] = []): string[] =>
  typed.flatMap((items) => items.match(/(?:\(.*?\)(?=\s*(?:,|$))|[^,])+/gs) ?? ['']).map((item) => item.trim());

export function agentOptions({ flags, cwd, env }: GroInvocation): AgentOptions {
  function amount(flag: 'context-tokens' | 'max-turns' | 'max-cost', form: RegExp, expected: string) {
    const typed = flags[flag];
    if (typed === undefined) return undefined;
    const value = Number(typed.replace(/[,_$]/g, ''));
    if (!form.test(typed) || !(value > 0)) throw new Error(`--${flag} must be ${expected} above 0, not "${typed}".`);
    return value;
  }
  function instructions(flag: 'system-prompt' | 'append-system-prompt') {
    const file = flags[`${flag}-file`];
    if (file === undefined) return flags[flag];
    const text = readSavedText(resolve(cwd, file));
    if (text === undefined) throw new Error(`--${flag}-file: there is no file ${file}.`);
    return [flags[flag], text.trim()].filter(Boolean).join('\n\n');
  }
  const whole = /^\d+([,_]\d{3})*$/;
  return {
    cwd,
    env,
    model: flags.model,
    provider: flags.provider,
    baseUrl: flags['base-url'],
    resume: flags.resume || flags.continue || flags.resume === '' || undefined,
    persist: !flags['no-session-persistence'],
    systemPrompt: instructions('system-prompt'),
    appendSystemPrompt: instructions('append-system-prompt'),
    contextTokens: amount('context-tokens', whole, 'a whole number'),
    memory: flags['gro-memory'],
    summarizerModel: flags['summarizer-model'],
    caching: !flags['no-prompt-caching'],
    maxTurns: amount('max-turns', whole, 'a whole number'),
    maxCost: amount('max-cost', /^\$?\d*\.?\d+$/, 'an amount of dollars'),
    bash: flags.bash,
    sandbox: !flags['no-sandbox'],
    network: flags.network || undefined,
    addDirs: flags['add-dir'],
    mcpConfigs: flags['no-mcp'] ? [] : flags['mcp-config'],
    allow: [...splitAtCommas(flags.allow), ...(flags.yes ? ['*'] : [])],
    keptApprovals: true,
  };
}
