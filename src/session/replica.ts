import { livePresences } from '../chat/presence';
import { claimQuestion } from '../sync/claims';
import { allShares, type Replica } from '../sync/links';
import type { Grant } from '../sync/protocol';
import type { Grove } from './grove';
import { queueEmbedding } from './memory/queue-embedding';
import { erase } from './upkeep';

/** A session with no event for this long counts as ended, unless chat can see that its process is running. */
const SILENCE_MS = 30 * 60_000;

export function hasLiveSession({ db, chat }: Grove, now: number): boolean {
  const sql = 'SELECT 1 FROM live_sessions WHERE seen_at BETWEEN ? AND ? AND ended_at IS NULL';
  return !!db.get(sql, now - SILENCE_MS, now + SILENCE_MS) || livePresences(chat, now).length > 0;
}

export const openReplica = (grove: Grove): Replica => ({
  env: grove.env,
  db: grove.db,
  chat: grove.chat,
  exclude: () => grove.settings().exclude,
  isInUse: () => hasLiveSession(grove, Date.now()),
  erase: (memory) => erase(grove, memory, Date.now()),
});

/** After a pull, so that teammates' memories are found by meaning too. */
export const embedShared = (grove: Grove): Promise<void> =>
  queueEmbedding(
    grove,
    allShares(grove.db).map(({ project }) => project),
  );

/** See `claimQuestion`. `team` is the team that shares the question's channel. */
export const claimAcrossTeam = (
  grove: Grove,
  team: string,
  question: string,
  agent: string,
  ms: number,
): Promise<Grant> => claimQuestion(openReplica(grove), team, question, agent, ms);
