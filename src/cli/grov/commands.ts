import type { Command } from '../command';

type CommandEntry = readonly [name: string, about: string, load: () => Promise<{ command: Command }>];

/** Under their headings in the help. */
export const COMMAND_GROUPS: Readonly<Record<string, readonly CommandEntry[]>> = {
  'Set up': [
    ['init', 'Wire Grove into your agent hosts', () => import('./init')],
    ['doctor', 'Check the stores and the wiring', () => import('./doctor')],
    ['config', 'Read and set settings', () => import('./config')],
    ['pause', 'Stop Grove in every session', async () => ({ command: (await import('./pause')).pause })],
    ['resume', 'End a pause', async () => ({ command: (await import('./pause')).resume })],
    ['exclude', 'Keep Grove out of a project or a folder', () => import('./exclude')],
    ['disable', 'Remove the wiring, and keep the data', () => import('./disable')],
    ['uninstall', 'Remove the wiring, and the data too', () => import('./uninstall')],
  ],
  Memory: [
    ['status', "List this project's memories", () => import('./status')],
    ['show', 'Show one memory in full', () => import('./show')],
    ['recall', 'Show what a session with this prompt would be told', () => import('./recall')],
    ['why', 'Show what the last session was told', () => import('./why')],
    ['remember', 'Record a fact, decision or constraint', () => import('./remember')],
    ['forget', 'Erase a memory for good', () => import('./forget')],
    ['import', 'Learn from transcripts, exports or git', () => import('./import')],
    ['export', 'Print memories as JSON Lines', () => import('./export')],
    ['extract', 'Have a model rewrite imported memories, after an estimate', () => import('./extract')],
    ['project', 'Show projects, or link a fork', () => import('./project')],
    ['dashboard', 'See memories, sessions, chat and spend in a browser', () => import('./dashboard')],
  ],
  'Drift and cost': [
    ['drift', 'Show how sessions stand with their goals, or end a halt', () => import('./drift')],
    ['drift-test', 'Try the drift checker on an action', () => import('./drift-test')],
    ['proxy', 'Relay model APIs: metering, a warm cache, memory without hooks', () => import('./proxy')],
    ['proxy-status', 'Show the proxy and the active sessions', () => import('./proxy-status')],
    ['stats', 'Show tokens, cost and cache use by day and project', () => import('./stats')],
  ],
  Team: [
    ['login', 'Sign in to a team server', async () => ({ command: (await import('./login')).login })],
    ['logout', 'Sign out of it', async () => ({ command: (await import('./login')).logout })],
    ['sync', 'Share a project with a team, or sync now', () => import('./sync')],
    ['private', 'Keep a memory or a session from the team', () => import('./private')],
    ['team', "Manage a team's members, invitations and reviews", () => import('./team')],
    ['server', 'Run the team server, or invite someone to it', () => import('./server')],
  ],
  Upkeep: [
    ['reindex', 'Rebuild the search index', () => import('./reindex')],
    ['gc', 'Delete expired records and shrink the store', () => import('./gc')],
    ['mcp', 'Serve the tools over MCP', () => import('./mcp')],
    ['skill', '`skill install` is another name for init', () => import('./skill')],
  ],
};

export const COMMANDS = new Map(
  Object.values(COMMAND_GROUPS).flatMap((group) => group.map(([name, ...rest]) => [name, rest])),
);
