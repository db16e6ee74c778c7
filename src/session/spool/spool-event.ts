// Puts what an event could not store in the spool, and sees to it that somebody replays it.
import { dirname } from 'node:path';
import { startInBackground } from '../../base/background';
import type { SessionEvent } from '../../base/events';
import { logFault } from '../../base/fault-log';
import { type Env, grovHome, programPath } from '../../base/paths';
import { openTasks } from '../../memory/capture/open-tasks';
import type { Step } from '../../memory/capture/step';
import type { EventContext } from '../context';
import { AMEND_GOAL, REMEMBER_ANSWER } from '../drift/goal';
import { LOG_STEP, type LoggedStep } from '../memory/capture';
import { addEntry, listSpool, readEntry, type SpoolEntry, type SpoolFile, sessionTag } from './files';
import { keepReplaying } from './replay';
import { isMidTurn } from './write';

export const MAX_ENTRIES = 10_000;
export const MAX_BYTES = 64 * 1024 * 1024;
/** By then the session's own worker, which has its keys, would have replayed it if it could. */
const ABANDONED_MS = 10_000;

const stepsIn = (entry?: SpoolEntry): Step[] =>
  entry?.writes.flatMap(({ name, data }) => (name === LOG_STEP.name && (data as LoggedStep).step) || []) ?? [];

function isOffRecord({ grove }: EventContext, { event }: SpoolEntry, earlier: readonly SpoolFile[]): boolean {
  // The spool is read first, so that a step that is replayed meanwhile is seen twice rather than never.
  const steps = earlier.flatMap((file) => stepsIn(readEntry(grove.env, file)));
  const tasks = openTasks(grove.isOpen ? grove.db : undefined, event, steps);
  return !!tasks.find(({ turns }) => turns.includes(event.turn ?? ''))?.offRecord;
}

/** The store drops what the agent says in a private or excluded task when the turn ends. The spool never takes it. */
function withoutOffRecordText(context: EventContext, entry: SpoolEntry, earlier: readonly SpoolFile[]): SpoolEntry {
  const { event, turnEnd } = entry;
  if (event.type !== 'say' && event.type !== 'stop') return entry;
  // Only the transcript may show that the turn entered an excluded folder, and it has the answer too.
  const isInDoubt = !!turnEnd?.transcriptBytes && turnEnd.settings.exclude.length > 0;
  if (!isInDoubt && !isOffRecord(context, entry, earlier)) return entry;
  const writes = entry.writes.filter(({ name }) => name !== LOG_STEP.name && name !== REMEMBER_ANSWER.name);
  return { ...entry, writes, turnEnd: turnEnd && { ...turnEnd, text: undefined } };
}

/** A dropped event may have been private or excluded, so its task is treated as if a private prompt had come. */
function gapEntry({ event, place }: SpoolEntry): SpoolEntry {
  const { at, turn = '' } = event;
  const step = { type: 'prompt', turn, at, text: '', origin: 'human', isPrivate: true, project: place?.project ?? '' };
  const writes = [
    { name: LOG_STEP.name, data: { step } },
    { name: AMEND_GOAL.name, data: { text: '', kind: 'unseen' } },
  ];
  return { event: { ...event, agent: undefined }, place, writes };
}

function save(context: EventContext, given: SpoolEntry, all: readonly SpoolFile[]): void {
  const { env } = context.grove;
  const tag = sessionTag(given.event);
  const earlier = all.filter((file) => file.tag === tag);
  const after = all.at(-1)?.order;
  if (all.length >= MAX_ENTRIES || all.reduce((sum, { bytes }) => sum + bytes, 0) >= MAX_BYTES) {
    if (earlier.at(-1)?.kind === 'gap' || all.length >= 2 * MAX_ENTRIES) return;
    addEntry(env, gapEntry(given), 'gap', after);
    throw new Error('The spool is full, so turns are being left out. See what `grov doctor` says of the store.');
  }
  const entry = withoutOffRecordText(context, given, earlier);
  const name = addEntry(env, entry, entry.turnEnd ? 'turn' : 'event', after);
  if (!entry.turnEnd) keepReplaying(context, tag, name);
}

/** Call it last for each event. */
export function spoolEvent(context: EventContext): void {
  const { spooled, place, grove } = context;
  if (spooled?.turnEnd || spooled?.writes.length)
    save(context, { ...spooled, place: place && { ...place, checkouts: undefined } }, listSpool(grove.env));
}

const startReplay = (env: Env, args: string[]): Promise<void> =>
  startInBackground(
    'worker',
    ['spool', ...args],
    { ...env, GROV_HOME: grovHome(env) },
    dirname(programPath('worker')),
    {
      onError: (error) => logFault(env, 'spool', error),
    },
  );

/** After one of these, the session's next event may be hours away. */
const LAST_EVENTS = ['stop', 'interrupt', 'end'];

/** Starts a worker if the session has a turn to capture or falls idle, or if other sessions have left events behind. */
export async function wakeReplay({ grove: { env }, spooled }: EventContext, event: SessionEvent): Promise<void> {
  const files = isMidTurn(event) ? [] : listSpool(env);
  if (files.length === 0) return;
  const tag = sessionTag(event);
  const isAbandoned = ({ order }: SpoolFile) => event.type === 'start' || Math.abs(event.at - order) > ABANDONED_MS;
  if (!spooled && files.some(isAbandoned)) await startReplay(env, [tag, 'all']);
  else if (files.some((file) => file.tag === tag && (file.kind === 'turn' || LAST_EVENTS.includes(event.type))))
    await startReplay(env, [tag]);
}
