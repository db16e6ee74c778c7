import { onTestFinished } from 'vitest';
import { startMcpServer } from '../fakes/mcp-server.mjs';
import { rig } from './rig';

export const tool = (name, rest = {}) => ({
  name,
  inputSchema: { type: 'object' },
  annotations: { readOnlyHint: true },
  ...rest,
});

/** A rig with a remote server named `s`. `open` makes an agent that has it. */
export async function mcpRig(serverOptions, rigOptions = {}) {
  const [setup, server] = await Promise.all([rig(rigOptions), startMcpServer(serverOptions)]);
  onTestFinished(server.close);
  const config = JSON.stringify({ mcpServers: { s: { url: server.url } } });
  return {
    ...setup,
    server,
    config,
    open: (options = {}) => setup.agent({ mcpConfigs: [config], ...options }),
    notices: () => setup.events.flatMap(({ type, text }) => (type === 'notice' ? text : [])),
  };
}
