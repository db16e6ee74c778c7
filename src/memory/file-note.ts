// What an agent is told on first touching a file that has a decision or a constraint on record.
import type { Database } from '../base/database';
import type { EventSource } from '../base/events';
import { estimateTokens } from '../base/text';
import { byline, decisionText } from './briefing';
import { logBriefing, readBriefedContext } from './briefing-log';
import type { Memory } from './memory';
import { memoriesByFile } from './memory-store';
import type { Verify } from './pins/verify';
import { fileName, quote } from './quote';
import { applicableVersion, type VerifiedMemory } from './succession';

const MAX_NOTES_PER_TURN = 5;
const MAX_LINES = 2;

function mainAdvice({ kind, goal, constraints, decisions }: Memory): string | undefined {
  return kind === 'note' ? goal : (constraints[0] ?? (decisions[0] && decisionText(decisions[0])));
}

interface NotedFile {
  project: string;
  path: string;
  /** Its path from the session's checkout, which need not be its own. */
  shown: string;
}

export async function fileNote(
  db: Database,
  to: EventSource,
  { project, path, shown }: NotedFile,
  verifier: () => Verify,
): Promise<string | undefined> {
  const advising = 'SELECT 1 FROM memory_files WHERE project = ? AND path = ? AND advises = 1';
  if (!db.get(advising, project, path)) return undefined;
  const { told, tokensLeft, has } = readBriefedContext(db, to);
  const notes = told.filter(({ file }) => file !== null);
  if (notes.some(({ file }) => file === shown) || tokensLeft < 100) return undefined;
  if (notes.filter(({ turn, text }) => text && turn === (to.turn ?? null)).length >= MAX_NOTES_PER_TURN)
    return undefined;

  const verify = verifier();
  const chosen: VerifiedMemory[] = [];
  for (const candidate of memoriesByFile(db, project, path, 6, true)) {
    const checked = await applicableVersion(db, candidate, verify);
    const { memory, verdict } = checked;
    const isUntold = !has(memory) && !chosen.some((other) => other.memory.id === memory.id);
    if (isUntold && verdict.freshness !== 'gone' && mainAdvice(memory) && chosen.push(checked) === MAX_LINES) break;
  }
  const lines = chosen.map(({ memory, verdict }) => {
    const caution = verdict.freshness === 'changed' ? '; its code has changed since' : '';
    return `On record for ${fileName(shown, 200)}: ${quote(mainAdvice(memory) ?? '', 240)} (${byline(memory, to.at)}${caution})`;
  });
  const note = `<grove-memory>${lines.join('\n')}</grove-memory>`;
  const text = lines.length > 0 && estimateTokens(note) <= tokensLeft ? note : '';
  // An empty note is logged too, so that the file is checked only once.
  logBriefing(db, to, text, text ? chosen.map(({ memory }) => memory) : [], shown);
  return text || undefined;
}
