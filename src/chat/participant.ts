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
  /** The part of `follow` that was added automatically: its project's channel, and those that it posted in. */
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

/** Drops surrounding spaces and control characters, with which nobody could type the name. */
const readName = (value: unknown): string | undefined => asString(oneLine(asString(value) ?? ''));

const readChannels = (list: unknown): string[] => [...new Set(asArray(list).flatMap((item) => readName(item) ?? []))];

const fromState = (state: JsonObject): Participant => ({
  name: readName(state.name) ?? '',
  // Following an inbox would show another agent's direct messages.
  follow: readChannels(state.follow).filter((target) => !target.startsWith('@')),
  overheard: readChannels(state.overheard),
  defaultChannel: readName(state.default_channel),
});

/** The name is empty if the file has none, or is missing. */
export const readStateFile = (file: string): Participant => ({ ...fromState(readState(file)), file });

/** Read from its state file if that still has this name, and otherwise from the store's copy. */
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

/** The store's write lock also guards the state file, so call this in the transaction in which the file was read. */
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
export function reloadParticipant(db: Database, me: Participant): Participant {
  const inFile = me.file ? readStateFile(me.file) : undefined;
  return inFile?.name === me.name ? inFile : (findParticipant(db, me.name) ?? me);
}

function updateParticipant(
  db: Database,
  me: Participant,
  edit: (stored: Participant) => Partial<Participant>,
): Participant {
  return db.write(() => {
    const stored = reloadParticipant(db, me);
    return saveParticipant(db, { ...stored, ...edit(stored) });
  });
}

const without = (list: string[], gone: string[]) => list.filter((item) => !gone.includes(item));

/** The whole history of a newly followed channel counts as unread. */
export const follow = (db: Database, me: Participant, channels: string[]): Participant =>
  updateParticipant(db, me, (stored) => ({
    follow: [...new Set([...stored.follow, ...channels.map(channelName)])],
    overheard: without(stored.overheard, channels),
  }));

export const unfollow = (db: Database, me: Participant, channels: string[]): Participant =>
  updateParticipant(db, me, (stored) => ({
    // Another program may have followed a channel under a name that is refused here.
    follow: without(stored.follow, [...channels, ...without(channels, stored.follow).map(channelName)]),
    overheard: without(stored.overheard, channels),
  }));

/** Follows a channel automatically, from its next message on, and lists it as `overheard`. */
export function autoFollow(db: Database, me: Participant, channel: string): Participant {
  if (me.follow.includes(channel)) return me;
  return updateParticipant(db, me, (stored) => {
    if (stored.follow.includes(channel)) return {};
    skipHistory(db, me.name, channel);
    return { follow: [...stored.follow, channel], overheard: [...stored.overheard, channel] };
  });
}

export const setDefaultChannel = (db: Database, me: Participant, channel: string): Participant =>
  updateParticipant(db, me, () => ({ defaultChannel: channelName(channel) }));
