// Compares each tool call with the session's goal. No model is waited for: its verdict is delivered at a later call.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { locateFile } from '../../base/checkout-finder';
import type { EventOf } from '../../base/events';
import { type Place, projectPath } from '../../base/place';
import { clip } from '../../base/text';
import { type Action, changeAction, changesFile, commandAction, pathsChanged } from '../../drift/action';
import { changeWatch, readGoal, readWatch } from '../../drift/drift-store';
import { findRepeats } from '../../drift/rules';
import { observe } from '../../drift/watch';
import { markStrays, unmarkStray } from '../../memory/strays';
import { type ProjectContext, storableStep } from '../context';
import { queueCheck } from '../model-jobs';
import { type SpoolableWrite, writeOrSpool } from '../spool/write';
import { isEnforced } from './corrections';
import { amendGoalWithPrompt, CHANGE_GOAL, isUnseenTurn } from './goal';

const ASKS_USER = /^(?:AskUserQuestion|request_user_input|ask_user)$/;
const BOOKKEEPING =
  /^(?:Todo|Task(?:Create|Update|List|Get)|ToolSearch|update_plan|mcp__\w*grove__|(?:mcp_)?grove[_-]|todo|write_todos|memory_)/;
const MAX_ACTIONS_A_CALL = 20;
const TRANSCRIPT_TAIL_BYTES = 512 * 1024;

/** A file has one name in all worktrees of the session's repository, so that a goal and its bans hold in each. */
function subjectPath(place: Place, cwd: string, path: string): string {
  const file = locateFile(place, cwd, path);
  const clone = file?.checkout.git?.commonDir;
  if (clone && clone === place.checkouts?.around(place.root)?.git?.commonDir) return file.path;
  return projectPath(place.root, cwd, path) ?? resolve(cwd, path);
}

async function toActions(context: ProjectContext, event: EventOf<'afterTool'>): Promise<Action[]> {
  const { name, reads = [], changes = [], failed } = event.tool;
  const step = await storableStep(context, event);
  if (step?.type !== 'tool' || BOOKKEEPING.test(name)) return [];
  if (step.excluded) {
    writeOrSpool(context, event, CHANGE_GOAL, 'excluded');
    return [];
  }
  const subject = (path: string) => clip(subjectPath(context.place, event.cwd, path), 500);
  if (changes.length > 0) return failed ? [] : changes.map((change) => changeAction(subject(change.path), change));
  if (step.command) return [commandAction(step.command, event.tool, event.cwd, subject)];
  if (reads.length > 0) return reads.map(({ path }) => ({ kind: 'read', subject: subject(path) }));
  return [{ kind: 'other', subject: clip(name, 100) }];
}

/** Codex's hooks do not say whether a command failed. Its transcript does, and is read when one runs a third time. */
async function countFailuresInTranscript(
  context: ProjectContext,
  event: EventOf<'afterTool'>,
  action?: Action,
): Promise<number> {
  const { host, session, cwd, transcript, tool } = event;
  if (action?.kind !== 'run' || action.failed !== undefined || !transcript || !context.transcripts) return 0;
  const repeats = findRepeats(action, readWatch(context.grove.db, event).actions).length;
  if (repeats < 2 || repeats > 3) return 0;
  const size = statSync(transcript, { throwIfNoEntry: false })?.size;
  if (!size) return 0;
  const cursor = { offset: Math.max(0, size - TRANSCRIPT_TAIL_BYTES), torn: 0 };
  let failures = 0;
  for await (const past of (await context.transcripts())(transcript, cursor, { host, session, cwd })) {
    if (past.type === 'afterTool' && past.tool.command === tool.command) failures = past.tool.failed ? failures + 1 : 0;
  }
  return failures;
}

export const WATCH_ACTIONS: SpoolableWrite<{ project: string; actions: Action[]; hasKeptFailing: boolean }> = {
  name: 'actions',
  apply(context, event, { project, actions, hasKeptFailing }) {
    const { grove, settings } = context;
    const { db } = grove;
    const { at, host } = event;
    const [first] = actions;
    let goal = readGoal(db, event);
    if (isUnseenTurn(goal, event)) goal = amendGoalWithPrompt(context, event, { text: '', kind: 'unseen', at });
    const { isDue, strays, level } = changeWatch(db, event, at, (watch) => {
      if (first && hasKeptFailing) for (const run of [first, ...findRepeats(first, watch.actions)]) run.failed = true;
      return { ...observe(watch, goal, actions), level: watch.level };
    });
    for (const { subject } of actions.filter(changesFile)) unmarkStray(db, event, subject, goal.epoch);
    markStrays(db, event, goal.turns.at(-1) ?? '', strays.flatMap(pathsChanged), at);
    if (!isDue || goal.sight === 'none' || (level === 'halt' && isEnforced(settings, host))) return;
    queueCheck(context, { ...event, project }, at);
  },
};

export async function watchToolCall(context: ProjectContext, event: EventOf<'afterTool'>): Promise<void> {
  if (ASKS_USER.test(event.tool.name)) return writeOrSpool(context, event, CHANGE_GOAL, 'dialog');
  const actions = (await toActions(context, event)).slice(0, MAX_ACTIONS_A_CALL);
  if (actions.length === 0) return;
  const hasKeptFailing = (await countFailuresInTranscript(context, event, actions[0])) >= 3;
  writeOrSpool(context, event, WATCH_ACTIONS, { project: context.place.project, actions, hasKeptFailing });
}
