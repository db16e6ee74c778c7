import { existsSync } from 'node:fs';
import type { Database } from '../../base/database';
import type { Place } from '../../base/place';
import { projectById, projectKeys } from '../../base/project';
import type { Memory } from '../../memory/memory';
import { listMemories, listMemoriesByPinnedFile } from '../../memory/memory-store';
import { type Freshness, openVerifier, type Verify } from '../../memory/pins/verify';
import type { VerifiedMemory } from '../../memory/succession';
import type { Grove } from '../grove';

const withoutPins = ({ pins, ...shown }: Memory, freshness: Freshness, project_name?: string) =>
  Object.assign(shown, { project_name, freshness });

/** A memory as `--json` shows it. */
export const toJsonRecord = (db: Database, { memory, verdict }: VerifiedMemory): object =>
  withoutPins(memory, verdict.freshness, projectById(db, memory.project)?.name);

/** The records of an export, newest first. Beyond what `--json` shows, they have the pins and the project's keys. */
export async function* exportRecords(
  db: Database,
  project: string | undefined,
  commits: boolean,
  verify: Verify,
): AsyncGenerator<object> {
  // Verifying in the order of output would read and tokenise a file again for most of its memories, once the pinned
  // files outgrow the verifier's cache. So all are verified first, file by file.
  const version = ({ id, revision, updated_at }: Memory) => `${id} ${revision} ${updated_at}`;
  const verified = new Map<string, Freshness>();
  for (const memory of listMemoriesByPinnedFile(db, project, commits))
    verified.set(version(memory), (await verify(memory)).freshness);

  const projects = new Map<string, { name?: string; keys: string[] }>();
  for (const memory of listMemories(db, project, commits)) {
    const freshness = verified.get(version(memory)) ?? (await verify(memory)).freshness;
    const id = memory.project;
    const known = projects.get(id) ?? { name: projectById(db, id)?.name, keys: projectKeys(db, id) };
    projects.set(id, known);
    yield Object.assign(withoutPins(memory, freshness, known.name), { project_keys: known.keys, pins: memory.pins });
  }
}

const verifyWithoutCheckout: Verify = async ({ pins }) => ({
  freshness: pins.length > 0 ? 'gone' : 'unpinned',
  findings: pins.map(({ path }) => ({ path, lines: [], state: 'gone' })),
});

/** Checks each memory against the checkout at `here` if it belongs there, and otherwise against its own project's. */
export function verifierForAll({ db, env }: Grove, here?: Place): Verify {
  const verifiers = new Map<string, Verify>();
  const findRoot = ({ project }: Memory) => {
    if (project === here?.project) return here.root;
    const folders = projectKeys(db, project).flatMap((key) => (key.startsWith('path:') ? key.slice(5) : []));
    return folders.find((folder) => existsSync(folder));
  };
  return (memory) => {
    const root = !verifiers.has(memory.project) && findRoot(memory);
    const verify = verifiers.get(memory.project) ?? (root ? openVerifier(root, env) : verifyWithoutCheckout);
    verifiers.set(memory.project, verify);
    return verify(memory);
  };
}
