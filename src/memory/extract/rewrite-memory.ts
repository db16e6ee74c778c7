// Has a model rewrite one memory. Whatever goes wrong, the stored memory stays whole.
import type { Database } from '../../base/database';
import { mapStrings, redact } from '../../base/redact';
import { type Asker, ask } from '../../models/ask';
import { openSearchIndex } from '../../search/search-index';
import { listBriefings } from '../briefing-log';
import { reviseMemory } from '../capture/save-task';
import { type Memory, subjectFiles } from '../memory';
import { memoriesByFile, memoryById, memoryByKey } from '../memory-store';
import { redactMemory } from '../redact-memory';
import { ANSWER, MAX_OLDER, questionFor, toRewrite } from './question';
import { readRewriteState, readSavedRewriteState, saveRewriteState, wantsRewrite } from './rewrites';

export type RewriteOutcome = 'rewritten' | 'trivial' | 'unusable' | 'skipped';

/** A model may not supersede what a person wrote or corrected, nor another author's memory. */
const mayBeSuperseded = (older: Memory, by: Memory): boolean =>
  older.kind === 'turn' &&
  older.corrected_by === undefined &&
  older.author === by.author &&
  !older.superseded_by &&
  Date.parse(older.created_at) < Date.parse(by.created_at);

/**
 * Memories that this one might contradict. So that no new text goes to the provider, they are limited to those that
 * this session was briefed with or that this endpoint rewrote.
 */
function olderMemories(db: Database, memory: Memory, baseUrl: string): Memory[] {
  const { host, session = '', project, task } = memory;
  const briefed = listBriefings(db, host, session).flatMap(({ file, memories }): string[] =>
    file ? [] : JSON.parse(memories),
  );
  const found = [
    ...openSearchIndex(db)
      .search(project, { text: task, limit: 10 })
      .map(({ key }) => memoryByKey(db, key)),
    ...subjectFiles(memory)
      .slice(0, 5)
      .flatMap((path) => memoriesByFile(db, project, path, 5)),
    ...briefed.slice(-10).map((id) => memoryById(db, id)),
  ].filter((older): older is Memory => older?.project === project && mayBeSuperseded(older, memory));
  return [...new Map(found.map((older) => [older.id, older])).values()]
    .filter(({ id }) => briefed.includes(id) || readSavedRewriteState(db, id)?.result?.baseUrl === baseUrl)
    .slice(0, MAX_OLDER);
}

/** Throws if the model could not be reached, so that the job is retried. `force` asks even if it was asked before. */
export async function rewriteMemory(asker: Asker, id: string, force = false): Promise<RewriteOutcome> {
  const { db, model } = asker;
  const state = readRewriteState(db, id);
  const stored = memoryById(db, id);
  if (!state || !stored || !(force || wantsRewrite(state))) return 'skipped';
  const older = olderMemories(db, stored, model.baseUrl);
  const safe = {
    ...state,
    captured: await redactMemory(state.captured),
    strays: await mapStrings(state.strays, redact),
  };
  const question = questionFor(safe, await Promise.all(older.map(redactMemory)));
  const answer = (await ask(asker, question, ANSWER)) ?? (await ask(asker, question, ANSWER));
  const rewrite = answer && (await toRewrite(answer, state.captured, model.id));

  return db.write(() => {
    // It may have been forgotten, corrected or followed up meanwhile.
    const latest = readRewriteState(db, id);
    if (!latest) return 'skipped';
    // A later answer that calls the task trivial does not replace an earlier, useful rewrite.
    const isKept = rewrite && !(rewrite.trivial && latest.result && !latest.result.rewrite.trivial);
    const result = isKept ? { rewrite, of: state.captured, baseUrl: model.baseUrl } : latest.result;
    const next = { ...latest, asked: state.captured, calls: latest.calls + 1, result };
    saveRewriteState(db, next);
    if (!answer) return 'unusable';
    reviseMemory(db, next);
    if (!answer.worth_keeping) return 'trivial';
    for (const number of answer.contradicts) {
      const contradicted = memoryById(db, older[number - 1]?.id ?? '');
      if (!contradicted || !mayBeSuperseded(contradicted, stored) || stored.status === 'partial') continue;
      db.run('UPDATE memories SET superseded_by = ? WHERE id = ?', id, contradicted.id);
    }
    return 'rewritten';
  });
}
