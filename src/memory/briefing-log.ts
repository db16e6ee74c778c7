// A log of what each session has been told, so that nothing is repeated and its token budget is kept.
import type { Database } from '../base/database';
import type { EventSource } from '../base/events';
import { estimateTokens } from '../base/text';
import type { Memory } from './memory';

const MAX_TOKENS_BETWEEN_COMPACTIONS = 6000;

export interface BriefingRow {
  at: number;
  turn: string | null;
  /** The file that a note was about; null for a briefing. */
  file: string | null;
  memories: string;
  text: string | null;
}

type BriefedAgent = Pick<EventSource, 'host' | 'session' | 'agent' | 'turn' | 'at'>;

export function logBriefing(
  db: Database,
  to: BriefedAgent,
  text: string | null,
  memories: readonly Pick<Memory, 'id'>[],
  file?: string,
): void {
  const ids = JSON.stringify(memories.map(({ id }) => id));
  const values = [to.host, to.session, to.agent ?? '', to.turn ?? null, to.at, file ?? null, ids, text];
  db.run('INSERT INTO briefings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)', ...values);
}

export interface BriefedContext {
  told: BriefingRow[];
  tokensLeft: number;
  /** Whether the memory is in the agent's context already, as a briefing or as its own work. */
  has(memory: Memory): boolean;
}

/** What an agent has been told since its last compaction. */
export function readBriefedContext(db: Database, { host, session, agent = '' }: BriefedAgent): BriefedContext {
  const mine = 'FROM briefings WHERE host = ?1 AND session = ?2 AND agent = ?3';
  const sql = `SELECT * ${mine} AND id >= coalesce((SELECT max(id) ${mine} AND text IS NULL), 0) ORDER BY id`;
  const told = db.all<BriefingRow>(sql, host, session, agent);
  const compactedAt = told[0]?.text === null ? told[0].at : 0;
  const ids = new Set(told.flatMap(({ memories }): string[] => JSON.parse(memories)));
  const isOwn = (memory: Memory) => !agent && memory.session === session && Date.parse(memory.updated_at) > compactedAt;
  return {
    told,
    tokensLeft: told.reduce((left, { text }) => left - estimateTokens(text ?? ''), MAX_TOKENS_BETWEEN_COMPACTIONS),
    has: (memory) => ids.has(memory.id) || isOwn(memory),
  };
}

/** The projects whose memories a session has been given since a time. */
export function briefedProjects(db: Database, host: string, session: string, since: number): string[] {
  const sql = `SELECT DISTINCT project FROM briefings, json_each(briefings.memories) CROSS JOIN memories ON memories.id = value
    WHERE host = ? AND session = ? AND at >= ?`;
  return db.all<{ project: string }>(sql, host, session, since).map(({ project }) => project);
}

export const listBriefings = (db: Database, host: string, session: string): BriefingRow[] =>
  db.all('SELECT * FROM briefings WHERE host = ? AND session = ? AND text IS NOT NULL ORDER BY id', host, session);
