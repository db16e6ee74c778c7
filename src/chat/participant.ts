// A participant's name, follows and default channel. They live in its state file, or in the store if it has none.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Database } from '../base/database';
import { errorMessage } from '../base/errors';
import { readText, realPath } from '../base/files';
import { asArray, asString, isObject, type JsonObject } from '../base/json';
import { oneLine } from '../base/text';
import { skipHistory } from './cursors';
import { channelName } from './names';

export interface Participant {
  name: string;
  follow: string[];
  /** The followed channels that it never chose: its project's, and those that it only posted in. */
  overheard: string[];
  defaultChannel?: string;
  file?: string;
}

function parseState(text: string | undefined, where: string): JsonObject {
  try {
    const state: unknown = JSON.parse(text?.trim() || '{}');
    if (isObject(state) && (state.follow == null || Array.isArray(state.follow))) return state;
    throw new Error('it must be an object with "name", a list "follow" and "default_channel"');
  } catch (error) {
    throw new Error(`Cannot read ${where}: ${errorMessage(error)}. Correct the file or remove it.`);
  }
}

const readState = (file: string): JsonObject => parseState(readText(file), file);

/** Nobody could type a name with a space around it, or a control character in it. */
const nameIn = (value: unknown): string | undefined => asString(oneLine(asString(value) ?? ''));

const channelsIn = (list: unknown): string[] => [...new Set(asArray(list).flatMap((item) => nameIn(item) ?? []))];

const fromState = (state: JsonObject): Participant => ({
  name: nameIn(state.name) ?? '',
  // Following an inbox would show another agent's direct messages.
  follow: channelsIn(state.follow).filter((target) => !target.startsWith('@')),
  overheard: channelsIn(state.overheard),
  defaultChannel: nameIn(state.default_channel),
});

/** The name is empty if the file has none, or is missing. */
export const readStateFile = (file: string): Participant => ({ ...fromState(readState(file)), file });

/** The participant of this name as Grove last saw it, wherever it keeps its follows. */
export function findParticipant(db: Database, name: string): Participant | undefined {
  const sql = 'SELECT state, state_file AS file FROM grove_agents WHERE name = ?';
  const row = db.get<{ state: string; file: string | null }>(sql, name);
  const inFile = row?.file ? readStateFile(row.file) : undefined;
  return inFile?.name === name ? inFile : row && fromState(parseState(row.state, db.path));
}

const toState = ({ name, follow, overheard, defaultChannel }: Participant) => ({
  name,
  default_channel: defaultChannel,
  follow,
  overheard: overheard.length > 0 ? overheard : undefined,
});

/** Makes a participant known to senders, and to `--as`. */
export function register(db: Database, me: Participant): void {
  const sql = 'INSERT OR REPLACE INTO grove_agents VALUES (?, ?, ?)';
  db.run(sql, me.name, JSON.stringify(toState(me)), me.file ?? null);
}

/** The store's write lock is the state file's too, so this belongs in the transaction that read the file. */
export function saveParticipant(db: Database, me: Participant, extra: JsonObject = {}): Participant {
  register(db, me);
  if (!me.file) return me;
  const file = realPath(me.file);
  const text = `${JSON.stringify({ ...readState(file), ...toState(me), ...extra }, null, 2)}\n`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
  return me;
}

/** As it is stored now, which another process may have changed. */
export function refreshed(db: Database, me: Participant): Participant {
  const inFile = me.file ? readStateFile(me.file) : undefined;
  return inFile?.name === me.name ? inFile : (findParticipant(db, me.name) ?? me);
}

function change(db: Database, me: Participant, edit: (stored: Participant) => Partial<Participant>): Participant {
  return db.write(() => {
    const stored = refreshed(db, me);
    return saveParticipant(db, { ...stored, ...edit(stored) });
  });
}

const without = (list: string[], gone: string[]) => list.filter((item) => !gone.includes(item));

/** A channel that was not heard before has its whole history unread. */
export const follow = (db: Database, me: Participant, channels: string[]): Participant =>
  change(db, me, (stored) => ({
    follow: [...new Set([...stored.follow, ...channels.map(channelName)])],
    overheard: without(stored.overheard, channels),
  }));

export const unfollow = (db: Database, me: Participant, channels: string[]): Participant =>
  change(db, me, (stored) => ({
    // Another program may have followed a channel under a name that is refused here.
    follow: without(stored.follow, [...channels, ...without(channels, stored.follow).map(channelName)]),
    overheard: without(stored.overheard, channels),
  }));

/** Hears a channel from now on, without having chosen it. */
export function overhear(db: Database, me: Participant, channel: string): Participant {
  if (me.follow.includes(channel)) return me;
  return change(db, me, (stored) => {
    if (stored.follow.includes(channel)) return {};
    skipHistory(db, me.name, channel);
    return { follow: [...stored.follow, channel], overheard: [...stored.overheard, channel] };
  });
}

export const setDefaultChannel = (db: Database, me: Participant, channel: string): Participant =>
  change(db, me, () => ({ defaultChannel: channelName(channel) }));
