// The spool holds what events could not store, until it can be stored. Each event is a file of its own, so adding one
// needs no lock. The names alone give the order, the session and the size.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../../base/errors';
import type { SessionEvent, SessionKey } from '../../base/events';
import { readText } from '../../base/files';
import { tryParse } from '../../base/json';
import { type Env, grovHome } from '../../base/paths';
import type { Place } from '../../base/place';
import type { Settings } from '../../base/settings';

/** Whose an event is, and when it happened, without any of its text. */
export type EventStamp = Pick<SessionEvent, 'type' | 'host' | 'session' | 'agent' | 'turn' | 'at'>;

/** What the capture of a turn needs to know of the moment when the turn ended. */
export interface TurnEnd {
  cwd: string;
  /** The final answer, redacted. */
  text?: string;
  transcript?: string;
  transcriptBytes?: number;
  settings: Pick<Settings, 'author' | 'exclude'>;
}

export interface SpoolEntry {
  event: EventStamp;
  place?: Place;
  /** The name of a `SpoolableWrite`, and its data. */
  writes: { name: string; data: unknown }[];
  turnEnd?: TurnEnd;
}

export interface SpoolFile {
  name: string;
  /** When it was written, or just after the file before it if the clock was set back. */
  order: number;
  /** The `sessionTag` of its session. */
  tag: string;
  bytes: number;
  /** A `turn` has a `turnEnd`. A `gap` stands for events that the spool had no room for. */
  kind: 'event' | 'turn' | 'gap';
}

const FILE_NAME = /^(\d{15})\.([\w-]+)\.(\d+)\.\w+\.(event|turn|gap)$/;
const DRAFT = '.draft';
const MAX_TAG_LENGTH = 160;
const WRITE_ATTEMPTS = 5;

export const spoolFolder = (env: Env): string => join(grovHome(env), 'spool');

export const spoolLockPath = (env: Env): string => `${spoolFolder(env)}.lock`;

export const spoolPath = (env: Env, name: string): string => join(spoolFolder(env), name);

/** Stands for a session in a file name or an argument, whatever characters its id has. */
export const sessionTag = ({ host, session }: SessionKey): string =>
  Buffer.from(`${host} ${session}`).toString('base64url').slice(-MAX_TAG_LENGTH);

const listNames = (env: Env): string[] => (existsSync(spoolFolder(env)) ? readdirSync(spoolFolder(env)) : []);

/** Oldest first. With `tag`, only one session's. */
export function listSpool(env: Env, tag?: string): SpoolFile[] {
  return listNames(env)
    .sort()
    .flatMap((name) => {
      const [, order, own, bytes, kind] = FILE_NAME.exec(name) ?? [];
      if (!own || (tag && own !== tag)) return [];
      return { name, order: Number(order), tag: own, bytes: Number(bytes), kind: kind as SpoolFile['kind'] };
    });
}

/** Undefined if it has been replayed meanwhile, or is damaged, as by a power cut. */
export function readEntry(env: Env, { name }: SpoolFile): SpoolEntry | undefined {
  const entry = tryParse(readText(spoolPath(env, name)) ?? '') as SpoolEntry | undefined;
  return entry?.event && Array.isArray(entry.writes) ? entry : undefined;
}

/** The latest event of a session that is still waiting. It is newer than all that the store has of the session. */
export function lastSpooled(env: Env, session: SessionKey): SpoolEntry | undefined {
  const last = listSpool(env, sessionTag(session)).at(-1);
  return last && readEntry(env, last);
}

/** The file appears whole or not at all. Returns its name. */
export function addEntry(env: Env, entry: SpoolEntry, kind: SpoolFile['kind'], after = 0): string {
  const text = JSON.stringify(entry);
  const order = String(Math.max(Date.now(), after + 1)).padStart(15, '0');
  const unique = process.pid.toString(36) + Math.floor(Math.random() * 2 ** 32).toString(36);
  const name = [order, sessionTag(entry.event), Buffer.byteLength(text), unique, kind].join('.');
  const path = spoolPath(env, name);
  for (let attempt = 1; ; attempt++) {
    try {
      mkdirSync(spoolFolder(env), { recursive: true, mode: 0o700 });
      writeFileSync(path + DRAFT, text, { mode: 0o600 });
      renameSync(path + DRAFT, path);
      return name;
    } catch (error) {
      rmSync(path + DRAFT, { force: true });
      if (errorCode(error) !== 'ENOENT' || attempt === WRITE_ATTEMPTS) throw error;
    }
  }
}

export const removeEntry = (env: Env, { name }: SpoolFile): void => rmSync(spoolPath(env, name), { force: true });

/** Removes what killed writers have left. A live one that loses its draft writes it again. */
export function removeDrafts(env: Env): void {
  const isDraft = (name: string) => name.endsWith(DRAFT) && FILE_NAME.test(name.slice(0, -DRAFT.length));
  for (const name of listNames(env).filter(isDraft)) rmSync(spoolPath(env, name), { force: true });
}
