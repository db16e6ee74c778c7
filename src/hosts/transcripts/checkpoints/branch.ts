// The sessions on the branch where the Entire CLI keeps agents' transcripts. A checkpoint is a folder `AB/CDEF…`, with
// a numbered subfolder for each of its sessions, which holds `metadata.json` and the whole transcript so far.
import { posix } from 'node:path';
import { errorMessage } from '../../../base/errors';
import { git } from '../../../base/git';
import { asArray, asObject, asString, type JsonObject, tryParse } from '../../../base/json';
import type { Env } from '../../../base/paths';
import type { GitObjects } from './git-objects';

export const CHECKPOINT_BRANCH = 'entire/checkpoints/v1';
/** Advice for a partial clone. */
export const FETCH_ADVICE = `\`git fetch --refetch --no-filter origin ${CHECKPOINT_BRANCH}\` fetches what a partial clone lacks.`;

/** A transcript of over 50 MB goes on in `full.jsonl.001` and so on. Early versions wrote `full.log`. */
const TRANSCRIPT = /^full\.(?:jsonl(?:\.\d{3,})?|log)$/;
const SUBAGENT_TRANSCRIPT = /^agent-([\w-]+)\.jsonl$/;
const MAX_METADATA_BYTES = 1024 * 1024;

/** One checkpoint's copy of a session's transcript. */
interface TranscriptCopy {
  checkpoint: string;
  /** The blobs of its parts, in order. */
  chunks: string[];
  /** The blob of its `metadata.json`. */
  metadata?: string;
}

export interface CheckpointSession {
  id: string;
  /** The longest copy that this clone has, if it has any. */
  longest?: TranscriptCopy & { bytes: number };
  /** The clone lacks a copy, which may have been longer. */
  lacksCopy: boolean;
  /** The blobs of subagents' transcripts that were kept beside it, by the subagent's id. */
  subagents: Map<string, string>;
  /** The files of the commits that it led to. */
  committedFiles: Set<string>;
  /** When its first checkpoint was made, in ISO 8601. */
  createdAt: string;
}

/** The commits at the tips of the local branch and of `origin`'s. Either may hold sessions that the other lacks. */
export function checkpointTips(root: string, env: Env): string[] {
  const refs = [`refs/heads/${CHECKPOINT_BRANCH}`, `refs/remotes/origin/${CHECKPOINT_BRANCH}`];
  return [...new Set(git(root, env, ['for-each-ref', '--format=%(objectname)', ...refs]).match(/\w+/g))];
}

function listTree(objects: GitObjects, tip: string): string[] {
  try {
    return objects.run(['ls-tree', '-r', '-z', tip]).split('\0');
  } catch (error) {
    throw new Error(`${errorMessage(error)}\n${FETCH_ADVICE}`);
  }
}

function listFiles(objects: GitObjects, tips: readonly string[]) {
  const copies: TranscriptCopy[] = [];
  const subagents: { checkpoint: string; agent: string; blob: string }[] = [];
  for (const tip of tips) {
    const folders = new Map<string, TranscriptCopy>();
    for (const entry of listTree(objects, tip)) {
      const [, blob, path = ''] = /^\d+ blob (\w+)\t(.*)$/.exec(entry) ?? [];
      if (!blob) continue;
      const { dir, base } = posix.parse(path);
      const checkpoint = dir.split('/', 2).join('');
      const copy = folders.get(dir) ?? { checkpoint, chunks: [] };
      folders.set(dir, copy);
      // Git lists a folder's files by name, which is the order of the chunks.
      if (TRANSCRIPT.test(base) && (base !== 'full.log' || copy.chunks.length === 0)) copy.chunks.push(blob);
      if (base === 'metadata.json') copy.metadata = blob;
      const agent = SUBAGENT_TRANSCRIPT.exec(base)?.[1];
      if (agent) subagents.push({ checkpoint, agent, blob });
    }
    for (const copy of folders.values()) if (copy.chunks.length > 0) copies.push(copy);
  }
  return { copies, subagents };
}

/** Early versions put the day's date before the agent's own id, so that one session had an id for each day. */
const sessionId = ({ session_id }: JsonObject) => asString(session_id)?.replace(/^\d{4}-\d\d-\d\d-(?=.)/, '');

/** Oldest first. */
export function listSessions(objects: GitObjects, tips: readonly string[]): CheckpointSession[] {
  const { copies, subagents } = listFiles(objects, tips);
  const metadataBlobs = [...new Set(copies.flatMap(({ metadata }) => metadata ?? []))];
  const transcriptBlobs = [...copies.flatMap(({ chunks }) => chunks), ...subagents.map(({ blob }) => blob)];
  const sizes = objects.sizes([...metadataBlobs, ...transcriptBlobs], tips);
  const metadata = new Map<string | undefined, JsonObject>();
  const readable = metadataBlobs.filter((blob) => (sizes.get(blob) ?? Number.POSITIVE_INFINITY) <= MAX_METADATA_BYTES);
  for (const { blob, text } of objects.texts(readable)) {
    const { session_id, created_at, files_touched } = asObject(tryParse(text));
    metadata.set(blob, { session_id, created_at, files_touched });
  }

  const sessions = new Map<string, CheckpointSession>();
  for (const copy of copies) {
    const fields = metadata.get(copy.metadata) ?? {};
    const id = sessionId(fields) ?? copy.chunks.join();
    const createdAt = asString(fields.created_at) ?? '';
    const session: CheckpointSession = sessions.get(id) ?? {
      id,
      createdAt,
      lacksCopy: false,
      subagents: new Map(),
      committedFiles: new Set(),
    };
    sessions.set(id, session);
    if (createdAt < session.createdAt) session.createdAt = createdAt;
    for (const file of asArray(fields.files_touched)) if (typeof file === 'string') session.committedFiles.add(file);
    for (const { checkpoint, agent, blob } of subagents)
      if (checkpoint === copy.checkpoint && sizes.has(blob)) session.subagents.set(agent, blob);
    const bytes = copy.chunks.reduce((sum, blob) => sum + (sizes.get(blob) ?? 0), 0);
    if (!copy.chunks.every((blob) => sizes.has(blob))) session.lacksCopy = true;
    else if (bytes > (session.longest?.bytes ?? 0)) session.longest = { ...copy, bytes };
  }
  return [...sessions.values()].sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}
