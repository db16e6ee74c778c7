// A model's rewrite is kept apart from the memory as captured, so that a follow-up can change one and keep the other.
import type { Database } from '../../base/database';
import type { Decision, Memory } from '../memory';
import { memoryById } from '../memory-store';

export interface Rewrite {
  model: string;
  /** The model found nothing worth keeping. */
  trivial?: boolean;
  goal?: string;
  reasoning_trace: string[];
  decisions: Decision[];
  constraints: string[];
  dead_ends: string[];
  keywords: string[];
}

export interface RewriteState {
  /** The memory as it would be with no model, and what was left out of it for having drifted. */
  captured: Memory;
  strays: string[];
  /** The captured memory that a model was last asked about, with or without result. */
  asked?: Memory;
  calls: number;
  /** The latest rewrite, the captured memory that it was made from, and the endpoint that made it. */
  result?: { rewrite: Rewrite; of: Memory; baseUrl: string };
}

/** Model calls for one task, however many follow-ups it has. What later ones add is stored without a rewrite. */
const MAX_CALLS = 6;
/** Less than this, such as "Committed.", is not worth a call. */
const MIN_NEW_CHARACTERS = 120;

export function readSavedRewriteState(db: Database, id: string): RewriteState | undefined {
  const text = db.value<string>('SELECT state FROM rewrites WHERE id = ?', id);
  return text ? JSON.parse(text) : undefined;
}

export function saveRewriteState(db: Database, state: RewriteState): void {
  db.run('INSERT OR REPLACE INTO rewrites VALUES (?, ?)', state.captured.id, JSON.stringify(state));
}

/** Undefined for a memory that no model may rewrite: one from git or from a person, or one that came rewritten. */
export function readRewriteState(db: Database, id: string): RewriteState | undefined {
  const stored = memoryById(db, id);
  if (stored?.kind !== 'turn' || stored.corrected_by !== undefined) return undefined;
  return readSavedRewriteState(db, id) ?? (stored.written_by ? undefined : { captured: stored, strays: [], calls: 0 });
}

const added = <Item>(now: readonly Item[], before: readonly Item[], toText: (item: Item) => string = String) =>
  now.filter((item) => !before.some((old) => toText(old) === toText(item)));

const changeFingerprint = ({ files, commands }: Memory) =>
  JSON.stringify([files.flatMap(({ path, action }) => (action === 'read' ? [] : path)).sort(), commands]);

const hasNewContent = (now: Memory, before: Memory): boolean =>
  changeFingerprint(now) !== changeFingerprint(before) ||
  now.goal.length - before.goal.length + added(now.reasoning_trace, before.reasoning_trace).join('').length >=
    MIN_NEW_CHARACTERS;

export const wantsRewrite = ({ captured, asked, calls }: RewriteState): boolean =>
  !asked || (calls < MAX_CALLS && hasNewContent(captured, asked));

/** The rewrite, with whatever has been captured since. */
export function applyRewrite({ captured, result }: RewriteState): Memory {
  if (!result) return captured;
  const { model, trivial, goal, ...words } = result.rewrite;
  if (trivial) return hasNewContent(captured, result.of) ? captured : { ...captured, written_by: model, trivial };
  const since = added(captured.reasoning_trace, result.of.reasoning_trace);
  const trace = words.reasoning_trace.length > 0 ? words.reasoning_trace : result.of.reasoning_trace;
  return {
    ...captured,
    ...words,
    written_by: model,
    ...(goal && { goal, request: captured.goal }),
    // The outcome comes first, and a follow-up that changed files has the latest word on it.
    reasoning_trace: since[0] === captured.reasoning_trace[0] ? [...since, ...trace] : [...trace, ...since],
    decisions: [...added(captured.decisions, result.of.decisions, ({ choice }) => choice), ...words.decisions],
    constraints: [...added(captured.constraints, result.of.constraints), ...words.constraints],
  };
}
