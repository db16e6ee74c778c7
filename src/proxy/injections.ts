import type { Database } from '../base/database';
import type { JsonEdit } from './json-spans';
import type { Outline, OutlineEntry } from './outline';
import { type ProxyStep, saveStep } from './steps';

/** Records text for the end of the conversation. Returns only once the record is safe, so it may then be sent. */
export function addInjection(db: Database, step: ProxyStep, { entries }: Outline, text: string): void {
  const place = entries.findLastIndex(({ role }) => role === 'user');
  const anchor = entries[place]?.prefix ?? '';
  const recorded = db.write(() => {
    const added = db.run('INSERT INTO proxy_injections VALUES (NULL, ?, ?, ?)', anchor, place, text).rowid;
    const next = { ...step, added, injections: [...step.injections, added] };
    saveStep(db, next);
    return next;
  });
  Object.assign(step, recorded);
}

/** What puts in the body all that the step's branch was ever given, each text where it first went. */
export function injectionEdits(
  db: Database,
  { injections }: ProxyStep,
  { format, body, entries }: Outline,
): JsonEdit[] {
  if (injections.length === 0) return [];
  const sql = 'SELECT * FROM proxy_injections WHERE id IN (SELECT value FROM json_each(?))';
  const rows = db.all<{ anchor: string; place: number; text: string }>(sql, JSON.stringify(injections));
  return rows.flatMap(({ anchor, place, text }) => {
    const isAnchor = (entry?: OutlineEntry) => entry?.role === 'user' && entry.prefix === anchor;
    // The item has moved if the client has dropped a system message or thinking before it.
    const entry = isAnchor(entries[place]) ? entries[place] : entries.find(isAnchor);
    return entry ? format.append(body, entry, text) : [];
  });
}
