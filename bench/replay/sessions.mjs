// Reads a clone's Claude Code sessions as turns. It shares no code with Grove's own transcript reader, so that a change
// to Grove cannot change what it is measured against.

const BLOBS_AT_ONCE = 40;
const NOT_TYPED =
  /^\s*(<(command-|local-command|task-notification|bash-|teammate|system-reminder|user-prompt-submit)|\[Request interrupted|This session is being continued|Caveat:|Operation stopped by hook)/;

export const contentText = (content) =>
  typeof content === 'string' ? content : (content ?? []).flatMap((block) => block.text ?? []).join('\n');

/** Passes over blobs that the clone lacks. */
function* readBlobs(git, blobs) {
  for (let from = 0; from < blobs.length; from += BLOBS_AT_ONCE) {
    const output = git(['cat-file', '--batch'], `${blobs.slice(from, from + BLOBS_AT_ONCE).join('\n')}\n`);
    for (let at = 0; at < output.length; ) {
      const start = output.indexOf('\n', at) + 1;
      const size = Number(output.toString('utf8', at, start).split(' ')[2]);
      if (size >= 0) yield output.subarray(start, start + size);
      at = size >= 0 ? start + size + 1 : start;
    }
  }
}

/** The longest copy of each session's transcript, by session id. */
function longestTranscripts(clone) {
  const longest = new Map();
  for (const blob of readBlobs(clone.git, clone.transcriptBlobs())) {
    // A resumed session opens with rows of the one before it, so the last id is its own.
    const at = blob.lastIndexOf('"sessionId":"');
    const id = at >= 0 && /^"sessionId":"([\da-f-]{36})"/.exec(blob.toString('utf8', at, at + 50))?.[1];
    const isLonger = id && blob.length > (longest.get(id)?.length ?? 0);
    if (isLonger && blob.includes('"parentUuid"')) longest.set(id, Buffer.from(blob));
  }
  return longest;
}

function parseRow(line) {
  try {
    return JSON.parse(line);
  } catch {
    return [];
  }
}

/** What the user typed in this row, if anything. */
function typedPrompt({ type, message, isSidechain, isMeta, isCompactSummary }) {
  const content = message?.content;
  const isToolResult = content?.some?.((block) => block.type === 'tool_result');
  if (type !== 'user' || isSidechain || isMeta || isCompactSummary || isToolResult) return '';
  const text = contentText(content).trim();
  return NOT_TYPED.test(text) ? '' : text;
}

/** `seenPrompts` has the prompts of the sessions read so far, which a resumed or forked session repeats. */
function splitIntoTurns(id, rows, seenPrompts) {
  const session = { id, openingRows: [] };
  const turns = [];
  let at = 0;
  for (const row of rows) {
    at = Math.max(at, Date.parse(row.timestamp) || 0);
    const prompt = typedPrompt(row);
    if (prompt && !seenPrompts.has(row.uuid)) {
      seenPrompts.add(row.uuid);
      const isFirst = turns.length === 0;
      turns.push({ session, id: row.promptId ?? row.uuid, prompt, isFirst, startsAt: at, endsAt: at, rows: [] });
    }
    const turn = turns.at(-1);
    (turn?.rows ?? session.openingRows).push(row);
    if (turn && row.type === 'assistant') turn.endsAt = at;
  }
  return turns.map((turn) => ({ ...turn, isLast: turn === turns.at(-1) }));
}

/** The first `limit` turns of all sessions in time order, with each session's own folder replaced by `cwd`. */
export function readTurns(clone, cwd, limit) {
  const transcripts = longestTranscripts(clone);
  const seenPrompts = new Set();
  const turns = [...transcripts.keys()].sort().flatMap((id) => {
    const text = transcripts.get(id).toString();
    const folder = /"cwd":"([^"]+)"/.exec(text)?.[1] ?? cwd;
    return splitIntoTurns(id, text.replaceAll(folder, cwd).split('\n').flatMap(parseRow), seenPrompts);
  });
  return turns.sort((a, b) => a.startsAt - b.startsAt).slice(0, limit);
}
