// What memory tells a session: a briefing at a prompt, and a note when it first touches a file.
import { join, relative, resolve } from 'node:path';
import { locateFile, withExclusionsOf } from '../../base/checkout-finder';
import { findProject } from '../../base/clones';
import type { Advice, EventOf } from '../../base/events';
import { relativeTo } from '../../base/paths';
import { isInExcludedFolder } from '../../base/place';
import { briefingNotice } from '../../memory/briefing';
import { logBriefing, readBriefedContext } from '../../memory/briefing-log';
import { sessionFiles } from '../../memory/capture/step-log';
import { fileNote } from '../../memory/file-note';
import { isForgotten } from '../../memory/memory-store';
import { openVerifier } from '../../memory/pins/verify';
import type { ProjectContext } from '../context';
import { type SpoolableWrite, writeOrSpool } from '../spool/write';
import { consult } from './consult';
import { nearbyProjects, nearbyVerifier } from './nearby';

/** How long a hook may look for code that has moved to another file. */
const RELOCATION_TIMEOUT_MS = 250;

/** No text marks a compaction. */
export const LOG_BRIEFING: SpoolableWrite<{ text: string | null; memories: { id: string }[] }> = {
  name: 'briefing',
  apply: ({ grove: { db } }, event, { text, memories }) =>
    logBriefing(db, event, memories.some(({ id }) => isForgotten(db, id)) ? '' : text, memories),
};

export async function briefOnPrompt(context: ProjectContext, event: EventOf<'prompt'>): Promise<Advice | undefined> {
  const { grove, place } = context;
  const { db } = grove;
  const { tokensLeft, has } = readBriefedContext(db, event);
  const folder = relativeTo(place.root, event.cwd);
  const nearby = nearbyProjects(grove, place, event, event.text);
  const files = sessionFiles(db, event, place.root);
  const question = { text: event.text, files, folder, budget: tokensLeft, has, nearby };
  const { briefing } = await consult(
    grove,
    place,
    question,
    nearbyVerifier(grove, place, nearby, RELOCATION_TIMEOUT_MS),
  );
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
    const { checkout, path } = locateFile(place, event.cwd, file.path) ?? {};
    if (!checkout || !path || isInExcludedFolder(withExclusionsOf(place, [checkout]), resolve(event.cwd, file.path)))
      continue;
    const project = checkout.root === place.root ? place.project : findProject(grove.db, checkout)?.id;
    const verifier = () => openVerifier(checkout.root, grove.env, RELOCATION_TIMEOUT_MS);
    const shown = checkout.root === place.root ? path : relative(place.root, join(checkout.root, path));
    const note = project && (await fileNote(grove.db, event, { project, path, shown }, verifier));
    if (note) notes.push(note);
  }
  return { context: notes.join('\n') };
}

/** A compaction drops the briefings from the agent's context, so their memories may be offered again. */
export function forgetBriefings(context: ProjectContext, event: EventOf<'compact'>): void {
  writeOrSpool(context, event, LOG_BRIEFING, { text: null, memories: [] });
}
