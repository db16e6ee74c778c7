import type { Command } from '../command';
import { channels, log, mark, status } from './browsing';
import { defaultChannel, follow, id, init, remote } from './profile';
import { check, peek, read, wait } from './reading';
import { ask, send } from './sending';

interface Verb {
  names: string[];
  /** A verb without one is left out of the help. */
  about?: string;
  load(): Promise<{ command: Command }>;
}

/** For the verbs that are small enough to be in the program's own bundle, which saves loading a second. */
const bundled = (command: Command) => async () => ({ command });

const upkeep = (verb: 'gc' | 'index') => async () => ({ command: (await import('./upkeep'))[verb] });

export const VERBS: Verb[] = [
  { names: ['check', 'c'], about: 'Count unread messages', load: bundled(check) },
  { names: ['read', 'r'], about: 'Read them', load: bundled(read) },
  { names: ['peek', 'p'], about: 'Read them, and leave them unread', load: bundled(peek) },
  { names: ['send', 's'], about: 'Send a message or a reply', load: bundled(send) },
  { names: ['ask', 'q'], about: 'Ask a question, and with --wait get the answer', load: bundled(ask) },
  { names: ['grep', 'g'], about: 'Search', load: () => import('./grep') },
  { names: ['log', 'l'], about: 'Show a channel or a thread', load: bundled(log) },
  { names: ['mark', 'm'], about: 'Bookmark a message', load: bundled(mark) },
  { names: ['wait', 'w'], about: 'Wait for a message', load: bundled(wait) },
  { names: ['id', 'i'], about: 'Show who you are', load: bundled(id) },
  { names: ['who'], about: 'List the live agents, their tasks and files', load: () => import('./who') },
  { names: ['status'], about: 'Show whether a message is stored, read or answered', load: bundled(status) },
  { names: ['init', 'in'], about: 'Choose a name', load: bundled(init) },
  { names: ['follow', 'f'], about: 'Follow or leave channels', load: bundled(follow) },
  { names: ['default', 'def'], about: 'Set the default channel', load: bundled(defaultChannel) },
  { names: ['remote'], about: "Let teammates' agents wake you", load: bundled(remote) },
  { names: ['channels', 'ch'], about: 'List the channels', load: bundled(channels) },
  { names: ['gc'], about: 'Delete old messages', load: upkeep('gc') },
  { names: ['serve'], about: 'Serve the tools over MCP', load: () => import('./serve') },
  { names: ['hook'], about: "Answer a host's hook", load: () => import('./hook') },
  { names: ['skill'], about: '`skill install` wires your agent hosts', load: () => import('../grov/skill') },
  { names: ['doctor'], about: 'Check the stores and the wiring', load: () => import('../grov/doctor') },
  { names: ['index'], load: upkeep('index') },
];
