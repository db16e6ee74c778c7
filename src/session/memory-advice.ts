// What memory does about each event.
import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Advice, EventOf, SessionEvent } from '../base/events';
import { enqueue, wakeWorker } from '../base/job-queue';
import { relativeTo } from '../base/paths';
import { isOffLimits, type Place, projectPath } from '../base/place';
import { briefingNotice } from '../memory/briefing';
import { logBriefing, logCompaction, readBriefedContext } from '../memory/briefing-log';
import { hasOpenTurn, logStep, markTranscript, sessionFiles } from '../memory/capture/step-log';
import { fileNote } from '../memory/file-note';
import { readMark, saveMark } from '../memory/import/marks';
import { openVerifier } from '../memory/pins/verify';
import type { Grove } from './grove';
import { consult } from './memory/consult';
import { queueEmbedding } from './memory/queue-embedding';
import { type Adviser, type Scene, stepOf } from './scene';

/** How long a hook may look for code that has moved to another file. */
const RELOCATION_TIMEOUT_MS = 250;

const verifierFor = ({ env }: Grove, { root }: Place) => openVerifier(root, env, RELOCATION_TIMEOUT_MS);

/** A hook that only briefs never loads the turn builder. */
const endTurn = async (scene: Scene, place: Place, event: SessionEvent) =>
  (await import('./memory/end-turn')).endTurn(scene, place, event);

async function record(scene: Scene, place: Place, event: SessionEvent): Promise<void> {
  const { grove } = scene;
  const step = await stepOf(scene, place, event);
  if (step) grove.db.writeSoon(() => logStep(grove.db, event, step));
}

/** Changes with each day and each commit, so a session after which neither has come starts no worker. */
function catchUpMark(root: string, commits: number, at: number): string {
  const reflog = join(root, '.git/logs/HEAD');
  const head = existsSync(reflog) ? statSync(reflog).mtimeMs : existsSync(join(root, '.git')) && at;
  return [root, Math.floor(at / 86_400_000), head, commits].join(' ');
}

async function onStart({ grove, settings }: Scene, { project, root }: Place, { at }: SessionEvent): Promise<void> {
  const { db } = grove;
  const source = `start ${project}`;
  const mark = catchUpMark(root, settings['memory.commits'], at);
  if (readMark(db, source) !== mark) {
    db.write(() => {
      enqueue(db, 'catch-up', project, { root }, at);
      saveMark(db, source, mark);
    });
  }
  await queueEmbedding(grove, [project]);
  await wakeWorker(grove.db, grove.env, at);
}

async function brief(grove: Grove, place: Place, event: EventOf<'prompt'>): Promise<Advice | undefined> {
  const { db } = grove;
  const { tokensLeft, has } = readBriefedContext(db, event);
  const folder = relativeTo(place.root, event.cwd);
  const question = { text: event.text, files: sessionFiles(db, event), folder, budget: tokensLeft, has };
  const { briefing } = await consult(grove, place, question, verifierFor(grove, place));
  if (!briefing) return undefined;
  db.writeSoon(() =>
    logBriefing(
      db,
      event,
      briefing.text,
      briefing.entries.map(({ memory }) => memory),
    ),
  );
  return { context: briefing.text, notice: briefingNotice(briefing) };
}

async function onPrompt(scene: Scene, place: Place, event: EventOf<'prompt'>): Promise<Advice | undefined> {
  const { grove } = scene;
  const { transcript, at } = event;
  // The host was killed in the last turn, or ended it without a word.
  if (hasOpenTurn(grove.db, event, event.turn)) await endTurn(scene, place, event);
  const size = transcript && statSync(transcript, { throwIfNoEntry: false })?.size;
  const step = await stepOf(scene, place, event);
  // Both or neither: the mark may already be past the prompt's own row, and then the step is all that tells of it.
  grove.db.writeSoon(() => {
    if (transcript) markTranscript(grove.db, event, transcript, size || 0, at);
    if (step) logStep(grove.db, event, step);
  });
  return event.origin === 'human' ? brief(grove, place, event) : undefined;
}

async function noteFiles({ grove }: Scene, place: Place, event: EventOf<'beforeTool' | 'afterTool'>): Promise<Advice> {
  if (event.mute) return {};
  const notes: string[] = [];
  for (const file of [...(event.tool.reads ?? []), ...(event.tool.changes ?? [])]) {
    const path = !isOffLimits(place, resolve(event.cwd, file.path)) && projectPath(place.root, event.cwd, file.path);
    const note = path && (await fileNote(grove.db, event, place.project, path, () => verifierFor(grove, place)));
    if (note) notes.push(note);
  }
  return { context: notes.join('\n') };
}

export const adviseFromMemory: Adviser = async (scene, event) => {
  const { grove, settings, place } = scene;
  const endsTurn = !event.agent && (event.type === 'stop' || event.type === 'interrupt');
  if (settings.memory && scene.locked && endsTurn) (await import('./memory/end-turn')).endTurnLate(grove.env, event);
  if (!settings.memory || !place) return undefined;
  switch (event.type) {
    case 'prompt':
      return onPrompt(scene, place, event);
    case 'beforeTool':
      return noteFiles(scene, place, event);
    case 'afterTool':
      await record(scene, place, event);
      return noteFiles(scene, place, event);
    case 'start':
      await onStart(scene, place, event);
      break;
    case 'compact':
      grove.db.writeSoon(() => logCompaction(grove.db, event));
      break;
    case 'end':
      if (hasOpenTurn(grove.db, event)) await endTurn(scene, place, event);
      break;
    default:
      await (event.type === 'say' || event.agent ? record : endTurn)(scene, place, event);
      if (event.type === 'stop') await queueEmbedding(grove, [place.project]);
  }
  return undefined;
};
