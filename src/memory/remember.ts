// Memories that someone writes or corrects on purpose.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { locateFile } from '../base/checkout-finder';
import type { Database } from '../base/database';
import { isInExcludedFolder, type Place } from '../base/place';
import { redact } from '../base/redact';
import { clip, oneLine } from '../base/text';
import { constraintsIn, decisionsIn } from './capture/statements';
import { type FileUse, type Memory, newMemory } from './memory';
import { freshId } from './memory-id';
import { addMemories, replaceMemory, requireMemory } from './memory-store';
import { noteOrigin } from './origins';
import { type FilePin, type LineRange, mergeRanges } from './pins/pin';
import { isPinnable } from './pins/pin-changes';
import { citedDefinitions, makeExcerpt, pinRanges } from './pins/pin-citations';
import { MAX_FILE_BYTES, workingFiles } from './pins/working-files';

const MAX_NOTE_LENGTH = 16_000;

export interface Note {
  text: string;
  /** Each is `path`, `path:line` or `path:from-to`, relative to `cwd`. */
  files?: readonly string[];
  cwd: string;
  author: string;
  host?: string;
  session?: string;
  private?: boolean;
  /** The keys of other projects that its writer has just been working in. */
  otherProjects?: string[];
}

export function parseCitation(named: string): { file: string; from?: string; to?: string } {
  const [, file = named, from, to = from] = /^(.+):(\d+)(?:-(\d+))?$/.exec(named) ?? [];
  return { file, from, to };
}

/** Pins the lines that are named; without any, the definitions that the text mentions; without those, the whole file. */
function pinFile(named: string, text: string, cwd: string, place: Place): FilePin {
  const { root } = place;
  const { file, from, to } = parseCitation(named);
  const { checkout, path } = locateFile(place, cwd, file) ?? {};
  if (!checkout || !path || checkout.root !== root) {
    const hint =
      checkout && !checkout.lost ? ` A note's files must be in one checkout, and that one's is ${checkout.root}.` : '';
    throw new Error(`${file} is outside the project at ${root}.${hint}`);
  }
  if (isInExcludedFolder(place, join(root, path))) throw new Error(`${file} is in an excluded folder.`);
  const lines = workingFiles(root)(path)?.lines;
  const stats = path.includes('\0') ? undefined : statSync(join(root, path), { throwIfNoEntry: false });
  if (stats?.isDirectory()) throw new Error(`${file} is a folder. Name a file in it.`);
  if (!lines || !stats) throw new Error(`There is no file ${file} that can be read.`);
  if (stats.size > MAX_FILE_BYTES)
    throw new Error(`${file} is over ${MAX_FILE_BYTES / 2 ** 20} MB, too large to pin. Record the note without it.`);
  const excerpt = makeExcerpt(path, lines.join('\n'));
  const given: LineRange[] = from ? [[Number(from), Number(to)]] : citedDefinitions(text, excerpt);
  if (given.some(([first, last]) => first < 1 || first > last || first > excerpt.spans.length)) {
    throw new Error(`${named} names no line of the file, which has ${excerpt.spans.length}.`);
  }
  return { path, blocks: isPinnable(path) ? pinRanges(excerpt, given.length > 0 ? given : [[1, lines.length]]) : [] };
}

/** Redacts a note's text, and derives the memory's text fields from it. */
export async function parseNoteText(text: string) {
  if (text.length > MAX_NOTE_LENGTH)
    throw new Error(`A note holds ${MAX_NOTE_LENGTH} characters at most, not ${text.length}.`);
  const safe = (await redact(text)).trim();
  if (!safe) throw new Error('There is nothing to remember: the text is empty, or all of it is in <private> tags.');
  return {
    title: { task: clip(oneLine(safe), 200), goal: safe },
    words: { reasoning_trace: [safe], decisions: decisionsIn([safe]), constraints: constraintsIn([safe]) },
  };
}

async function readNote({ text, files = [], cwd }: Note, place: Place) {
  const { title, words } = await parseNoteText(text);
  const pins = files.map((file) => pinFile(file, title.goal, cwd, place));
  const uses = pins.map(
    ({ path, blocks }): FileUse => ({ path, action: 'read', lines: mergeRanges(blocks.map(({ lines }) => lines)) }),
  );
  return {
    title,
    words,
    code: {
      files: uses,
      files_touched: [...new Set(uses.map(({ path }) => path))],
      pins: pins.filter(({ blocks }) => blocks.length > 0),
    },
  };
}

function withOtherProjects({ otherProjects = [] }: Note, earlier: readonly string[] = []) {
  const keys = [...new Set([...earlier, ...otherProjects])];
  return keys.length > 0 && { other_projects: keys };
}

export async function remember(db: Database, place: Place, note: Note, now: number): Promise<Memory> {
  const { title, words, code } = await readNote(note, place);
  const memory = newMemory({
    id: freshId(),
    project: place.project,
    kind: 'note',
    ...title,
    ...words,
    ...code,
    author: note.author,
    host: note.host ?? '',
    session: note.session,
    branch: place.branch ?? null,
    visibility: note.private ? 'private' : 'project',
    created_at: new Date(now).toISOString(),
    ...withOtherProjects(note),
  });
  db.write(() => {
    addMemories(db, [memory]);
    noteOrigin(db, memory.id, { root: place.root });
  });
  return memory;
}

/** Replaces what a memory says, and its pins if files are named. The earlier revision is kept. */
export async function correct(db: Database, place: Place, id: string, note: Note, now: number): Promise<Memory> {
  const { title, words, code } = await readNote(note, place);
  return db.write(() => {
    const old = requireMemory(db, id);
    db.run('INSERT INTO memory_revisions VALUES (?, ?, ?)', old.id, old.revision, JSON.stringify(old));
    const memory: Memory = {
      ...old,
      ...(old.kind === 'note' && title),
      ...words,
      ...(note.files?.length ? code : {}),
      ...withOtherProjects(note, old.other_projects),
      commands: [],
      dead_ends: undefined,
      written_by: undefined,
      trivial: undefined,
      revision: old.revision + 1,
      corrected_by: note.author,
      updated_at: new Date(now).toISOString(),
    };
    replaceMemory(db, memory);
    return memory;
  });
}

export const earlierRevisions = (db: Database, id: string): Memory[] =>
  db
    .all<{ record: string }>('SELECT record FROM memory_revisions WHERE id = ? ORDER BY revision', id)
    .map(({ record }) => JSON.parse(record));
