import { CHANGE, type Change, type PushOutcome, withLocalTime } from '../../sync/protocol';
import { describeValidationError, httpError } from './http-error';
import { type Actor, changeTeam } from './log';
import { putMemories, putRetraction, refused } from './memories';
import { putMessage } from './messages';
import type { TeamStore } from './store';

const changedId = (change: Change): string =>
  change.kind === 'memory' ? change.record.id : change.kind === 'message' ? change.message.id : change.id;

/** Takes a client's changes in one transaction. One that is not valid is refused alone, so it cannot block a queue. */
export function push(store: TeamStore, actor: Actor, given: readonly unknown[], skew: number): Promise<PushOutcome[]> {
  const parsed = given.map((change) => CHANGE.safeParse(change));
  const changes = parsed.flatMap(({ data }) => data ?? []);
  if (new Set(changes.map(changedId)).size < changes.length)
    throw httpError(400, 'A request changes each id only once.');
  return changeTeam(store, actor, 'member', async (log) => {
    const memories = changes.filter((change) => change.kind === 'memory');
    const memoryOutcomes = await putMemories(log, memories);
    const outcomes: PushOutcome[] = [];
    for (const { data, error } of parsed) {
      if (error) outcomes.push(refused(describeValidationError(error)));
      else if (data.kind === 'memory') outcomes.push(...memoryOutcomes.splice(0, 1));
      else if (data.kind === 'retract') outcomes.push(await putRetraction(log, data.id));
      else outcomes.push(await putMessage(log, withLocalTime(data.message, skew)));
    }
    return outcomes;
  });
}
