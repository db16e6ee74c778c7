// Writes a session out of git as its host would have kept it, so that the usual transcript readers can read it.
import { appendFileSync, createWriteStream, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { asObject, tryParse } from '../../../base/json';
import { readLines } from '../../../base/lines';
import { agentInProgress, subagentFile } from '../claude-subagents';
import { listSubagents } from '../rollout/subagents';
import type { GitObjects } from './git-objects';

const NEWLINE = Buffer.from('\n');
/** Stands in for a line that is too long, so that the reader counts it as it does any other that it cannot parse. */
const UNREADABLE_LINE = Buffer.from('?');

/**
 * A checkpoint seldom has the subagents' own transcripts. Some versions of Claude Code copy each of their rows into
 * a progress row of the parent's, from which they can be put together again.
 */
function subagentRow(line: Buffer): { agent: string; call: unknown; row: string } | undefined {
  if (!line.includes('"agent_progress"')) return undefined;
  const row = asObject(tryParse(line.toString()));
  const { message } = asObject(row.data);
  const agent = agentInProgress(row);
  return agent && /^[\w-]{1,100}$/.test(agent) && message
    ? { agent, call: row.parentToolUseID, row: `${JSON.stringify(message)}\n` }
    : undefined;
}

/**
 * Writes into an empty `folder`, and returns the transcript's path. `subagents` has the blob of each one's own file.
 */
export async function unpackSession(
  objects: GitObjects,
  chunks: readonly string[],
  subagents: ReadonlyMap<string, string>,
  folder: string,
): Promise<string> {
  const subagentFolder = join(folder, 'session', 'subagents');
  mkdirSync(subagentFolder, { recursive: true });
  for (const [agent, blob] of subagents)
    await pipeline(objects.stream(blob), createWriteStream(subagentFile(subagentFolder, agent)));

  const calls = new Set<unknown>();

  async function* ownLines(): AsyncGenerator<Buffer> {
    for (const chunk of chunks) {
      for await (const lines of readLines(objects.stream(chunk))) {
        const own: Buffer[] = [];
        for (const { bytes = UNREADABLE_LINE } of lines) {
          const copied = subagentRow(bytes);
          // The first progress row of each call stays, to say which subagent it started.
          if (!copied || !calls.has(copied.call)) own.push(bytes, NEWLINE);
          if (!copied) continue;
          calls.add(copied.call);
          if (!subagents.has(copied.agent)) appendFileSync(subagentFile(subagentFolder, copied.agent), copied.row);
        }
        yield Buffer.concat(own);
      }
    }
  }

  const path = join(folder, 'session.jsonl');
  await pipeline(ownLines(), createWriteStream(path));
  return path;
}

/**
 * Each of Codex's subagents is a session of its own on the branch. This writes those that the rollout at `path` has
 * called on next to it, where its reader looks for them, and returns their ids.
 */
export async function unpackThreads(
  objects: GitObjects,
  path: string,
  chunksOf: (thread: string) => readonly string[] | undefined,
): Promise<string[]> {
  const threads = await listSubagents(path);
  const unpacked: string[] = [];
  // The loop also reaches the threads that it adds.
  for (const thread of threads) {
    const chunks = chunksOf(thread);
    if (!chunks) continue;
    const file = join(dirname(path), `rollout-${thread}.jsonl`);
    await pipeline(async function* () {
      for (const chunk of chunks) {
        yield* objects.stream(chunk);
        yield NEWLINE;
      }
    }, createWriteStream(file));
    unpacked.push(thread);
    for (const inner of await listSubagents(file)) threads.add(inner);
  }
  return unpacked;
}
