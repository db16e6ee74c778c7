// One MCP server runs for each session, so its memory and idle CPU are paid many times over. Both are read from /proc.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startServer } from '../mcp-server.mjs';
import { TARGETS } from '../targets.mjs';
import { FOLLOWED } from './world.mjs';

const ROUNDS = 200;
const IDLE_SECONDS = 5;
/** V8 tidies its heap some seconds after the last work. */
const SETTLE_SECONDS = 12;

const megabytes = (pid, field) =>
  new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;

const cpuMs = (pid) =>
  readdirSync(`/proc/${pid}/task`).reduce(
    (ms, thread) => ms + Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10) / 1e6,
    0,
  );

/** A long session's calls: in each round, hooks around a read and a command, and a memory tool or a chat tool. */
async function work(world, { call }) {
  const session = { host: 'claude', session_id: world.unique('resident'), cwd: world.repo.dir };
  for (let round = 0; round < ROUNDS; round++) {
    const { query, path, id } = world.sample();
    const uses = [
      {
        tool_name: 'Read',
        tool_input: { file_path: world.repo.path(path) },
        tool_response: { file: { content: world.repo.read(path), startLine: 1 } },
      },
      { tool_name: 'Bash', tool_input: { command: 'npm test' }, tool_response: { stdout: world.words(1000) } },
    ];
    for (const { tool_name, tool_input, tool_response } of uses) {
      const use = { ...session, prompt_id: `turn-${round >> 3}`, tool_name, tool_input };
      await call('hook', { ...use, hook_event_name: 'PreToolUse' });
      await call('hook', { ...use, hook_event_name: 'PostToolUse', tool_response });
    }
    const tools = [
      ['memory_search', { query }],
      ['memory_file', { path }],
      ['memory_expand', { id }],
      ['memory_remember', { text: world.words(20), files: [`${path}:2-9`] }],
      ['chat_send', { target: FOLLOWED[0], body: world.words(16) }],
      ['chat_read', {}],
      ['chat_log', { target: FOLLOWED[1] }],
      ['chat_grep', { pattern: 'rollback of \\w+ 0042', scope: FOLLOWED[0] }],
      ['chat_who', {}],
    ];
    await call(...tools[round % tools.length]);
  }
}

export const FOOTPRINT = 'Resident MCP server';

export async function footprint(world, report) {
  if (process.platform !== 'linux') return console.log(`  ${FOOTPRINT}: measured only on Linux.`);
  const server = await startServer(world.repo);
  try {
    const atStart = megabytes(server.pid, 'VmRSS');
    await work(world, server);
    const used = megabytes(server.pid, 'VmRSS');
    await sleep(SETTLE_SECONDS * 1000);
    const before = cpuMs(server.pid);
    await sleep(IDLE_SECONDS * 1000);
    const idle = (cpuMs(server.pid) - before) / IDLE_SECONDS;
    const [now, own] = ['VmRSS', 'RssAnon'].map((field) => megabytes(server.pid, field).toFixed(0));
    const note = `${atStart.toFixed(0)} MB at its start; once idle ${now} MB, ${own} of them not shared with other processes`;
    report(`${FOOTPRINT}: RSS after ${5 * ROUNDS} calls`, { value: used, unit: 'MB', ...TARGETS.mcpServerMb, note });
    report(`${FOOTPRINT}: CPU when idle`, { value: idle, unit: 'ms/s', ...TARGETS.mcpServerIdleCpuMsPerSecond });
  } finally {
    await server.stop();
  }
}
