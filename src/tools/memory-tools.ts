import * as z from 'zod';
import type { Place } from '../base/place';
import { findAuthorName } from '../memory/author';
import { renderBriefing } from '../memory/briefing';
import { logBriefing } from '../memory/briefing-log';
import { describeMemory } from '../memory/describe';
import { type Memory, shortId } from '../memory/memory';
import { requireMemory } from '../memory/memory-store';
import { otherProjectsOfTurn } from '../memory/other-projects';
import { quote } from '../memory/quote';
import { correct, type Note, remember } from '../memory/remember';
import { type VerifiedMemory, verifiedMemoriesByFile } from '../memory/succession';
import { isActiveAt } from '../session/gate';
import { consult } from '../session/memory/consult';
import { placeOfFile, placeOfNote } from '../session/memory/file-place';
import { nearbyProjects, nearbyVerifier, type ProjectRoot } from '../session/memory/nearby';
import { placeAt } from '../session/places';
import { guardCorrection } from '../sync/privacy';
import { defineTool, type Tool, type ToolContext } from './tool';

const MAX_RESULTS = 8;
const RELOCATION_TIMEOUT_MS = 2000;
const files = z.array(z.string()).max(20).optional().describe('path or path:from-to');

const sessionOf = ({ host, session }: ToolContext) => (host && session ? { host, session } : undefined);

function openProjectMemory(context: ToolContext, query?: string) {
  const { grove, cwd } = context;
  const settings = grove.settings();
  if (!settings.memory || !isActiveAt(cwd, grove.env, settings)) {
    throw new Error('The user has switched memory off here.');
  }
  const place = placeAt(grove, cwd);
  const nearby = nearbyProjects(grove, place, sessionOf(context), query);
  return { db: grove.db, place, nearby, verify: nearbyVerifier(grove, place, nearby, RELOCATION_TIMEOUT_MS) };
}

/** An agent sees only the projects that it works in. */
function requireProjectMemory({ grove }: ToolContext, projects: readonly ProjectRoot[], id: string): Memory {
  const memory = requireMemory(grove.db, id);
  if (!projects.some(({ project }) => project === memory.project))
    throw new Error(`This project has no memory "${id}".`);
  return memory;
}

function buildNote(
  context: ToolContext,
  { project, root }: ProjectRoot,
  fields: Pick<Note, 'text' | 'files' | 'private'>,
): Note {
  const { grove, cwd, host = 'mcp', session } = context;
  const settings = grove.settings();
  const author = findAuthorName(root, grove.env, settings);
  const otherProjects = session ? otherProjectsOfTurn(grove.db, project, { host, session }, Date.now()) : [];
  return { ...fields, private: fields.private || settings.private, cwd, host, session, author, otherProjects };
}

/** Records that the agent has seen another project's memories, since its answer may repeat them. */
function noteShown(context: ToolContext, place: Place, shown: readonly Memory[]): void {
  const { db } = context.grove;
  const session = sessionOf(context);
  const others = shown.filter(({ project }) => project !== place.project);
  if (session && others.length > 0) logBriefing(db, { ...session, at: Date.now() }, '', others);
}

function showMemories(context: ToolContext, place: Place, found: readonly VerifiedMemory[]): string {
  noteShown(
    context,
    place,
    found.map(({ memory }) => memory),
  );
  return found.length > 0 ? renderBriefing(found, Date.now()) : 'Nothing on record.';
}

export const MEMORY_TOOLS: readonly Tool[] = [
  defineTool({
    name: 'memory_search',
    description: 'Search what earlier sessions and commits learned about this project.',
    readOnly: true,
    input: { query: z.string() },
    async run(context, { query }) {
      const { place, nearby, verify } = openProjectMemory(context, query);
      const { results } = await consult(context.grove, place, { text: query, limit: MAX_RESULTS, nearby }, verify);
      return showMemories(
        context,
        place,
        results.filter(({ repeats }) => !repeats),
      );
    },
  }),
  defineTool({
    name: 'memory_expand',
    description: 'Read one memory in full.',
    readOnly: true,
    input: { id: z.string() },
    async run(context, { id }) {
      const { place, nearby, verify } = openProjectMemory(context);
      const memory = requireProjectMemory(context, [place, ...nearby], id);
      noteShown(context, place, [memory]);
      return describeMemory({ memory, verdict: await verify(memory) }, Date.now(), quote);
    },
  }),
  defineTool({
    name: 'memory_file',
    description: 'What is known about a file.',
    readOnly: true,
    input: { path: z.string() },
    async run(context, { path }) {
      const { db, place } = openProjectMemory(context);
      const file = placeOfFile(context.grove, place, context.cwd, path, sessionOf(context));
      if (!file) throw new Error(`${path} is not a file of this project.`);
      const verify = nearbyVerifier(context.grove, place, [file.place], RELOCATION_TIMEOUT_MS);
      return showMemories(
        context,
        place,
        await verifiedMemoriesByFile(db, file.place.project, file.path, MAX_RESULTS, verify),
      );
    },
  }),
  defineTool({
    name: 'memory_remember',
    description: 'Record a lasting fact, decision or constraint. Finished turns are recorded anyway.',
    readOnly: false,
    input: { text: z.string(), files, private: z.boolean().optional() },
    async run(context, fields) {
      const { db, place: here } = openProjectMemory(context);
      const place = placeOfNote(context.grove, here, context.cwd, fields.files, sessionOf(context));
      return `Remembered as ${shortId((await remember(db, place, buildNote(context, place, fields), Date.now())).id)}.`;
    },
  }),
  defineTool({
    name: 'memory_correct',
    description: 'Replace what a wrong memory says.',
    readOnly: false,
    input: { id: z.string(), text: z.string(), files },
    async run(context, { id, ...fields }) {
      const { db, place: here, nearby } = openProjectMemory(context);
      const old = requireProjectMemory(context, [here, ...nearby], id);
      const place = fields.files?.length
        ? placeOfNote(context.grove, here, context.cwd, fields.files, sessionOf(context))
        : { ...here, project: old.project };
      if (place.project !== old.project)
        throw new Error(`${fields.files?.[0]} is not a file of the project that ${id} is about.`);
      const note = buildNote(context, place, fields);
      guardCorrection(db, old, note);
      const memory = await correct(db, place, old.id, note, Date.now());
      return `Corrected ${shortId(memory.id)}, now at revision ${memory.revision}.`;
    },
  }),
];
