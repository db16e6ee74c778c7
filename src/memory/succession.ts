// A later memory of the same task and the same code supersedes the earlier one. It is only a link: both are kept.
import type { Database } from '../base/database';
import { contentTerms, isCommonTerm } from '../search/terms';
import { type Memory, subjectFiles } from './memory';
import { memoriesByFile, memoryById } from './memory-store';
import type { Verdict, Verify } from './pins/verify';

/** Leaves out numbers, which differ when a task sets the same value again, and words that are common to all requests. */
function topicWords({ task }: Memory): Set<string> {
  const words = contentTerms(task).filter((term) => /[^\d.]/.test(term));
  const distinctive = words.filter((term) => !isCommonTerm(term));
  return new Set(distinctive.length > 0 ? distinctive : words);
}

function topicSimilarity(a: Memory, b: Memory): number {
  const ours = topicWords(a);
  const theirs = topicWords(b);
  return [...ours].filter((word) => theirs.has(word)).length / Math.max(1, Math.min(ours.size, theirs.size));
}

const lineKeys = ({ pins }: Memory, side: 'pinned' | 'removed') =>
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
  const similarity = topicSimilarity(later, earlier);
  if (later.pins.length + earlier.pins.length === 0) return later.task.toLowerCase() === earlier.task.toLowerCase();
  const touched = new Set([...lineKeys(later, 'pinned'), ...lineKeys(later, 'removed')]);
  // Two branches that each rewrite the same line are about the same code too.
  const overlap = Math.max(
    ...(['pinned', 'removed'] as const).map((side) => {
      const lines = lineKeys(earlier, side);
      return lines.filter((line) => touched.has(line)).length / Math.max(1, lines.length);
    }),
  );
  return (overlap >= 0.5 && similarity >= 0.5) || (overlap > 0 && similarity >= 0.8);
}

const isInFuture = ({ created_at }: Memory) => Date.parse(created_at) > Date.now();

/** Whether `to` supersedes `from`, directly or through others. */
function leadsTo(db: Database, from: string, to: string): boolean {
  const sql = `WITH RECURSIVE chain (id) AS (SELECT ? UNION SELECT superseded_by FROM memories JOIN chain USING (id))
    SELECT 1 FROM chain WHERE id = ?`;
  return !!db.get(sql, from, to);
}

/** Links a captured memory with others of its task. An import may bring them in either order. */
export function linkSuperseded(db: Database, memory: Memory): void {
  const link = (later: Memory, earlier: Memory) =>
    db.run('UPDATE memories SET superseded_by = ? WHERE id = ? AND superseded_by IS NULL', later.id, earlier.id);
  const neighbours = subjectFiles(memory)
    .slice(0, 5)
    .flatMap((path) => memoriesByFile(db, memory.project, path, 10));
  for (const other of neighbours) {
    const ageGap = Date.parse(memory.created_at) - Date.parse(other.created_at);
    if (other.kind !== 'turn' || ageGap === 0) continue;
    // A memory dated in the future was made before the clock was set back, so it is really the earlier one.
    const isLater = ageGap > 0 || (isInFuture(other) && !isInFuture(memory));
    const [later, earlier] = isLater ? [memory, other] : [other, memory];
    if (supersedes(later, earlier) && !leadsTo(db, later.id, earlier.id)) link(later, earlier);
  }
}

export interface VerifiedMemory {
  memory: Memory;
  verdict: Verdict;
}

const MAX_VERSIONS = 8;

/** A memory is later than those that it supersedes, whatever the clock said. */
function effectiveTime(memory: Memory, versions: Memory[]): number {
  const others = versions.filter((version) => version !== memory);
  const earlier = others.filter(({ superseded_by }) => superseded_by === memory.id);
  return Math.max(Date.parse(memory.created_at), ...earlier.map((version) => effectiveTime(version, others) + 1));
}

/** Among a memory and those linked to it, the latest whose pins hold in this checkout, or failing that the latest. */
export async function applicableVersion(
  db: Database,
  memory: Memory,
  verify: Verify,
  before = Infinity,
): Promise<VerifiedMemory> {
  const versions = [memory];
  for (const { id, superseded_by } of versions) {
    const earlier = db.all<{ id: string }>('SELECT id FROM memories WHERE superseded_by = ?', id).map((row) => row.id);
    for (const linked of [superseded_by, ...earlier]) {
      const isNew = linked && !versions.some((version) => version.id === linked);
      const other = isNew && (versions.length < MAX_VERSIONS || linked === superseded_by) && memoryById(db, linked);
      if (other && Date.parse(other.created_at) < before) versions.push(other);
    }
  }
  let latest: VerifiedMemory | undefined;
  // Trivial memories sort last, so that one never hides a useful earlier version.
  versions.sort(
    (a, b) => Number(!!a.trivial) - Number(!!b.trivial) || effectiveTime(b, versions) - effectiveTime(a, versions),
  );
  for (const version of versions) {
    const checked = { memory: version, verdict: await verify(version) };
    // A memory without pins cannot be shown to be out of date, so it counts as holding.
    if (['current', 'unpinned'].includes(checked.verdict.freshness)) return checked;
    latest ??= checked;
  }
  return latest ?? { memory, verdict: await verify(memory) };
}

/** The memories of a file, each replaced by the version that applies to this checkout. */
export async function verifiedMemoriesByFile(
  db: Database,
  project: string,
  path: string,
  limit: number,
  verify: Verify,
): Promise<VerifiedMemory[]> {
  const found = new Map<string, VerifiedMemory>();
  for (const memory of memoriesByFile(db, project, path, limit)) {
    const checked = await applicableVersion(db, memory, verify);
    found.set(checked.memory.id, checked);
  }
  return [...found.values()];
}
