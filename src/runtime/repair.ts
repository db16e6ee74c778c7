// What a repair of runs.db does once the readable rows are saved.
import type { Database } from '../base/database';
import type { Loss, StoreKind } from '../base/repair/salvage';
import { clearIndex, GARBLED_INDEX } from '../search/rebuild';
import { openSearchIndex } from '../search/search-index';
import { MAX_INDEXED_PARTS, passageDocument } from './paging/pages';
import { MIGRATIONS, NEW_STATE } from './run-store';
import { type RunStepBody, type ToolCall, toolCallsIn, transcribe } from './steps';

const LOST = 'This step was lost when the store was damaged.';

/** A session's steps are numbered without gaps, and providers refuse a call without its result, or the reverse. */
function fillGaps(db: Database, run: number, firstLive: number): void {
  const rows = db.all<{ seq: number; body: string }>('SELECT seq, body FROM steps WHERE run = ? ORDER BY seq', run);
  const last = Math.max(rows.at(-1)?.seq ?? 0, firstLive - 1);
  if (rows.length === last) return;
  const saved = new Map(rows.map(({ seq, body }): [number, RunStepBody] => [seq, JSON.parse(body)]));
  let open: ToolCall[] = [];
  /** The call whose result had this place, if any: one that no saved result before the next reply answers. */
  function unanswered(seq: number): ToolCall | undefined {
    const answered = new Set<string>();
    for (let at = seq + 1; at <= last && saved.get(at)?.kind !== 'reply'; at++) {
      const step = saved.get(at);
      if (step?.kind === 'result') answered.add(step.callId);
    }
    return open.find(({ toolCallId }) => !answered.has(toolCallId));
  }
  function standIn(seq: number, step?: RunStepBody): RunStepBody {
    if (step) return { kind: 'note', text: transcribe(step) };
    const call = unanswered(seq);
    if (!call) return { kind: 'note', text: LOST };
    return { kind: 'result', callId: call.toolCallId, tool: call.toolName, text: LOST, failed: true };
  }
  for (let seq = 1; seq <= last; seq++) {
    const found = saved.get(seq);
    const isSound = found && (found.kind !== 'result' || open.some(({ toolCallId }) => toolCallId === found.callId));
    const step = isSound ? found : standIn(seq, found);
    if (step !== found)
      db.run('INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?)', run, seq, step.kind, JSON.stringify(step));
    if (step.kind === 'reply') open = toolCallsIn(step.parts);
    if (step.kind === 'result') open = open.filter(({ toolCallId }) => toolCallId !== step.callId);
  }
  // A thinking signature covers all that came before it.
  db.run("UPDATE runs SET state = json_set(state, '$.unsigned', ?) WHERE key = ?", BigInt(last), run);
}

function rebuild(db: Database, losses: ReadonlyMap<string, Loss>): string[] {
  db.write(() => {
    for (const table of ['steps', 'pages', 'passages', 'images'])
      db.run(`DELETE FROM ${table} WHERE run NOT IN (SELECT key FROM runs)`);
    db.run("INSERT OR IGNORE INTO pages SELECT run, page, 'A page', max(part) FROM passages GROUP BY run, page");
    // Only the old index knows which passages were left out of it, as copies of others.
    const wasIndexed = losses.has('search_passages')
      ? `part <= ${MAX_INDEXED_PARTS}`
      : 'key IN (SELECT key FROM search_passages)';
    const indexed = new Set(
      db.all<{ key: number }>(`SELECT key FROM passages WHERE ${wasIndexed}`).map(({ key }) => key),
    );
    clearIndex(db, 'passages');
    const runs = "SELECT key, id, updated, state ->> 'firstLive' AS firstLive FROM runs";
    for (const run of db.all<{ key: number; id: string; updated: number; firstLive: number }>(runs)) {
      if (losses.has('steps')) fillGaps(db, run.key, run.firstLive);
      const documents = db
        .all<{ key: number; text: string }>('SELECT key, text FROM passages WHERE run = ? ORDER BY key', run.key)
        .flatMap(({ key, text }) => (indexed.has(key) ? passageDocument(key, JSON.parse(text), run.updated) : []));
      if (documents.length > 0) openSearchIndex(db).put(run.id, documents);
    }
  });
  return losses.get('runs')?.inPart
    ? ['Resume a session that was restored in part with `-m`, to name its model again.']
    : [];
}

export const RUN_STORE: StoreKind = {
  migrations: MIGRATIONS,
  derived: /^search_|^pages$/,
  json: { runs: 'state', steps: 'body', passages: 'text' },
  garbled: GARBLED_INDEX,
  nouns: {
    runs: ['session', 'sessions'],
    steps: ['step', 'steps'],
    passages: ['part of a page', 'parts of pages'],
    images: ['image', 'images'],
  },
  complete: {
    runs: ({ updated = 0n }) => ({ title: 'A repaired session', created: updated, state: JSON.stringify(NEW_STATE) }),
  },
  rebuild,
};
