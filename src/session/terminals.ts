// Claude Code lets two terminals go on from the same point of one session, and its transcript then looks just as after
// a rewind. A rewind deletes memories, so none is believed in a session that two processes have had open at once.
import type { Database } from '../base/database';
import type { SessionEvent, SessionKey } from '../base/events';
import { isRunning, pidSpace } from '../base/host-process';
import { deleteMark, readMark, saveMark } from '../memory/import/marks';

/** The process that has opened a session. */
export interface Terminal {
  pid: number | null;
  pidSpace: string | null;
  isResumed: boolean;
}

const SEVERAL = 'several';

const markSource = ({ host, session }: SessionKey) => `terminal ${host} ${session}`;

/** Null if the event closes the session. The other hosts say outright when the user rewinds. */
export function terminalOf(event: SessionEvent): Terminal | null | undefined {
  if (event.host !== 'claude' || event.agent) return undefined;
  if (event.type === 'end') return null;
  if (event.type !== 'start') return undefined;
  return { pid: event.pid ?? null, pidSpace: pidSpace(), isResumed: event.source === 'resume' };
}

function isBeside(earlier: Terminal, later: Terminal): boolean {
  const isSame = !!later.pid && later.pid === earlier.pid && later.pidSpace === earlier.pidSpace;
  return later.isResumed && !isSame && isRunning(earlier) !== false;
}

export function noteTerminal(db: Database, session: SessionKey, terminal: Terminal | null): void {
  const source = markSource(session);
  const earlier = readMark(db, source);
  if (earlier === SEVERAL) return;
  if (!terminal) deleteMark(db, source);
  else saveMark(db, source, earlier && isBeside(JSON.parse(earlier), terminal) ? SEVERAL : JSON.stringify(terminal));
}

/** For an event from a transcript. */
export const isDoubtfulRewind = (db: Database, event: SessionEvent): boolean =>
  event.type === 'rewind' && readMark(db, markSource(event)) === SEVERAL;
