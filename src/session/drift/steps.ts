// What drift correction does at a tool call. No model is waited for here: its verdict is picked up at a later step.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Advice, EventOf, SessionEvent } from '../../base/events';
import { type Place, projectPath } from '../../base/place';
import type { Settings } from '../../base/settings';
import { clip } from '../../base/text';
import { type Action, actionOfChange, changesFile, pathsChanged } from '../../drift/action';
import { DENIAL, framed, haltNotice } from '../../drift/correction';
import { changeWatch, readDriftStatus, readGoal, readWatch, takeNotice } from '../../drift/drift-store';
import { type Goal, offRecord, partlySeen } from '../../drift/goal';
import { findRepeats } from '../../drift/rules';
import { observe, takeCorrection } from '../../drift/watch';
import { markStrays, pardonStray } from '../../memory/strays';
import { queueCheck } from '../model-jobs';
import { type Scene, stepOf } from '../scene';
import { changeGoal, hearUser } from './goal';

type ToolEvent = EventOf<'beforeTool' | 'afterTool'>;

const ASKS_USER = /^(?:AskUserQuestion|request_user_input|ask_user)$/;
const BOOKKEEPING =
  /^(?:Todo|Task(?:Create|Update|List|Get)|ToolSearch|update_plan|mcp__\w*grove__|(?:mcp_)?grove[_-]|todo|write_todos|memory_)/;
const MAX_ACTIONS_A_CALL = 20;
const TRANSCRIPT_TAIL_BYTES = 512 * 1024;

/** The proxy hears of a tool call only once it has run. */
export const isEnforced = (settings: Settings, host: string): boolean =>
  settings['drift.enforce'] && settings['drift.maxLevel'] === 'halt' && host !== 'proxy';

/** Whether the main loop is in a turn whose prompt Grove missed, as during a pause. */
const isUnannounced = ({ turns }: Goal, { agent, turn }: SessionEvent): boolean =>
  !agent && !!turn && !turns.includes(turn);

async function actionsOf(scene: Scene, place: Place, event: EventOf<'afterTool'>): Promise<Action[]> {
  const { name, reads = [], changes = [], failed } = event.tool;
  const step = await stepOf(scene, place, event);
  if (step?.type !== 'tool' || BOOKKEEPING.test(name)) return [];
  if (step.excluded) {
    changeGoal(scene, event, offRecord);
    return [];
  }
  const pathOf = (path: string) => clip(projectPath(place.root, event.cwd, path) ?? resolve(event.cwd, path), 500);
  if (changes.length > 0) return failed ? [] : changes.map((change) => actionOfChange(pathOf(change.path), change));
  if (step.command) return [{ kind: 'run', subject: step.command, failed }];
  if (reads.length > 0) return reads.map(({ path }) => ({ kind: 'read', subject: pathOf(path) }));
  return [{ kind: 'other', subject: clip(name, 100) }];
}

/** Codex's hooks do not say whether a command failed. Its transcript does, and is asked when one runs a third time. */
async function failuresOnRecord(scene: Scene, event: EventOf<'afterTool'>, action?: Action): Promise<number> {
  const { host, session, cwd, transcript, tool } = event;
  if (action?.kind !== 'run' || action.failed !== undefined || !transcript || !scene.transcripts) return 0;
  const repeats = findRepeats(action, readWatch(scene.grove.db, event).actions).length;
  if (repeats < 2 || repeats > 3) return 0;
  const size = statSync(transcript, { throwIfNoEntry: false })?.size;
  if (!size) return 0;
  const cursor = { offset: Math.max(0, size - TRANSCRIPT_TAIL_BYTES), torn: 0 };
  let failures = 0;
  for await (const past of (await scene.transcripts())(transcript, cursor, { host, session, cwd })) {
    if (past.type === 'afterTool' && past.tool.command === tool.command) failures = past.tool.failed ? failures + 1 : 0;
  }
  return failures;
}

async function onStep(scene: Scene, place: Place, event: EventOf<'afterTool'>): Promise<void> {
  const { grove, settings } = scene;
  const { db } = grove;
  const { at, host } = event;
  if (ASKS_USER.test(event.tool.name)) return changeGoal(scene, event, partlySeen);
  const actions = (await actionsOf(scene, place, event)).slice(0, MAX_ACTIONS_A_CALL);
  const [first] = actions;
  if (!first) return;
  const hasKeptFailing = (await failuresOnRecord(scene, event, first)) >= 3;
  db.writeSoon(() => {
    let goal = readGoal(db, event);
    if (isUnannounced(goal, event)) goal = hearUser(scene, event, { text: '', kind: 'unseen', at });
    const { isDue, strays, level } = changeWatch(db, event, at, (watch) => {
      if (hasKeptFailing) for (const run of [first, ...findRepeats(first, watch.actions)]) run.failed = true;
      return { ...observe(watch, goal, actions), level: watch.level };
    });
    for (const { subject } of actions.filter(changesFile)) pardonStray(db, event, subject, goal.epoch);
    markStrays(db, event, goal.turns.at(-1) ?? '', strays.flatMap(pathsChanged), at);
    if (!isDue || goal.sight === 'none' || (level === 'halt' && isEnforced(settings, host))) return;
    queueCheck(scene, { ...event, project: place.project }, at);
  });
}

function answer({ grove: { db }, settings }: Scene, event: ToolEvent): Advice | undefined {
  const { level, hasPending } = readDriftStatus(db, event) ?? {};
  const isBefore = event.type === 'beforeTool';
  const enforced = isEnforced(settings, event.host);
  const isDenied = level === 'halt' && enforced && isBefore && !!(event.tool.command || event.tool.changes?.length);
  if (((!hasPending || event.mute) && !isDenied) || isUnannounced(readGoal(db, event), event)) return undefined;
  const correction = hasPending
    ? changeWatch(db, event, event.at, (watch) => takeCorrection(watch, Number(isBefore)))
    : undefined;
  if (correction?.level === 'halt') {
    const notice = haltNotice(!!event.agent, enforced);
    changeWatch(db, { ...event, agent: undefined }, event.at, (main) => Object.assign(main, { notice }));
  }
  const deny = isDenied ? DENIAL : undefined;
  const notice = takeNotice(db, event, event.at);
  if (!correction) return { deny, notice };
  // Not every host shows the context that comes with a denial.
  return deny ? { deny: `${deny} ${framed(correction)}`, notice } : { context: framed(correction), notice };
}

export async function onTool(scene: Scene, place: Place, event: ToolEvent): Promise<Advice | undefined> {
  if (event.type === 'afterTool') await onStep(scene, place, event);
  return answer(scene, event);
}
