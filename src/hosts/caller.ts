// Which session calls an MCP tool, in a host that does not say.
import { findCheckout } from '../base/checkout';
import { logFault } from '../base/fault-log';
import { relativeTo } from '../base/paths';
import { livePresences } from '../chat/presence';
import type { Grove } from '../session/grove';
import { listOpenSessions } from '../session/live-sessions';

/** OpenCode's plugin adds this to the input of Grove's tools. */
export const SESSION_FIELD = 'grove_session';

interface CallerCandidate {
  session: string;
  root: string | null;
  seenAt: number;
  pid?: number | null;
  idle?: number;
}

/** Chat also knows each session's process and whether it is idle, but the memory tools must work with chat off. */
function listCandidates(grove: Grove, host: string): CallerCandidate[] {
  try {
    if (grove.settings().chat) return livePresences(grove.chat, Date.now()).filter((known) => known.host === host);
  } catch (error) {
    logFault(grove.env, 'mcp', error);
  }
  return listOpenSessions(grove.db, host).map(({ session, project, root, seen_at }) => ({
    session,
    root: project ? root : null,
    seenAt: seen_at,
  }));
}

/**
 * Without `givenSession`, prefers a session of the process that started this server, then one in this folder, then one
 * that is busy. An editor may start one server for all its windows, outside any repository. Only then may a session in
 * another folder be chosen, and its folder is used.
 */
export function hostCaller(grove: Grove, host: string, cwd: string, givenSession?: string) {
  if (givenSession) return { host, session: givenSession, cwd };
  const isHere = ({ root }: CallerCandidate) => root !== null && relativeTo(root, cwd) !== undefined;
  const isOwn = ({ pid }: CallerCandidate) => pid === process.ppid;
  const rank = (known: CallerCandidate) => (isOwn(known) ? 4 : 0) + (isHere(known) ? 2 : 0) + (known.idle ? 0 : 1);
  const isShared = !findCheckout(cwd, grove.env)?.git;
  const [best] = listCandidates(grove, host)
    .filter((known) => isShared || isHere(known))
    .sort((a, b) => rank(b) - rank(a) || b.seenAt - a.seenAt);
  return { host, session: best?.session, cwd: best?.root && !isHere(best) ? best.root : cwd };
}
