// Which agent names exist. The Go grpvn keeps no list, so its agents are found by cursors, messages and state files.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from '../base/database';
import { readText } from '../base/files';
import { asObject, tryParse } from '../base/json';
import type { Env } from '../base/paths';
import { chatHome } from './store';

export function isRegistered(db: Database, name: string): boolean {
  const sql = `SELECT 1 FROM grove_agents WHERE name = ?1
    UNION ALL SELECT 1 FROM cursors WHERE agent_name = ?1
    UNION ALL SELECT 1 FROM grove_totals WHERE target = '@' || ?1 LIMIT 1`;
  return db.get(sql, name) !== undefined;
}

export function stateFiles(env: Env): string[] {
  const home = chatHome(env);
  const files = existsSync(home) ? readdirSync(home) : [];
  return files.filter((file) => file.endsWith('.json')).map((file) => join(home, file));
}

/** The checks are in order of cost: the last one scans a whole index. */
export const isKnown = (db: Database, env: Env, name: string): boolean =>
  isRegistered(db, name) ||
  stateFiles(env).some((file) => asObject(tryParse(readText(file) ?? '')).name === name) ||
  db.get('SELECT 1 FROM messages INDEXED BY grove_unread WHERE sender = ?', name) !== undefined;
