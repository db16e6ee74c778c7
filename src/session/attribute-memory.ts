// Finds out in which of a project's clones a memory was made. Older stores did not record it.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Clone } from '../base/clones';
import { git } from '../base/git';
import { isWithin } from '../base/place';
import type { Memory } from '../memory/memory';
import { findOrigin } from '../memory/origins';
import { openVerifier } from '../memory/pins/verify';
import type { Grove } from './grove';
import { findSession, sessionClone } from './live-sessions';

/** The hosts' transcript files, by the folder of their clone. A file's name ends with its session's id. */
export type TranscriptsByClone = ReadonlyMap<string, readonly string[]>;

/** The clones that a memory may be from. The evidence is tried from the surest down, and none of it is a guess. */
export function createAttributor({ db, env }: Grove, clones: readonly Clone[], transcripts: TranscriptsByClone) {
  const present = clones.filter(({ folder }) => existsSync(folder));
  const verifiers = new Map(present.map((clone) => [clone, openVerifier(clone.folder, env)]));
  const commits = new Map(
    present.map((clone) => [clone, new Set(git(clone.folder, env, ['rev-list', '--all']).split('\n'))]),
  );
  const at = (folder: string | null | undefined) => clones.filter((clone) => clone.folder === folder);

  function bySession({ host, session }: Memory): Clone[] {
    if (!session) return [];
    const live = findSession(db, { host, session });
    // A worktree that is gone may have been inside its clone.
    const around = live && !existsSync(live.root) ? clones.filter(({ folder }) => isWithin([folder], live.root)) : [];
    const began = clones.filter(({ folder }) =>
      transcripts.get(folder)?.some((file) => basename(file, '.jsonl').endsWith(session)),
    );
    // The record says where a session ended, and its transcript where it began. It may have worked in both.
    return [...new Set([...at(live && sessionClone(live)), ...around, ...began])];
  }

  async function byCode(memory: Memory, candidates: readonly Clone[]): Promise<Clone[]> {
    // A clone that is gone might have had the same code.
    if (candidates.some((clone) => !present.includes(clone))) return [];
    const paths = memory.files.filter(({ action }) => action !== 'deleted').map(({ path }) => path);
    const withFiles = candidates.filter(({ folder }) => paths.every((path) => existsSync(join(folder, path))));
    // Lines that were only cited may be a template's, and have changed in just the clone that cited them.
    if (!memory.files.some(({ action }) => action === 'changed')) return withFiles;
    const holding: Clone[] = [];
    for (const clone of withFiles)
      if ((await verifiers.get(clone)?.(memory))?.freshness === 'current') holding.push(clone);
    return holding.length > 0 ? holding : withFiles;
  }

  return async (memory: Memory): Promise<readonly Clone[]> => {
    const { id, commit, created_at } = memory;
    if (memory.kind === 'commit') return present.filter((clone) => commits.get(clone)?.has(commit ?? ''));
    const origin = findOrigin(db, id);
    const recorded = origin?.folder ? at(origin.folder) : clones.filter(({ remote }) => remote === origin?.remote);
    if (recorded.length > 0) return recorded;
    const worked = bySession(memory);
    const existed = clones.filter(({ stamp }) => (stamp ?? 0) <= Date.parse(created_at));
    const candidates = worked.length > 0 ? worked : existed;
    const narrowed = candidates.length > 1 ? await byCode(memory, candidates) : [];
    return narrowed.length > 0 ? narrowed : candidates;
  };
}
