// A later memory of the same task and the same code supersedes the earlier one. It is only a link: both are kept.
import type { Database } from '../base/database';
import { contentTerms, isCommonTerm } from '../search/terms';
import { type Memory, subjectFiles } from './memory';
import { memoriesOfFile, memoryById } from './memory-store';
import type { Verdict, Verify } from './pins/verify';

/** Without numbers, since a task that sets a value again gives another, and without the words of any request. */
function topicOf({ task }: Memory): Set<string> {
  const words = contentTerms(task).filter((term) => /[^\d.]/.test(term));
  const telling = words.filter((term) => !isCommonTerm(term));
  return new Set(telling.length > 0 ? telling : words);
}

function likeness(a: Memory, b: Memory): number {
  const ours = topicOf(a);
  const theirs = topicOf(b);
  return [...ours].filter((word) => theirs.has(word)).length / Math.max(1, Math.min(ours.size, theirs.size));
}

const linesOf = ({ pins }: Memory, side: 'pinned' | 'removed') =>
  pins.flatMap(({ path, blocks }) =>
    blocks.flatMap(({ parts, removed }) =>
      (side === 'pinned' ? parts.map(([, hash]) => hash) : removed).map((hash) => `${hash} ${path}`),
    ),
  );

const changesFiles = ({ files }: Memory) => files.some(({ action }) => action !== 'read');

function supersedes(later: Memory, earlier: Memory): boolean {
  // An answer about some code does not replace the account of why it was written.
  if (later.status === 'partial' || changesFiles(later) !== changesFiles(earlier)) return false;
  if (later.author !== earlier.author || earlier.corrected_by !== undefined) return false;
  const alike = likeness(later, earlier);
  if (later.pins.length + earlier.pins.length === 0) return later.task.toLowerCase() === earlier.task.toLowerCase();
  const touched = new Set([...linesOf(later, 'pinned'), ...linesOf(later, 'removed')]);
  // Two branches that each rewrite the same line are about the same code too.
  const overlap = Math.max(
    ...(['pinned', 'removed'] as const).map((side) => {
      const lines = linesOf(earlier, side);
      return lines.filter((line) => touched.has(line)).length / Math.max(1, lines.length);
    }),
  );
  return (overlap >= 0.5 && alike >= 0.5) || (overlap > 0 && alike >= 0.8);
}

const isAhead = ({ created_at }: Memory) => Date.parse(created_at) > Date.now();

/** Whether `to` supersedes `from`, directly or through others. */
function leadsTo(db: Database, from: string, to: string): boolean {
  const sql = `WITH RECURSIVE chain (id) AS (SELECT ? UNION SELECT superseded_by FROM memories JOIN chain USING (id))
    SELECT 1 FROM chain WHERE id = ?`;
  return !!db.get(sql, from, to);
}

/** Links a captured memory with others of its task. An import may bring them in either order. */
export function linkSuccession(db: Database, memory: Memory): void {
  const link = (later: Memory, earlier: Memory) =>
    db.run('UPDATE memories SET superseded_by = ? WHERE id = ? AND superseded_by IS NULL', later.id, earlier.id);
  const neighbours = subjectFiles(memory)
    .slice(0, 5)
    .flatMap((path) => memoriesOfFile(db, memory.project, path, 10));
  for (const other of neighbours) {
    const lead = Date.parse(memory.created_at) - Date.parse(other.created_at);
    if (other.kind !== 'turn' || lead === 0) continue;
    // One whose time has not come yet was made before the clock was set back.
    const isLater = lead > 0 || (isAhead(other) && !isAhead(memory));
    const [later, earlier] = isLater ? [memory, other] : [other, memory];
    if (supersedes(later, earlier) && !leadsTo(db, later.id, earlier.id)) link(later, earlier);
  }
}

export interface Checked {
  memory: Memory;
  verdict: Verdict;
}

const MAX_VERSIONS = 8;

/** A memory is later than those that it supersedes, whatever the clock said. */
function timeOf(memory: Memory, versions: Memory[]): number {
  const others = versions.filter((version) => version !== memory);
  const earlier = others.filter(({ superseded_by }) => superseded_by === memory.id);
  return Math.max(Date.parse(memory.created_at), ...earlier.map((version) => timeOf(version, others) + 1));
}

/** Of a memory and those linked with it, the one that speaks for this checkout: the latest that holds, else the latest. */
export async function versionInForce(db: Database, memory: Memory, verify: Verify, before = 1 / 0): Promise<Checked> {
  const versions = [memory];
  for (const { id, superseded_by } of versions) {
    const earlier = db.all<{ id: string }>('SELECT id FROM memories WHERE superseded_by = ?', id).map((row) => row.id);
    for (const linked of [superseded_by, ...earlier]) {
      const isNew = linked && !versions.some((version) => version.id === linked);
      const other = isNew && (versions.length < MAX_VERSIONS || linked === superseded_by) && memoryById(db, linked);
      if (other && Date.parse(other.created_at) < before) versions.push(other);
    }
  }
  let latest: Checked | undefined;
  // One with nothing worth keeping does not hide one that holds.
  versions.sort((a, b) => Number(!!a.trivial) - Number(!!b.trivial) || timeOf(b, versions) - timeOf(a, versions));
  for (const version of versions) {
    const checked = { memory: version, verdict: await verify(version) };
    // No code can show that a memory without pins has stopped holding.
    if (['current', 'unpinned'].includes(checked.verdict.freshness)) return checked;
    latest ??= checked;
  }
  return latest ?? { memory, verdict: await verify(memory) };
}

/** The memories of a file, each as the version of it that is in force. */
export async function knownOfFile(
  db: Database,
  project: string,
  path: string,
  limit: number,
  verify: Verify,
): Promise<Checked[]> {
  const found = new Map<string, Checked>();
  for (const memory of memoriesOfFile(db, project, path, limit)) {
    const checked = await versionInForce(db, memory, verify);
    found.set(checked.memory.id, checked);
  }
  return [...found.values()];
}
