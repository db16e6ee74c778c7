import { spawn } from 'node:child_process';
import { finished } from '../../tests/support/sandbox.mjs';
import { http } from './route.mjs';
import { DASHBOARD_ROWS } from './rows/dashboard.mjs';
import { GRO_COMMAND_ROWS, GRO_TOOL_ROWS } from './rows/gro.mjs';
import { GROV_ROWS, GROV_UPKEEP_ROWS } from './rows/grov.mjs';
import { GROV_TEAM_ROWS } from './rows/grov-team.mjs';
import { GRPVN_ROWS, GRPVN_UPKEEP_ROWS } from './rows/grpvn.mjs';
import { COMMAND_HOOK_ROWS, RESIDENT_HOOK_ROWS } from './rows/hooks.mjs';
import { LIBRARY_ROWS } from './rows/library.mjs';
import { PROXY_ROWS } from './rows/proxy.mjs';
import { TEAM_ROWS } from './rows/team-server.mjs';
import { TOOL_ROWS } from './rows/tools.mjs';

const NODE = {
  floor: 'node -e 0',
  runs: 3,
  run: ({ box }) => finished(spawn(process.execPath, ['-e', '0'], { env: box.env })),
};
const PING = { floor: 'a ping', runs: 15, run: async (world) => (await world.mcp()).request('ping') };
const ROUTE = { floor: 'a bare route', runs: 15, run: async (world) => http((await world.bare()).url) };
const QUERY = { floor: 'SELECT 1', runs: 15, run: ({ grove }) => grove.db.value('SELECT 1') };

/** In the order of a run. Those that rewrite a store or share the project come last. */
export const KINDS = [
  { title: 'MCP tools', ...PING, rows: TOOL_ROWS },
  { title: 'Hooks that a running process answers', ...PING, rows: RESIDENT_HOOK_ROWS },
  { title: 'The library', ...QUERY, rows: LIBRARY_ROWS },
  { title: "gro's tools, each in a turn of its own", ...ROUTE, runs: 5, rows: GRO_TOOL_ROWS },
  { title: "The dashboard's routes", ...ROUTE, rows: DASHBOARD_ROWS },
  { title: "The team server's routes", ...ROUTE, rows: TEAM_ROWS },
  { title: "The proxy's routes", ...ROUTE, rows: PROXY_ROWS },
  { title: 'Hooks that are commands', ...NODE, rows: COMMAND_HOOK_ROWS },
  {
    title: 'Commands',
    ...NODE,
    rows: [GRPVN_ROWS, GRO_COMMAND_ROWS, GROV_ROWS, GRPVN_UPKEEP_ROWS, GROV_UPKEEP_ROWS, GROV_TEAM_ROWS].flat(),
  },
];

/** What has no row, and why. */
export const UNTIMED = {
  'gro --set-key': "it writes to the system's keychain, which a sandbox cannot replace",
  'gro --mcp-login': 'it waits for a person in a browser',
  'gro --mcp-logout': 'it needs a sign-in, and then waits for the authorisation server',
  'library VERSION': 'it is a constant',
};
