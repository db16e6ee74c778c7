import { logFault } from '../../base/fault-log';
import { oneLine } from '../../base/text';
import { filesBeingEdited } from '../../chat/collisions';
import { shortAge } from '../../chat/format';
import { livePresences, type Presence } from '../../chat/presence';
import type { Grove } from '../grove';
import { findSession } from '../live-sessions';
import { isExcluded } from '../places';

export interface LiveAgent {
  name: string;
  host: string;
  project: string | null;
  root: string | null;
  branch: string | null;
  status: 'busy' | 'idle';
  task: string | null;
  files: string[];
  seen_at: number;
}

const MAX_FILES = 8;

/** Tasks come from the memory store. If that cannot be read, agents are listed without them. */
function readTasks(grove: Grove, presences: Presence[]): (string | null | undefined)[] {
  try {
    return presences.map((presence) => findSession(grove.db, presence)?.goal);
  } catch (error) {
    logFault(grove.env, 'who', error);
    return [];
  }
}

export function liveAgents(grove: Grove, now: number): LiveAgent[] {
  const settings = grove.settings();
  const presences = livePresences(grove.chat, now).filter(
    ({ root }) => !root || !isExcluded(root, grove.env, settings),
  );
  const tasks = readTasks(grove, presences);
  return presences.map((presence, at) => ({
    name: presence.name,
    host: presence.host,
    project: presence.channel?.slice(1) ?? null,
    root: presence.root,
    branch: presence.branch,
    status: presence.idle ? 'idle' : 'busy',
    task: tasks[at] ?? null,
    files: filesBeingEdited(grove.chat, presence, now),
    seen_at: presence.seenAt,
  }));
}

/** Such as `@codex-calm-birch codex #shop main busy 5s task: "Raise the tax" editing: src/cart.js`. */
export function agentLine(agent: LiveAgent, reader: string, now: number): string {
  const { name, host, project, branch, status, task, files } = agent;
  const more = files.length > MAX_FILES ? ` +${files.length - MAX_FILES}` : '';
  const cells = [
    `@${name} ${host} ${project ? `#${project}` : '-'} ${branch ?? '-'} ${status} ${shortAge(agent.seen_at, now)}`,
    name === reader && '(you)',
    task && `task: ${JSON.stringify(task)}`,
    files.length > 0 && `editing: ${files.slice(0, MAX_FILES).join(' ')}${more}`,
  ];
  return oneLine(cells.filter(Boolean).join(' '));
}
