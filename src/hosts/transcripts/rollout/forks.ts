// A fork's rollout may open with a copy of its parent's. Nothing marks where the copy ends, and its rows bear the time
// of the fork.
import { asString } from '../../../base/json';
import { rowTime } from '../rows';
import { findThreadFile, timeOfId } from './files';
import { isPrompt, messageText, type RolloutRow, rolloutRows } from './rollout-rows';

/** No model answers sooner than this, and a copied row follows the one before it within a millisecond or two. */
const QUICKEST_ANSWER_MS = 200;

interface TurnOpening {
  first: RolloutRow;
  prompt?: string;
  /** The model's first message or call. */
  answer?: RolloutRow;
}

async function* turnOpenings(path: string): AsyncGenerator<TurnOpening> {
  let opening: TurnOpening | undefined;
  for await (const row of rolloutRows(path)) {
    if (row.opensTurn && opening) yield opening;
    if (row.opensTurn) opening = { first: row };
    if (opening && isPrompt(row)) opening.prompt ??= messageText(row);
    if (opening && /^(?:agent_message|AgentMessage|wire:\w+_call)$/.test(row.kind)) opening.answer ??= row;
  }
  if (opening) yield opening;
}

/** A prompt that is sent again in the fork gets another answer. */
const fingerprint = ({ prompt, answer }: TurnOpening) =>
  JSON.stringify([prompt, answer && (answer.fields.call_id ?? messageText(answer))]);

async function fingerprintsIn(path: string | undefined): Promise<Set<string> | undefined> {
  if (!path) return undefined;
  const found = new Set<string>();
  for await (const opening of turnOpenings(path)) found.add(fingerprint(opening));
  return found;
}

interface Copy {
  /** Rows that end before this offset are not the fork's own. */
  until: number;
  /** The copied turns. Empty unless the parent's own rollout is there too. */
  duplicates: string[];
}

/** `header` is the fork's own `session_meta`. */
export async function findCopy(path: string, header: RolloutRow, parent: string): Promise<Copy> {
  const forkedAt = timeOfId(asString(header.fields.id)) ?? rowTime(header.fields, header.at);
  const parentFile = findThreadFile(path, parent, forkedAt);
  let inParent: Promise<Set<string> | undefined> | undefined;

  async function isCopy(opening: TurnOpening): Promise<boolean> {
    const { first, answer } = opening;
    const startedAt = timeOfId(first.turn);
    if (startedAt !== undefined) return startedAt < forkedAt;
    inParent ??= fingerprintsIn(parentFile);
    const isInstant = first.at < forkedAt || (answer?.at ?? first.at) - first.at < QUICKEST_ANSWER_MS;
    return (await inParent)?.has(fingerprint(opening)) ?? isInstant;
  }

  const duplicates = new Set<string>();
  for await (const opening of turnOpenings(path)) {
    const { turn = '', end } = opening.first;
    // Without ids, turns are named by their times, and the first of its own may share that of the copy.
    if (!(await isCopy(opening))) return { until: end, duplicates: [...duplicates].filter((id) => id !== turn) };
    if (parentFile) duplicates.add(turn);
  }
  return { until: Number.POSITIVE_INFINITY, duplicates: [...duplicates] };
}
