// Which turns the user has taken back. Older versions add a row that counts prompts from the end. Newer ones leave the
// file as it is, and go on in another, whose header says where the kept part ends.
import { asNumber, asObject } from '../../../base/json';
import { earlierThreadFiles } from './files';
import { isPrompt, type RolloutRow, rolloutRows } from './rollout-rows';

/** `rows` are the thread's own, from the first, and `end` is the offset just past the `thread_rolled_back` row. */
export async function rolledBackTurns(rows: AsyncIterable<RolloutRow>, end: number): Promise<string[]> {
  const standing: { turn: string; isPrompt: boolean }[] = [];
  for await (const row of rows) {
    if (isPrompt(row) && standing.at(-1)?.turn === row.turn && !standing.at(-1)?.isPrompt) standing.pop();
    if (row.turn && (row.opensTurn || isPrompt(row))) standing.push({ turn: row.turn, isPrompt: isPrompt(row) });
    if (row.kind !== 'thread_rolled_back') continue;
    const dropped: string[] = [];
    for (let left = asNumber(row.fields.num_turns) ?? 0; left > 0 && standing.length > 0; ) {
      const last = standing.pop();
      if (last) dropped.unshift(last.turn);
      if (last?.isPrompt) left--;
    }
    // A turn has several prompts if the user typed while it ran, and stands as long as its first does.
    const stands = (turn: string) => standing.some((entry) => entry.turn === turn);
    if (row.end >= end) return [...new Set(dropped)].filter((turn) => !stands(turn));
  }
  return [];
}

/** The turns in the thread's earlier files that the file with this header leaves out. */
export async function revertedTurns(path: string, { fields }: RolloutRow): Promise<string[]> {
  const keptUntil = asNumber(asObject(fields.history_base).end_ordinal_exclusive) ?? 0;
  const turns = new Set<string>();
  for (const file of earlierThreadFiles(path))
    for await (const { opensTurn, turn, ordinal = -1 } of rolloutRows(file))
      if (opensTurn && turn && ordinal >= keptUntil) turns.add(turn);
  return [...turns];
}
