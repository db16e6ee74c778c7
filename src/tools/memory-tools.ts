import { resolve } from 'node:path';
import * as z from 'zod';
import { isInExcludedFolder, type Place, projectPath } from '../base/place';
import { findAuthorName } from '../memory/author';
import { renderBriefing } from '../memory/briefing';
import { describeMemory } from '../memory/describe';
import { type Memory, shortId } from '../memory/memory';
import { requireMemory } from '../memory/memory-store';
import { openVerifier } from '../memory/pins/verify';
import { quote } from '../memory/quote';
import { correct, type Note, remember } from '../memory/remember';
import { type VerifiedMemory, verifiedMemoriesByFile } from '../memory/succession';
import { isActiveAt } from '../session/gate';
import { consult } from '../session/memory/consult';
import { requirePlace } from '../session/places';
import { guardCorrection } from '../sync/privacy';
import { defineTool, type Tool, type ToolContext } from './tool';

const MAX_RESULTS = 8;
const RELOCATION_TIMEOUT_MS = 2000;
const files = z.array(z.string()).max(20).optional().describe('path or path:from-to');

function openProjectMemory({ grove, cwd }: ToolContext) {
  const settings = grove.settings();
  if (!settings.memory || !isActiveAt(cwd, grove.env, settings)) {
    throw new Error('The user has switched memory off here.');
  }
  const place = requirePlace(grove, cwd);
  return { db: grove.db, place, verify: openVerifier(place.root, grove.env, RELOCATION_TIMEOUT_MS) };
}

/** An agent sees only the project that it works in. */
function requireProjectMemory({ grove }: ToolContext, place: Place, id: string): Memory {
  const memory = requireMemory(grove.db, id);
  if (memory.project !== place.project) throw new Error(`This project has no memory "${id}".`);
  return memory;
}

function buildNote(
  { grove, cwd, host = 'mcp', session }: ToolContext,
  { root }: Place,
  fields: Pick<Note, 'text' | 'files' | 'private'>,
): Note {
  const settings = grove.settings();
  const author = findAuthorName(root, grove.env, settings);
  return { ...fields, private: fields.private || settings.private, cwd, host, session, author };
}

const formatMemories = (found: readonly VerifiedMemory[]) =>
  found.length > 0 ? renderBriefing(found, Date.now()) : 'Nothing on record.';

export const MEMORY_TOOLS: readonly Tool[] = [
  defineTool({
    name: 'memory_search',
    description: 'Search what earlier sessions and commits learned about this project.',
    readOnly: true,
    input: { query: z.string() },
    async run(context, { query }) {
      const { place, verify } = openProjectMemory(context);
      const { results } = await consult(context.grove, place, { text: query, limit: MAX_RESULTS }, verify);
      return formatMemories(results.filter(({ repeats }) => !repeats));
    },
  }),
  defineTool({
    name: 'memory_expand',
    description: 'Read one memory in full.',
    readOnly: true,
    input: { id: z.string() },
    async run(context, { id }) {
      const { place, verify } = openProjectMemory(context);
      const memory = requireProjectMemory(context, place, id);
      return describeMemory({ memory, verdict: await verify(memory) }, Date.now(), quote);
    },
  }),
  defineTool({
    name: 'memory_file',
    description: 'What is known about a file.',
    readOnly: true,
    input: { path: z.string() },
    async run(context, { path }) {
      const { db, place, verify } = openProjectMemory(context);
      const file = projectPath(place.root, context.cwd, path);
      if (!file) throw new Error(`${path} is not a file of this project.`);
      if (isInExcludedFolder(place, resolve(context.cwd, path))) throw new Error(`${path} is in an excluded folder.`);
      return formatMemories(await verifiedMemoriesByFile(db, place.project, file, MAX_RESULTS, verify));
    },
  }),
  defineTool({
    name: 'memory_remember',
    description: 'Record a lasting fact, decision or constraint. Finished turns are recorded anyway.',
    readOnly: false,
    input: { text: z.string(), files, private: z.boolean().optional() },
    async run(context, fields) {
      const { db, place } = openProjectMemory(context);
      return `Remembered as ${shortId((await remember(db, place, buildNote(context, place, fields), Date.now())).id)}.`;
    },
  }),
  defineTool({
    name: 'memory_correct',
    description: 'Replace what a wrong memory says.',
    readOnly: false,
    input: { id: z.string(), text: z.string(), files },
    async run(context, { id, ...fields }) {
      const { db, place } = openProjectMemory(context);
      const old = requireProjectMemory(context, place, id);
      const note = buildNote(context, place, fields);
      guardCorrection(db, old, note);
      const memory = await correct(db, place, old.id, note, Date.now());
      return `Corrected ${shortId(memory.id)}, now at revision ${memory.revision}.`;
    },
  }),
];
