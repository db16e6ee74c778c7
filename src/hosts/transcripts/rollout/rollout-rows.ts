// The rows of a Codex rollout, in one form for every version of the format.
import { asArray, asNumber, asObject, asString, type JsonObject } from '../../../base/json';
import type { TranscriptCursor } from '../../../memory/capture/capture-turn';
import { readRows, rowTime } from '../rows';

export interface RolloutRow {
  /** The type of the event or of its item. For what passed between Codex and the model, `wire:` comes before it. */
  kind: string;
  fields: JsonObject;
  /** The turn that was running, or the last one. In versions that give turns no ids, the time of its prompt. */
  turn?: string;
  /** The turn that the row names. For a command or a subagent that ends late, it is an earlier one. */
  namedTurn?: string;
  /** The first row of a turn. */
  opensTurn: boolean;
  at: number;
  /** The offset of the next row. */
  end: number;
  /** Its place in the thread, which may go on over several files. */
  ordinal?: number;
}

const INSTRUCTIONS = /^\s*<(?:environment_context|user_instructions)>/;

export const contentText = (content: unknown): string =>
  asString(content) ??
  asArray(content)
    .flatMap((part) => asString(asObject(part).text) ?? [])
    .join('\n');

export const isPrompt = ({ kind }: Pick<RolloutRow, 'kind'>): boolean => /^(?:user_message|UserMessage)$/.test(kind);

export const endsTurn = ({ kind }: Pick<RolloutRow, 'kind'>): boolean => /^(?:task_complete|turn_aborted)$/.test(kind);

export const endsReview = ({ kind }: Pick<RolloutRow, 'kind'>): boolean =>
  /^(?:exited_review_mode|ExitedReviewMode)$/.test(kind);

export const messageText = ({ fields }: RolloutRow): string =>
  contentText(fields.content) || (asString(fields.message) ?? '');

/** The earliest rollouts open with a bare header. Their other rows are what the model saw and said, with no times. */
export const isBareHeader = (row: JsonObject): boolean =>
  !('type' in row) && ['id', 'timestamp', 'instructions'].every((key) => key in row);

function wrapBareRow(row: JsonObject): JsonObject {
  if (isBareHeader(row)) return { type: 'session_meta', payload: row };
  if (row.type !== 'message') return { type: 'response_item', payload: row };
  const message = contentText(row.content);
  if (row.role === 'assistant') return { type: 'event_msg', payload: { type: 'agent_message', message } };
  if (row.role === 'user' && !INSTRUCTIONS.test(message))
    return { type: 'event_msg', payload: { type: 'user_message', message } };
  const [, tagged, labelled] = /<cwd>(.+)<\/cwd>|^Current working directory: (.+)/m.exec(message) ?? [];
  return { type: 'turn_context', payload: { cwd: tagged ?? labelled } };
}

/** What the user asked for with `/review`. The prompt that Codex then gives its reviewer is no person's. */
function reviewRequest({ target }: JsonObject): string {
  return `/review ${asString(asObject(target).instructions) ?? ''}`.trim();
}

export async function* rolloutRows(
  path: string,
  cursor: TranscriptCursor = { offset: 0, torn: 0 },
  defaultTime?: number,
): AsyncGenerator<RolloutRow> {
  let bareHeader: JsonObject | undefined;
  // Only old versions leave it to the prompt to open a turn, and those have no hooks that would read from the middle.
  let hasTurnIds = cursor.offset > 0;
  let turn: string | undefined;
  let review: { request?: string } | undefined;
  for await (const { row: written, line } of readRows(path, cursor)) {
    if (line === 1 && isBareHeader(written)) bareHeader = written;
    const row = bareHeader ? wrapBareRow(written) : written;
    const payload = asObject(row.payload);
    let fields = payload.type === 'item_completed' ? asObject(payload.item) : payload;
    const type = asString(row.type === 'event_msg' || row.type === 'response_item' ? fields.type : row.type) ?? '';
    const kind = row.type === 'response_item' ? `wire:${type}` : type;

    if (/^(?:entered_review_mode|EnteredReviewMode)$/.test(kind)) review = { request: reviewRequest(fields) };
    if (endsReview({ kind }) || endsTurn({ kind })) review = undefined;
    if (review && isPrompt({ kind })) {
      // Some versions write it twice.
      if (!review.request) continue;
      fields = { message: review.request };
      review = {};
    }

    const namedTurn = asString(payload.turn_id);
    hasTurnIds ||= !!namedTurn;
    const opensTurn = hasTurnIds ? kind === 'task_started' : isPrompt({ kind });
    const stamp = bareHeader ? `line ${line}` : asString(row.timestamp);
    if (opensTurn || kind === 'turn_context' || isPrompt({ kind })) turn = namedTurn ?? (opensTurn ? stamp : turn);
    const at = bareHeader ? rowTime(bareHeader, defaultTime) + line : rowTime(row, defaultTime);
    yield {
      kind,
      fields,
      turn: turn ?? namedTurn,
      namedTurn,
      opensTurn,
      at,
      end: cursor.offset,
      ordinal: asNumber(row.ordinal),
    };
  }
}
