import { writeLauncher } from '../../hosts/install/launcher';
import { passGate } from '../../hosts/proxy/gate';
import { GATE_VARIABLE } from '../../hosts/proxy/routes';
import { startMcp } from '../../mcp/start';
import { defineCommand } from '../command';

export const command = defineCommand({
  about: "Serves Grove's tools over MCP on stdin and stdout. Hosts start this themselves after `grov init`.",
  example: 'claude mcp add grove -- grov mcp',
  options: {
    host: { about: 'The host that starts the server, which tells whose session is calling', value: 'HOST' },
    plugin: { about: 'For the plugin: "active", or "idle" beside `grov init`, which serves no tools', value: 'STATE' },
  },
  async run({ env, cwd, flags: { host, plugin } }) {
    if (host !== undefined && !/^[a-z][a-z-]*$/.test(host)) throw new Error(`"${host}" is not the name of a host.`);
    if (plugin !== undefined && plugin !== 'active' && plugin !== 'idle')
      throw new Error(`--plugin takes active or idle, not "${plugin}".`);
    // If npx fetched this package for the plugin, its hooks can find it only through the launcher.
    if (plugin === 'active') writeLauncher(env, false);
    const routed = env[GATE_VARIABLE];
    if (routed && !(await passGate(env, routed))) return;
    await startMcp(env, cwd, { host, plugin });
  },
});
