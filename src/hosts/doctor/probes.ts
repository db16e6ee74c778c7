// Starts the MCP server and fires a hook as a host would, against stores that are thrown away.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readText } from '../../base/files';
import { asArray, asObject, asString, type JsonObject } from '../../base/json';
import type { Env } from '../../base/paths';
import { clip, oneLine, plural } from '../../base/text';
import { VERSION } from '../../base/version';
import { findEntry } from '../install/entries';
import type { Host } from '../install/host';
import { launchLine } from '../install/launcher';
import { SERVER_ENTRY } from '../install/parts';
import { askOverStdio } from './stdio';

const TIMEOUT_MS = 20_000;

/** The event at which each host's session is introduced to chat. */
const FIRST_HOOKS: Readonly<Record<string, string>> = {
  claude: 'SessionStart',
  codex: 'SessionStart',
  cursor: 'sessionStart',
  gemini: 'SessionStart',
  antigravity: 'PreInvocation',
  opencode: 'SessionStart',
};

/** A host that was started from a desktop may have next to nothing on its PATH. */
export const withBarePath = (env: Env): Env => (process.platform === 'win32' ? env : { ...env, PATH: '/usr/bin:/bin' });

/** One of Grove's entries as it is in the host's config, with any changes by the user. */
function configuredEntry(env: Env, host: Host, name: string): JsonObject {
  for (const { path, format, entries } of host.files(env)) {
    const entry = entries.find((known) => known.name === name);
    if (entry) return asObject(findEntry(format.parse(readText(path) ?? ''), entry)?.value);
  }
  return {};
}

async function startServer(server: JsonObject, env: Env, cwd: string): Promise<string> {
  const [program = '', ...args] = [server.command, asArray(server.args)].flat().map(String);
  const clientInfo = { name: 'grov doctor', version: VERSION };
  const requests = [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/list' },
  ].map((request) => ({ jsonrpc: '2.0', ...request }));
  const { result, stderr } = await askOverStdio(program, args, { env, cwd, timeout: TIMEOUT_MS }, requests);
  const tools = asArray(result?.tools).length;
  if (tools === 0) throw new Error(`Its MCP server (${program}) gives no tools: ${stderr || 'it did not answer'}.`);
  return `The MCP server lists ${plural(tools, 'tool')}.`;
}

async function fireHook(line: string, event: string, env: Env, cwd: string): Promise<string> {
  const transcriptPath = join(cwd, 'transcript.jsonl');
  writeFileSync(transcriptPath, JSON.stringify({ type: 'USER_INPUT', step_index: 0, content: 'Hello' }));
  // One payload with the field names of every host.
  const ids = { session_id: 'doctor', conversationId: 'doctor' };
  const payload = { hook_event_name: event, ...ids, cwd, workspace_roots: [cwd], transcriptPath };
  const options = { env, cwd, shell: line.startsWith('& ') ? 'powershell' : true, timeout: TIMEOUT_MS };
  const began = performance.now();
  const [answer = '', stderr = ''] = await new Promise<string[]>((done) => {
    const child = execFile(line, options, (_error, ...output) => done(output));
    child.stdin?.on('error', () => {}).end(JSON.stringify(payload));
  });
  if (answer.includes('You are @')) return `A hook answers in ${Math.round(performance.now() - began)} ms.`;
  const reason = oneLine(stderr || (readText(join(cwd, 'faults.log')) ?? '')) || 'it printed nothing of use';
  throw new Error(`Its ${event} hook does not work: ${clip(reason, 300)}.`);
}

/** Yields what worked, and throws at what does not. */
export async function* probe(given: Env, host: Host): AsyncIterable<string> {
  const scratch = mkdtempSync(join(tmpdir(), 'grove-doctor-'));
  try {
    // With memory on, the start hook would spawn a background worker that outlives the check.
    writeFileSync(join(scratch, 'config.json'), '{ "memory": false }');
    const kept = Object.entries(given).filter(([name]) => !/^(GROV|GRPVN)_/.test(name));
    const env = { ...Object.fromEntries(kept), GROV_HOME: scratch, GRPVN_DB: join(scratch, 'chat.db') };
    const server = configuredEntry(given, host, SERVER_ENTRY);
    const isLauncher = JSON.stringify(server).includes('grove-launch');
    yield await startServer(server, isLauncher ? withBarePath(env) : env, scratch);
    const event = FIRST_HOOKS[host.name];
    if (!event) return;
    // OpenCode has no hook entry. Its plugin runs the launcher like this.
    const line =
      asString(configuredEntry(given, host, `the ${event} hook`).command) ?? `${launchLine(given)} hook ${host.name}`;
    yield await fireHook(line, event, withBarePath(env), scratch);
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}
