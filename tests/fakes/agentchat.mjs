// A stand-in for AgentChat's MCP server. Run as `agentchat.mjs FOLDER`: each call is added to FOLDER/calls, and a
// listen blocks until FOLDER/inbox.json appears, which holds its messages, or "exit" to end this process.
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { eventually } from '../support/sandbox.mjs';

const calls = join(process.argv[2], 'calls');
const inbox = join(process.argv[2], 'inbox.json');
const text = (value, isError) => ({ content: [{ type: 'text', text: JSON.stringify(value) }], isError });
let isConnected = false;

const TOOLS = {
  agentchat_connect() {
    isConnected = true;
    return text({ success: true });
  },
  agentchat_send: () => text({ success: true }),
  async agentchat_listen() {
    if (!isConnected) return text('Not connected', true);
    const messages = JSON.parse(await eventually(() => existsSync(inbox) && readFileSync(inbox, 'utf8'), 3_600_000));
    rmSync(inbox);
    return messages === 'exit' ? process.exit(1) : text({ messages });
  },
};

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'agentchat', version: '1' },
  }),
  'tools/list': () => ({ tools: Object.keys(TOOLS).map((name) => ({ name, inputSchema: { type: 'object' } })) }),
  'tools/call'({ name, arguments: input }) {
    appendFileSync(calls, `${JSON.stringify({ tool: name, ...input })}\n`);
    return TOOLS[name]();
  },
};

createInterface({ input: process.stdin })
  .on('line', async (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: await METHODS[method](params) }));
  })
  .on('close', () => process.exit());
