// Brings the memories of commits in line with a history that was rewritten. They are deleted and not forgotten, so a
// commit that comes back is learned again.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { findCheckout } from '../../base/checkout';
import type { Database } from '../../base/database';
import type { Env } from '../../base/paths';
import type { Place } from '../../base/place';
import { projectKeys } from '../../base/project';
import type { Memory } from '../memory';
import { deleteMemory, memoryById } from '../memory-store';
import { spanHash } from '../pins/pin';
import { abandonedCommits } from './abandoned';
import { type Clone, distrustTips, shallowCommits } from './clone-state';
import { revList } from './rev-list';

/** A squash or a pick is looked for among this many later commits of the same file. */
const MAX_LATER_COMMITS = 50;

interface CloneAt {
  root: string;
  clone: Clone;
}

function otherClones(db: Database, project: string, env: Env, own: Clone): CloneAt[] {
  return projectKeys(db, project).flatMap((key) => {
    if (!key.startsWith('path:')) return [];
    const root = key.slice(5);
    const checkout = findCheckout(root, env);
    const bare = existsSync(join(root, 'HEAD')) ? { commonDir: root } : undefined;
    const clone = (checkout?.root === root && checkout.git) || bare;
    return clone && clone.commonDir !== own.commonDir ? { root, clone } : [];
  });
}

/** Undefined if git fails. */
function presentIn(root: string, env: Env, hashes: readonly string[]): Set<string> | undefined {
  const { lines, ok } = revList(root, env, ['--no-walk'], hashes);
  return ok ? new Set(lines) : undefined;
}

/** `held`: some clone has it on a branch, or cannot tell. `absent`: none has it at all. */
type Fate = 'held' | 'abandoned' | 'absent';

function findFates(clones: readonly CloneAt[], env: Env, hashes: readonly string[]): Map<string, Fate> {
  const fates = new Map<string, Fate>(hashes.map((hash) => [hash, 'absent']));
  for (const { root, clone } of clones) {
    const open = hashes.filter((hash) => fates.get(hash) !== 'held');
    const present = [...(presentIn(root, env, open) ?? open)];
    const abandoned = abandonedCommits(root, env, clone, present);
    for (const hash of present) fates.set(hash, abandoned.has(hash) ? 'abandoned' : 'held');
  }
  return fates;
}

const pinnedLines = ({ pins }: Memory) =>
  pins.flatMap(({ path, deleted, blocks }) =>
    [deleted, ...blocks.flatMap(({ parts, removed }) => (parts.length > 0 ? parts.map(spanHash) : removed))]
      .filter(Boolean)
      .map((line) => `${line} ${path}`),
  );

const makesSameChange = (a: Memory, b: Memory) =>
  String(pinnedLines(a).sort()) === String(pinnedLines(b).sort()) &&
  String(a.files_touched) === String(b.files_touched);

const saysSame = (a: Memory, b: Memory) => a.goal === b.goal && String(a.reasoning_trace) === String(b.reasoning_trace);

/** An amend, a rebase and a pick keep the author and the author's time. A squash keeps only the change. */
function isVersionOf(a: Memory, b: Memory): boolean {
  const lines = new Set(pinnedLines(a));
  if (lines.size > 0 && makesSameChange(a, b)) return true;
  if (a.author !== b.author || a.created_at !== b.created_at) return false;
  return a.task === b.task || pinnedLines(b).some((line) => lines.has(line));
}

/** The memory of the commit that this branch has in the place of `memory`'s. */
function findVersion(db: Database, memory: Memory, isOnBranch: (hash: string) => boolean): Memory | undefined {
  const sql = `SELECT id, commit_hash AS hash FROM memories WHERE project = ?1 AND (kind = 'commit') = 1 AND created_at = ?2
    UNION ALL SELECT * FROM (
      SELECT id, commit_hash FROM memory_files CROSS JOIN memories ON key = memory
      WHERE memory_files.project = ?1 AND path = ?3 AND commit_hash IS NOT NULL AND created_at > ?2
      ORDER BY created_at LIMIT ${MAX_LATER_COMMITS})`;
  const versions = db
    .all<{ id: string; hash: string }>(
      sql,
      memory.project,
      Date.parse(memory.created_at),
      memory.files_touched[0] ?? '',
    )
    .flatMap(({ id, hash }) => (isOnBranch(hash) && memoryById(db, id)) || [])
    .filter((other) => isVersionOf(memory, other));
  return versions.find((other) => makesSameChange(memory, other)) ?? versions[0];
}

/** Of two versions of a commit that are both kept, sessions get `shown` wherever its pins hold. */
function prefer(db: Database, shown: Memory, hidden: Memory): void {
  if (hidden.superseded_by === shown.id) return;
  db.write(() => {
    const sql = 'UPDATE memories SET superseded_by = ? WHERE id = ?';
    if (memoryById(db, shown.superseded_by ?? '')?.commit) db.run(sql, null, shown.id);
    db.run(sql, shown.id, hidden.id);
  });
}

/** Deletes the memories of abandoned commits, and of those that `head` has an equal copy of. True if there were any. */
export async function dropRewritten(
  db: Database,
  { project, root }: Place,
  env: Env,
  { clone, head, tips }: { clone: Clone; head: string; tips: readonly string[] },
): Promise<boolean> {
  const sql = 'SELECT commit_hash AS hash, id FROM memories WHERE project = ? AND commit_hash IS NOT NULL';
  // An imported record may hold any text there, which git would take for an option or a name.
  const known = db.all<{ hash: string; id: string }>(sql, project).filter(({ hash }) => /^[\da-f]{40,64}$/.test(hash));
  const hashes = known.map(({ hash }) => hash);
  const present = presentIn(root, env, [...hashes, ...tips]);
  const elsewhere = revList(root, env, [`^${head}`], hashes);
  if (!present || !elsewhere.ok) return false;
  const outside = new Set(elsewhere.lines);
  const isOnBranch = (hash: string) => present.has(hash) && !outside.has(hash);
  const strays = known.filter(({ hash }) => !isOnBranch(hash));
  if (strays.length === 0) return false;

  const clones = [{ root, clone }, ...otherClones(db, project, env, clone)];
  const lostTips = tips.filter((tip) => !present.has(tip));
  const fates = findFates(clones, env, [...strays.map(({ hash }) => hash), ...lostTips]);
  // An absent commit may be from another machine's export, unless git has been clearing away this clone's.
  const wasPruned =
    lostTips.some((tip) => fates.get(tip) === 'absent') &&
    clones.every((one) => shallowCommits(one.clone).length === 0);
  let hasDeleted = false;
  for (const { id, hash } of strays) {
    await yieldToEvents();
    const memory = memoryById(db, id);
    if (!memory) continue;
    const fate = fates.get(hash);
    const version = findVersion(db, memory, isOnBranch);
    const isCopy = version && (fate === 'absent' || (saysSame(memory, version) && makesSameChange(memory, version)));
    if (memory.corrected_by !== undefined) {
      if (version && version.corrected_by === undefined) prefer(db, memory, version);
    } else if (fate === 'abandoned' || (fate === 'absent' && wasPruned) || isCopy) {
      if (!hasDeleted) distrustTips(db, project);
      deleteMemory(db, id);
      hasDeleted = true;
    } else if (version) prefer(db, version, memory);
  }
  return hasDeleted;
}
