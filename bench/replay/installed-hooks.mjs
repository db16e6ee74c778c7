// Reaches Grove as Claude Code does: through the commands and the MCP server that `grov init` wrote into its settings.
import { spawn, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { finished } from '../../tests/support/sandbox.mjs';
import { time } from '../measure.mjs';
import { addedContext } from './play.mjs';
import { contentText } from './sessions.mjs';

const CLOCK_PRELOAD = fileURLToPath(new URL('shifted-clock.cjs', import.meta.url));

/** Claude Code puts each field of the payload, as text, where a hook's input has its name in `${…}`. */
function fillInput(input, payload) {
  const asText = (value) => (typeof value === 'object' ? JSON.stringify(value) : String(value ?? ''));
  const fill = (template) => template.replace(/^\$\{(\w+)\}$/, (_, field) => asText(payload[field]));
  return Object.fromEntries(Object.entries(input).map(([name, template]) => [name, fill(template)]));
}

export function openInstalledHooks(box, { cwd, env: hostEnv }) {
  box.grov('init', 'claude', '--no-import');
  const { hooks } = JSON.parse(box.read('.claude/settings.json'));
  const { command, args } = JSON.parse(box.read('.claude.json')).mcpServers.grove;
  const clockFile = box.write('clock', '0');
  const env = { ...hostEnv, NODE_OPTIONS: `--require ${JSON.stringify(CLOCK_PRELOAD)}`, GROVE_REPLAY_CLOCK: clockFile };
  const servers = new Map();
  const timings = { prompt: [], node: [] };

  async function startServer(session) {
    const client = new Client({ name: 'claude-code', version: '2.1.358' });
    await client.connect(new StdioClientTransport({ command, args, cwd, env, stderr: 'ignore' }));
    servers.set(session, client);
  }

  async function stopServer(session) {
    await servers.get(session)?.close();
    servers.delete(session);
  }

  async function runHandler(handler, payload) {
    if (handler.type !== 'mcp_tool')
      return (await finished(spawn('/bin/sh', ['-c', handler.command], { cwd, env }), JSON.stringify(payload))).stdout;
    if (!servers.has(payload.session_id)) await startServer(payload.session_id);
    const call = { name: handler.tool, arguments: fillInput(handler.input, payload) };
    return contentText((await servers.get(payload.session_id).callTool(call)).content);
  }

  async function runHandlers(payload) {
    const handlers = (hooks[payload.hook_event_name] ?? []).flatMap((group) => group.hooks);
    let context = '';
    // The asynchronous ones wait for chat messages, and add no context.
    for (const handler of handlers.filter(({ async, asyncRewake }) => !async && !asyncRewake))
      context += addedContext(await runHandler(handler, payload));
    return context;
  }

  async function timePrompt(payload) {
    timings.node.push(...(await time(1, () => spawnSync(process.execPath, ['-e', '0'], { env: hostEnv }))));
    const start = performance.now();
    const context = await runHandlers(payload);
    timings.prompt.push(performance.now() - start);
    return context;
  }

  return {
    timings,
    setClock: (at) => box.write(clockFile, String(at - Date.now())),
    async hook(payload) {
      const event = payload.hook_event_name;
      const context = await (event === 'UserPromptSubmit' ? timePrompt(payload) : runHandlers(payload));
      // A start learns new commits in the background, which would race with the first prompt. In a clone that lacks
      // a file, both stop at the commit that has it, and Grove logs the fault.
      if (payload.source === 'startup') await box.runAsync('grov', ['import', '--git'], { cwd, env });
      if (event === 'SessionEnd') await stopServer(payload.session_id);
      return context;
    },
    close: () => Promise.all([...servers.keys()].map(stopServer)),
  };
}
