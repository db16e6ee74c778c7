// What memory tells a session: a briefing at a prompt, and a note when it first touches a file.
import { resolve } from 'node:path';
import type { Advice, EventOf } from '../../base/events';
import { relativeTo } from '../../base/paths';
import { isInExcludedFolder, projectPath } from '../../base/place';
import { briefingNotice } from '../../memory/briefing';
import { logBriefing, readBriefedContext } from '../../memory/briefing-log';
import { sessionFiles } from '../../memory/capture/step-log';
import { fileNote } from '../../memory/file-note';
import { isForgotten } from '../../memory/memory-store';
import { openVerifier } from '../../memory/pins/verify';
import type { ProjectContext } from '../context';
import { type SpoolableWrite, writeOrSpool } from '../spool/write';
import { consult } from './consult';

/** How long a hook may look for code that has moved to another file. */
const RELOCATION_TIMEOUT_MS = 250;

const hookVerifier = ({ grove, place }: ProjectContext) => openVerifier(place.root, grove.env, RELOCATION_TIMEOUT_MS);

/** No text marks a compaction. */
export const LOG_BRIEFING: SpoolableWrite<{ text: string | null; memories: { id: string }[] }> = {
  name: 'briefing',
  apply: ({ grove: { db } }, event, { text, memories }) =>
    logBriefing(db, event, memories.some(({ id }) => isForgotten(db, id)) ? '' : text, memories),
};

export async function briefOnPrompt(context: ProjectContext, event: EventOf<'prompt'>): Promise<Advice | undefined> {
  const { grove, place } = context;
  const { db } = grove;
  if (!place.project) return undefined;
  const { tokensLeft, has } = readBriefedContext(db, event);
  const folder = relativeTo(place.root, event.cwd);
  const question = { text: event.text, files: sessionFiles(db, event), folder, budget: tokensLeft, has };
  const { briefing } = await consult(grove, place, question, hookVerifier(context));
  if (!briefing) return undefined;
  const memories = briefing.entries.map(({ memory }) => ({ id: memory.id }));
  writeOrSpool(context, event, LOG_BRIEFING, { text: briefing.text, memories });
  return { context: briefing.text, notice: briefingNotice(briefing) };
}

export async function briefOnFiles(
  context: ProjectContext,
  event: EventOf<'beforeTool' | 'afterTool'>,
): Promise<Advice> {
  const { grove, place } = context;
  const notes: string[] = [];
  for (const file of [...(event.tool.reads ?? []), ...(event.tool.changes ?? [])]) {
    const path =
      !isInExcludedFolder(place, resolve(event.cwd, file.path)) && projectPath(place.root, event.cwd, file.path);
    const note = path && (await fileNote(grove.db, event, place.project, path, () => hookVerifier(context)));
    if (note) notes.push(note);
  }
  return { context: notes.join('\n') };
}

/** A compaction drops the briefings from the agent's context, so their memories may be offered again. */
export function forgetBriefings(context: ProjectContext, event: EventOf<'compact'>): void {
  writeOrSpool(context, event, LOG_BRIEFING, { text: null, memories: [] });
}
