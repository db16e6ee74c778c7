// What a client and the team server say to each other. Both check what they receive against these schemas.
import * as z from 'zod';
import { oneLine, printable } from '../base/text';
import { objectSchema, type SourceSchemas, sharedFields } from '../memory/field-schemas';
import { MEMORY_FIELDS } from '../memory/memory';

export const MAX_REQUEST_BYTES = 4 * 1024 * 1024;
export const MAX_RECORD_BYTES = 128 * 1024;
export const TOO_LARGE = `It is over ${MAX_RECORD_BYTES / 1024} KiB.`;
export const MAX_CHANGES = 500;
/** Projects and channels that one machine shares with one team. A request names them all. */
export const MAX_TOPICS = 150;
export const MAX_WAIT_SECONDS = 25;
export const MAX_CLAIM_MS = 10 * 60_000;

export const NOT_A_MEMBER = 'You are not a member of this team.';

const text = z.string().transform(printable);
const line = (limit: number) => z.string().max(limit).transform(oneLine);
// A URL's path cannot hold `.` or `..` as a segment, so a memory with such an id could never be retracted.
const id = z.string().regex(/^(?!\.\.?$)[^\p{C}]{1,200}$/u);

export const isInProject = (path: string): boolean =>
  /^[^\p{C}]{1,1000}$/u.test(path) && !/^([\\/~]|[a-z]:)|(^|[\\/])\.\.([\\/]|$)/i.test(path);

const path = z.string().refine(isInProject, 'must be a path inside the project');

const STRICT: SourceSchemas = {
  id,
  revision: z.int().min(1).max(1e9),
  text,
  texts: z.array(text),
  name: line(100),
  branch: line(300).nullable(),
  time: z.iso.datetime(),
  path,
  paths: z.array(path),
};

/** All of a memory that ever leaves its machine. It names no author: the server adds the account's name. */
const SHARED_RECORD = objectSchema(sharedFields(MEMORY_FIELDS), STRICT).extend({
  // Each member learns commits from their own clone, and unfinished work is not shared.
  kind: z.enum(MEMORY_FIELDS.kind.oneOf).exclude(['commit']),
  status: z.enum(MEMORY_FIELDS.status.oneOf).exclude(['partial']),
  task: line(200),
  corrected: z.boolean(),
  supersedes: z.array(id).max(50),
});

/** The id is a hash of the remote, which may be a path on someone's disk. */
const PROJECT = z.object({ id: z.string().regex(/^[\da-f]{32}$/), name: line(200) });

const ulid = z.string().regex(/^[0-9A-Z]{26}$/);
export const AGENT_NAME = z.string().regex(/^[^\s\p{C}#@]{1,64}$/u);

const SHARED_MESSAGE = z.object({
  id: ulid,
  /** The server puts the account's handle and a slash before it. */
  sender: AGENT_NAME,
  /** `#channel` or `@handle/agent`. */
  target: z.string().regex(/^(#|@[^\s\p{C}/]{1,40}\/)[^\s\p{C}]{1,64}$/u),
  body: z.string().max(65_536).transform(printable),
  chain_root: ulid,
  chain_depth: z.int().min(0).max(100),
  parent_id: ulid.nullable(),
  question: z.boolean(),
  hops: z.int().min(0).max(1000).optional(),
  created_at: z.int().min(0),
});

export const CHANGE = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('memory'), project: PROJECT, record: SHARED_RECORD }),
  z.object({ kind: z.literal('retract'), id }),
  z.object({ kind: z.literal('message'), message: SHARED_MESSAGE }),
]);

const MEMORY_ENTRY = z.object({
  kind: z.literal('memory'),
  project: PROJECT,
  record: SHARED_RECORD,
  author: line(100),
  author_id: id,
  corrected_by: line(100).optional(),
});

export const ENTRY = z.discriminatedUnion('kind', [
  MEMORY_ENTRY,
  z.object({ kind: z.literal('retract'), id }),
  z.object({ kind: z.literal('message'), from: AGENT_NAME, message: SHARED_MESSAGE }),
  z.object({ kind: z.literal('member'), handle: AGENT_NAME, joined: z.boolean() }),
]);

export type SharedRecord = z.infer<typeof SHARED_RECORD>;
export type SharedMessage = z.infer<typeof SHARED_MESSAGE>;
export type Change = z.infer<typeof CHANGE>;
export type ChangeOf<Kind> = Extract<Change, { kind: Kind }>;
export type LogEntry = z.infer<typeof ENTRY>;
export type EntryOf<Kind> = Extract<LogEntry, { kind: Kind }>;

/** A position in a team's log. The time distinguishes it from the same number in a log restored from a backup. */
export interface Position {
  seq: number;
  at: number;
}

export const START: Position = { seq: 0, at: 0 };

export interface Page {
  entries: [seq: number, entry: unknown][];
  next: Position;
  more: boolean;
  /** The log no longer holds the position that was asked for, so the page starts from nothing. */
  rewound?: boolean;
  /** The number of the log's last entry, unless there is nothing new. */
  head?: number;
  /** The server's clock. */
  now: number;
}

/** A smaller difference between two clocks could be network delay, and is ignored. */
const MIN_SKEW_MS = 60_000;

/** The offset that converts another clock's times to this machine's, given that clock's current time. */
export function clockSkew(theirs: number): number {
  const skew = Date.now() - theirs;
  return Math.abs(skew) < MIN_SKEW_MS ? 0 : skew;
}

/** A question wakes an agent only while it is fresh, so a message keeps its age when it passes to another clock. */
export const withLocalTime = (message: SharedMessage, skew: number): SharedMessage => ({
  ...message,
  created_at: Math.max(0, Math.min(message.created_at + skew, Date.now())),
});

/** A change that is sent again is `known`, and adds nothing. */
export interface PushOutcome {
  status: 'stored' | 'pending' | 'known' | 'refused';
  reason?: string;
  /** What the team holds, when a memory's change did not replace it. */
  current?: unknown;
}

export interface Grant {
  granted: boolean;
  /** For a question that another holds: when to ask again. Missing for one that is answered or unknown. */
  retry_ms?: number;
  /** Whether another agent held the question before. */
  retry?: boolean;
}

export interface Account {
  id: string;
  name: string;
  /** The name as chat spells it. No two accounts have the same. */
  handle: string;
}

export type Role = 'owner' | 'member';

export interface Membership {
  id: string;
  name: string;
  role: Role;
  /** Whether a memory waits for review before others get it. */
  review: boolean;
}

export interface Me {
  user: Account;
  teams: Membership[];
}
