import { errorMessage } from '../base/errors';
import { teamPath } from './client';
import { noteError, type Replica } from './links';
import type { Grant } from './protocol';
import { pushMessages } from './push';
import { connect } from './sync';

const TIMEOUT_MS = 5000;

/**
 * Asks the server for the lease on a question in a shared channel, or renews it; 0 ms releases it. If the server cannot
 * be reached the lease is not granted, and the result says when to ask again.
 */
export async function claimQuestion(
  replica: Replica,
  team: string,
  question: string,
  agent: string,
  ms: number,
): Promise<Grant> {
  try {
    const connection = await connect(replica);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    // A question that was asked on this machine may not have reached the server yet.
    await pushMessages(connection, team, signal);
    return await connection.call('POST', teamPath(team, 'claims', question), { agent, ms }, signal);
  } catch (error) {
    replica.db.writeSoon(() => noteError(replica.db, team, errorMessage(error)));
    return { granted: false, retry_ms: TIMEOUT_MS };
  }
}
