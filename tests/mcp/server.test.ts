// What is visible of the MCP server on the wire, and what it leaves on disk.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { FALLBACK_SERVER } from '../../src/hosts/install/launcher-scripts';
import { connectMcp } from '../support/mcp-client.mjs';
import { finished } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const line = (id, method, params) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;

test('a tool that does not exist is a protocol error, and bad input is a result for the model', async () => {
  const { client, close } = await connectMcp(sandbox().repo());
  onTestFinished(close);
  await expect(client.callTool({ name: 'memory_serch', arguments: {} })).rejects.toMatchObject({ code: -32602 });
  expect(await client.callTool({ name: 'memory_search', arguments: {} })).toMatchObject({ isError: true });
});

test('the stand-in for an uninstalled Grove answers a hook whose text has Unicode line separators', async () => {
  const box = sandbox();
  const child = spawn(process.execPath, [box.write('stand-in.cjs', FALLBACK_SERVER)], { env: box.env });
  const call = line(2, 'tools/call', { name: 'hook', arguments: { tool_response: 'one\u2028two\u2029' } });
  child.stdin.write(line(1, 'ping') + call.slice(0, 30));
  await once(child.stdout, 'readable');
  const { stdout, status } = await finished(child, call.slice(30));
  expect([
    status,
    stdout
      .trim()
      .split('\n')
      .map((text) => JSON.parse(text).id),
  ]).toEqual([0, [1, 2]]);
});
