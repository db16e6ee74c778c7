// A rewind leaves its turns in Claude Code's transcript, and no row of its own. It shows only in the next prompt, which
// follows on from the same row as an earlier prompt did. A branch of any other shape is no rewind: parallel tool calls
// make them, and so does resuming. Nor is a new root, which a compaction makes.
import { open } from 'node:fs/promises';
import { asObject, asString, type JsonObject } from '../../base/json';

const CHUNK_BYTES = 256 * 1024;
const MAX_LOOK_BACK_BYTES = 64 * 1024 * 1024;
const MAX_ROWS_BETWEEN_TURNS = 100;
const MAX_TURNS = 1000;
/** Stands for the place before a conversation's first row. */
const START = '';

export interface SeenTurn {
  id: string;
  row: string;
  session: unknown;
  /** The rows that its prompt follows on from, back to the last message. */
  follows: string[];
}

export const isFirstTurn = (row: JsonObject) => asObject(row.turnPosition).turnIndex === 1;

/** Is given the main loop's rows in order. */
export function createRewindFinder() {
  const turns: SeenTurn[] = [];
  /** The parent of each note and attachment since the last message. */
  const parents = new Map<string, string>();
  let isLinked = false;

  /** Some versions write earlier rows again when they resume or compact. */
  const isRepeated = ({ uuid }: JsonObject) => turns.some(({ row }) => row === uuid);

  function follows(row: JsonObject): string[] {
    // After a rewind to the very first prompt, the next one is linked to the old end, and only its number tells.
    if (isFirstTurn(row) || row.parentUuid === null) return [START];
    const rows: string[] = [];
    for (let id = asString(row.parentUuid); id && !rows.includes(id); id = parents.get(id)) rows.push(id);
    return rows;
  }

  return {
    follows,
    /** The turns that a prompt's row takes back. */
    takenBackBy(row: JsonObject): SeenTurn[] {
      if (isRepeated(row)) return [];
      const rows = follows(row);
      // Accepting a plan may start afresh in the same file. And a writer that links no rows says nothing with null.
      if (row.planContent || (rows[0] === START && !isFirstTurn(row) && !isLinked)) return [];
      const at = turns.findIndex(
        (turn) => turn.session === row.sessionId && turn.follows.some((id) => rows.includes(id)),
      );
      return at < 0 ? [] : turns.splice(at);
    },
    /** `turn` is given for a row that begins one. */
    add(row: JsonObject, turn?: string): void {
      const id = asString(row.uuid);
      const parent = asString(row.parentUuid);
      if (!id) return;
      if (turn && turn !== turns.at(-1)?.id && !isRepeated(row))
        turns.push({ id: turn, row: id, session: row.sessionId, follows: follows(row) });
      if (turns.length > MAX_TURNS) turns.shift();
      isLinked = !!parent;
      const isNote = row.type === 'system' || row.type === 'attachment' || (row.isMeta && !turn);
      if (row.type === 'progress') return;
      if (!isNote || parents.size > MAX_ROWS_BETWEEN_TURNS) parents.clear();
      if (isNote && parent) parents.set(id, parent);
    },
  };
}

/**
 * Where to begin reading so as to see all that came after a row, for a reader that started further on. It is nearly
 * always the row just before, so this searches backwards from `end`. Undefined if the row is not found.
 */
export async function offsetOfRow(path: string, id: string, end: number): Promise<number | undefined> {
  const limit = Math.max(0, end - MAX_LOOK_BACK_BYTES);
  if (id === START) return limit;
  const mark = Buffer.from(`"uuid":${JSON.stringify(id)}`);
  const file = await open(path);
  try {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES + mark.length);
    for (let to = end; to > limit; to -= CHUNK_BYTES) {
      const position = Math.max(limit, to - CHUNK_BYTES);
      const { bytesRead } = await file.read(buffer, 0, to - position + mark.length, position);
      const at = buffer.subarray(0, bytesRead).indexOf(mark);
      if (at >= 0) return position + at;
    }
    return undefined;
  } finally {
    await file.close();
  }
}
