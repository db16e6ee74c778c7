import { once } from 'node:events';
import { serve } from '@hono/node-server';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { imagesIn } from '../../fakes/tool-rules.mjs';
import { rig } from '../../runtime/rig';
import { installClient } from '../../support/clients.mjs';
import { call, EVERYTHING_SERVER, toolResults } from '../../support/gro.mjs';

test("the protocol's test server works with every provider, and its late tools cost no cache miss", async () => {
  const { agent, script, last, turns, events } = await rig();
  const all = { command: process.execPath, args: [installClient('everything', EVERYTHING_SERVER), 'stdio'] };
  const gro = await agent({ mcpConfigs: [JSON.stringify({ mcpServers: { all } })] });
  script(
    call('mcp__all__get-structured-content', { location: 'Chicago' }),
    call('mcp__all__get-resource-reference', { resourceType: 'Blob', resourceId: 2 }),
    call('mcp__all__get-tiny-image'),
  );
  await gro.prompt('Go');
  const [weather, resource] = toolResults(last());
  expect([JSON.parse(weather).humidity, resource]).toEqual([82, expect.stringContaining('This is a base64 blob')]);
  expect(last().body.system[0].text).toContain('<mcp-server name="all">\n# Everything Server');
  expect(turns().map(({ usage }) => usage.cacheRead > 0)).toEqual([false, true, true, true]);
  expect(events).toContainEqual({ type: 'notice', text: expect.stringMatching(/research-query.*only as an MCP task/) });
  for (const model of ['claude-opus-5-5', 'gpt-6.1-sol', 'gemini-3.8-flash', 'grok-4.7']) {
    await gro.setModel({ model });
    await gro.prompt('Again');
    expect(imagesIn(last().body), model).toHaveLength(1);
  }
});

test('a server of the 2026 revision announces a new tool on its stream, and gro still exits', async () => {
  const names = ['unlock'];
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'web', version: '1' });
    for (const name of names)
      server.registerTool(name, { annotations: { readOnlyHint: true } }, () => {
        if (name === 'unlock') {
          names.push('second');
          handler.notify.toolsChanged();
        }
        return { content: [{ type: 'text', text: name }] };
      });
    return server;
  });
  const server = serve({
    fetch: (request) => handler.fetch(request),
    hostname: '127.0.0.1',
    port: 0,
    overrideGlobalObjects: false,
  });
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const { gro, script, last } = await rig();
  const web = { url: `http://127.0.0.1:${server.address().port}/mcp` };
  // The stream is another connection than the call's, so the announcement may arrive a step after the result.
  const later = (answer) => ({ ...answer, delayMs: 300 });
  script(later(call('mcp__web__unlock')), later(call('read', { path: 'a.txt' })), call('mcp__web__second'));
  expect(await gro(['--mcp-config', JSON.stringify({ mcpServers: { web } }), 'go'])).toMatchObject({
    status: 0,
    stderr: '',
  });
  expect(toolResults(last()).at(-1)).toBe('second');
});
