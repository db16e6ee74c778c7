import type { Command } from '../command';

interface CommandEntry {
  name: string;
  about: string;
  load(): Promise<{ command: Command }>;
}

/** Under their headings in the help. */
export const COMMAND_GROUPS: Readonly<Record<string, readonly CommandEntry[]>> = {
  'Set up': [
    { name: 'init', about: 'Wire Grove into your agent hosts', load: () => import('./init') },
    { name: 'doctor', about: 'Check the stores and the wiring', load: () => import('./doctor') },
    { name: 'config', about: 'Read and set settings', load: () => import('./config') },
    {
      name: 'pause',
      about: 'Stop Grove in every session',
      load: async () => ({ command: (await import('./pause')).pause }),
    },
    { name: 'resume', about: 'End a pause', load: async () => ({ command: (await import('./pause')).resume }) },
    { name: 'exclude', about: 'Keep Grove out of a project or a folder', load: () => import('./exclude') },
    { name: 'disable', about: 'Remove the wiring, and keep the data', load: () => import('./disable') },
    { name: 'uninstall', about: 'Remove the wiring, and the data too', load: () => import('./uninstall') },
  ],
  Memory: [
    { name: 'status', about: "List this project's memories", load: () => import('./status') },
    { name: 'show', about: 'Show one memory in full', load: () => import('./show') },
    { name: 'recall', about: 'Show what a session with this prompt would be told', load: () => import('./recall') },
    { name: 'why', about: 'Show what the last session was told', load: () => import('./why') },
    { name: 'remember', about: 'Record a fact, decision or constraint', load: () => import('./remember') },
    { name: 'forget', about: 'Erase a memory for good', load: () => import('./forget') },
    { name: 'import', about: 'Learn from transcripts, exports or git', load: () => import('./import') },
    { name: 'export', about: 'Print memories as JSON Lines', load: () => import('./export') },
    {
      name: 'extract',
      about: 'Have a model rewrite imported memories, after an estimate',
      load: () => import('./extract'),
    },
    { name: 'project', about: 'Show projects, link a fork, or split them', load: () => import('./project') },
    {
      name: 'dashboard',
      about: 'See memories, sessions, chat and spend in a browser',
      load: () => import('./dashboard'),
    },
  ],
  'Drift and cost': [
    { name: 'drift', about: 'Show how sessions stand with their goals, or end a halt', load: () => import('./drift') },
    { name: 'drift-test', about: 'Try the drift checker on an action', load: () => import('./drift-test') },
    {
      name: 'proxy',
      about: 'Relay model APIs: metering, a warm cache, memory without hooks',
      load: () => import('./proxy'),
    },
    { name: 'proxy-status', about: 'Show the proxy and the active sessions', load: () => import('./proxy-status') },
    { name: 'stats', about: 'Show tokens, cost and cache use by day and project', load: () => import('./stats') },
  ],
  Team: [
    {
      name: 'login',
      about: 'Sign in to a team server',
      load: async () => ({ command: (await import('./login')).login }),
    },
    { name: 'logout', about: 'Sign out of it', load: async () => ({ command: (await import('./login')).logout }) },
    { name: 'sync', about: 'Share a project with a team, or sync now', load: () => import('./sync') },
    { name: 'private', about: 'Keep a memory or a session from the team', load: () => import('./private') },
    { name: 'team', about: "Manage a team's members, invitations and reviews", load: () => import('./team') },
    { name: 'server', about: 'Run the team server, or invite someone to it', load: () => import('./server') },
  ],
  Upkeep: [
    { name: 'reindex', about: 'Rebuild the search index', load: () => import('./reindex') },
    { name: 'repair', about: 'Save what a damaged store still holds', load: () => import('./repair') },
    { name: 'gc', about: 'Delete expired records and shrink the store', load: () => import('./gc') },
    { name: 'mcp', about: 'Serve the tools over MCP', load: () => import('./mcp') },
    { name: 'skill', about: '`skill install` is another name for init', load: () => import('./skill') },
  ],
};

export const COMMANDS = new Map(
  Object.values(COMMAND_GROUPS).flatMap((group) => group.map((entry) => [entry.name, entry])),
);
