// Which memories may leave the machine, and in what form.
import { join } from 'node:path';
import { findCheckout } from '../base/checkout';
import { homeDir } from '../base/paths';
import { excludedFolders, isWithin } from '../base/place';
import { projectKeys } from '../base/project';
import { redact } from '../base/redact';
import { clip, oneLine } from '../base/text';
import type { Memory } from '../memory/memory';
import type { Replica } from './links';
import { pathHider } from './local-paths';
import { isInProject, type SharedRecord } from './protocol';

const MAX_TITLE = 100;
/** A sentence that ends before this length does not end the title, or "Hi. Please fix the tax" would become "Hi." */
const MIN_TITLE = 24;

/** The first sentence of the request's first line. */
function sharedTitle({ kind, task, goal, request = goal }: Memory): string {
  if (kind === 'note') return task;
  const firstLine = oneLine(request.trim().split('\n')[0] ?? '');
  const line = firstLine && task.startsWith(firstLine) ? firstLine : task;
  const end = line.slice(MIN_TITLE).search(/(?<=[.!?])\s|(?<=[。！？])/);
  return end < 0 ? line : line.slice(0, MIN_TITLE + end);
}

/**
 * For a task, keeps only what the agent wrote. Decisions and constraints are also extracted from prompts, and prompts
 * are not shared.
 */
function sharedStatements(memory: Memory, title: string) {
  const { kind, reasoning_trace, decisions, constraints, goal, request = goal } = memory;
  if (kind === 'note' || memory.corrected_by !== undefined) return { reasoning_trace, decisions, constraints };
  const asked = oneLine(request);
  const quotesPrompt = (text: string) => asked.length > title.length && text.length > MIN_TITLE && asked.includes(text);
  const isAgentsOwn = (text: string) => !quotesPrompt(text) && !(asked.length > title.length && text.includes(asked));
  const trace = reasoning_trace.filter(isAgentsOwn);
  const isInAnswer = (text: string) => (memory.written_by ? isAgentsOwn(text) : trace.join('\n').includes(text));
  return {
    reasoning_trace: trace,
    decisions: decisions.filter(({ choice, reason }) => isInAnswer(choice) && isInAnswer(reason)),
    constraints: constraints.filter(isInAnswer),
    dead_ends: memory.dead_ends?.filter(isAgentsOwn),
  };
}

export type Sanitizer = <Value>(value: Value) => Promise<Value>;

/** Redacts every text in a value, and hides the paths of this machine. */
export function createSanitizer(roots: readonly string[], home: string): Sanitizer {
  const hidePaths = pathHider(roots, home);
  return async function clean<Value>(value: Value): Promise<Value> {
    if (typeof value === 'string') return hidePaths(await redact(value)) as Value;
    if (!value || typeof value !== 'object') return value;
    if (Array.isArray(value)) return (await Promise.all(value.map(clean))) as Value;
    const fields = Object.entries(value).map(async ([key, field]) => [key, await clean(field)]);
    return Object.fromEntries(await Promise.all(fields));
  };
}

/** Undefined for a memory that touches an excluded folder. */
export type Exporter = (memory: Memory) => Promise<SharedRecord | undefined>;

export function createExporter({ db, env, exclude }: Replica, project: string): Exporter {
  const clones = projectKeys(db, project).flatMap((key) => (key.startsWith('path:') ? key.slice(5) : []));
  const worktrees = db.all<{ root: string }>('SELECT DISTINCT root FROM live_sessions WHERE project = ?', project);
  const sanitize = createSanitizer([...clones, ...worktrees.map(({ root }) => root)], homeDir(env));
  const settings = exclude();
  const excluded = clones.flatMap((root) => excludedFolders(settings, findCheckout(root, env) ?? { root }, env));
  const isExcluded = (path: string) => clones.some((root) => isWithin(excluded, join(root, path)));
  const earlier = 'SELECT id FROM memories JOIN team_memories USING (id) WHERE superseded_by = ? AND mine LIMIT 50';

  return async (memory) => {
    const { id, revision, kind, status, commands, host, branch, keywords, trivial } = memory;
    if (kind === 'commit' || status === 'partial') return undefined;
    if (excluded.length > 0 && ['.', ...memory.files_touched].some(isExcluded)) return undefined;
    const title = sharedTitle(memory);
    const { task, ...words } = await sanitize({
      task: title,
      ...sharedStatements(memory, clip(title, MAX_TITLE)),
      commands,
      keywords,
    });
    return {
      id,
      revision,
      kind,
      task: clip(task, kind === 'note' ? 200 : MAX_TITLE),
      status,
      ...words,
      trivial,
      files: memory.files.filter(({ path }) => isInProject(path)),
      pins: memory.pins.filter(({ path }) => isInProject(path)),
      host: clip(host, 100),
      branch: branch && clip(branch, 300),
      created_at: new Date(memory.created_at).toISOString(),
      updated_at: new Date(memory.updated_at).toISOString(),
      corrected: memory.corrected_by !== undefined,
      supersedes: db.all<{ id: string }>(earlier, id).map((row) => row.id),
    };
  };
}
