// Takes a project with several remotes apart again, and moves single memories to the project that they belong to.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { checkoutWithRoot } from '../base/checkout';
import { type Clone, projectClones, remoteStamp, saveClone } from '../base/clones';
import type { Database } from '../base/database';
import { createProject, moveKey, projectById, projectRemotes, renameProject } from '../base/project';
import { IMPORT_BATCH } from '../memory/import/marks';
import { type Memory, shortId } from '../memory/memory';
import { listMemories } from '../memory/memory-store';
import { findOrigin, markForMove, noteOrigin, saveOrigin } from '../memory/origins';
import { keepEarlierLocal } from '../sync/joining';
import { listTeamCopies } from '../sync/links';
import { readScope, sharedRemote } from '../sync/scope';
import { separateShare, toTeamProject, withdrawMemory } from '../sync/sharing';
import { createAttributor, type TranscriptsByClone } from './attribute-memory';
import { checkoutProject } from './clone-project';
import type { Grove } from './grove';
import { moveSessions } from './live-sessions';
import { moveArrivingMemories, requirePlace } from './places';

interface PlacedMemory {
  id: string;
  /** Null if it may be from any of the part's clones. */
  folder: string | null;
}

/** One of the projects that a split makes: a remote with its clones, or one folder that has no remote. */
export interface Part {
  remote: string;
  clones: Clone[];
  memories: PlacedMemory[];
  commits: string[];
  /** Those of its memories that a team got although nobody had enabled this remote. */
  leaked: string[];
  /** Those that a team has, perhaps rightly. */
  published: string[];
}

export interface Split {
  project: string;
  /** The first keeps the project's id, its sharing, and all that cannot be placed. */
  parts: Part[];
  unplaced: Pick<Memory, 'id' | 'task'>[];
}

/** The part that is shared comes first, and otherwise that of the oldest clone. */
function listParts(db: Database, project: string): Part[] {
  const part = (remote: string, clones: Clone[]): Part => ({
    remote,
    clones,
    memories: [],
    commits: [],
    leaked: [],
    published: [],
  });
  const clones = projectClones(db, project);
  const parts = [
    ...projectRemotes(db, project).map((remote) =>
      part(
        remote,
        clones.filter((clone) => clone.remote === remote),
      ),
    ),
    ...clones.filter(({ remote }) => !remote).map((clone) => part('', [clone])),
  ];
  const { shares } = readScope(db, project);
  const ownShare = shares.find(({ key, id }) => toTeamProject(key).id === id) ?? shares[0];
  const rank = ({ remote, clones: [oldest] }: Part) =>
    ownShare && sharedRemote(ownShare) === remote ? -1 : oldest ? clones.indexOf(oldest) : clones.length;
  return parts.sort((a, b) => rank(a) - rank(b));
}

/** Changes nothing but to bring the record of each clone up to date. Undefined if the project has one part. */
export async function planSplit(
  grove: Grove,
  cwd: string,
  findTranscripts: () => Promise<TranscriptsByClone>,
): Promise<Split | undefined> {
  const { db } = grove;
  const { project } = requirePlace(grove, cwd);
  for (const { folder } of projectClones(db, project)) {
    const checkout = existsSync(folder) && checkoutWithRoot(folder);
    if (checkout) moveArrivingMemories(db, checkoutProject(db, checkout));
  }
  const parts = listParts(db, project);
  const [kept] = parts;
  if (!kept || parts.length < 2) return undefined;
  const attribute = createAttributor(
    grove,
    parts.flatMap(({ clones }) => clones),
    await findTranscripts(),
  );
  const enabled = readScope(db, project).shares.map(sharedRemote);
  // A clone that once had an enabled remote may have published the memory then. Older stores do not say when.
  const hadEnabledRemote = ({ remote, stamp }: Clone) =>
    enabled.some((one) => one === remote || remoteStamp(db, one) === stamp);
  const unplaced: Split['unplaced'] = [];

  for (const memory of listMemories(db, project, true)) {
    const { id, task } = memory;
    const copies = listTeamCopies(db, id);
    if (copies.some(({ mine }) => !mine)) continue;
    const clones = await attribute(memory);
    const [part, ...others] = parts.filter((one) => one.clones.some((clone) => clones.includes(clone)));
    if (memory.kind === 'commit') part?.commits.push(id);
    else if (!part || others.length > 0) unplaced.push({ id, task });
    else {
      part.memories.push({ id, folder: (clones.length === 1 && clones[0]?.folder) || null });
      if (part === kept || copies.length === 0) continue;
      const isLeak = enabled.length > 0 && !!part.remote && !clones.some(hadEnabledRemote);
      (isLeak ? part.leaked : part.published).push(id);
    }
  }
  return { project, parts, unplaced };
}

/** In short transactions, so that hooks can write in between. */
function inBatches<Item>(db: Database, items: readonly Item[], change: (item: Item) => unknown): void {
  for (let at = 0; at < items.length; at += 10 * IMPORT_BATCH)
    db.write(() => items.slice(at, at + 10 * IMPORT_BATCH).forEach(change));
}

/** If it is interrupted, either the project is still whole, or the memories finish moving when their clone is opened. */
export function applySplit(db: Database, { project, parts, unplaced }: Split): void {
  for (const { remote, memories } of parts)
    inBatches(db, memories, ({ id, folder }) =>
      saveOrigin(db, id, { folder, remote: findOrigin(db, id)?.remote ?? remote }),
    );
  // With no remote on record, they are not shared until a person moves them to a clone.
  inBatches(db, unplaced, ({ id }) => saveOrigin(db, id, findOrigin(db, id) ?? { folder: null, remote: null }));

  const nameOf = ({ remote, clones }: Part) => basename(remote || (clones[0]?.folder ?? ''));
  const created = db.write(() =>
    parts.map((part, at) => {
      const to = at === 0 ? project : createProject(db, nameOf(part));
      for (const clone of part.clones) saveClone(db, { ...clone, project: to, isUntold: 0 });
      separateShare(db, `remote:${part.remote}`);
      if (at === 0) {
        renameProject(db, project, nameOf(part));
        return to;
      }
      moveKey(db, `remote:${part.remote}`, to);
      for (const { folder } of part.clones) moveSessions(db, project, to, folder);
      markForMove(db, [...part.memories.map(({ id }) => id), ...part.commits], to, {
        folder: null,
        remote: part.remote,
      });
      for (const id of part.leaked) withdrawMemory(db, id);
      return to;
    }),
  );
  for (const id of created) moveArrivingMemories(db, id);
}

/** Moves the user's own memories to the project at `cwd`. Returns those that are retracted from a team for it. */
export function moveToProject(grove: Grove, cwd: string, memories: readonly Memory[]): Memory[] {
  const { db } = grove;
  const { project, root } = requirePlace(grove, cwd);
  const moving = memories.filter((memory) => projectById(db, memory.project)?.id !== project);
  const foreign = moving.find(({ id }) => listTeamCopies(db, id).some(({ mine }) => !mine));
  if (foreign) throw new Error(`${shortId(foreign.id)} is a teammate's, so it stays with the team's project.`);
  const withdrawn = db.write(() => {
    keepEarlierLocal(db, project);
    for (const { id } of memories) noteOrigin(db, id, { root });
    markForMove(
      db,
      moving.map(({ id }) => id),
      project,
      { folder: null, remote: null },
    );
    return moving.filter(({ id }) => withdrawMemory(db, id));
  });
  moveArrivingMemories(db, project);
  return withdrawn;
}
