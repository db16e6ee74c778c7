import { DatabaseSync } from '@photostructure/sqlite';
import { errorMessage } from '../errors';
import { isDamaged } from '../store-error';
import { clip, oneLine } from '../text';
import type { StoreKind } from './salvage';

/**
 * What is wrong with a store, if anything. A quick look reads every page, but does not look inside values, nor match each
 * index against its table.
 */
export function findDamage(path: string, { json, garbled }: StoreKind, isQuick = false): string | undefined {
  const db = new DatabaseSync(path, { timeout: 3000, readOnly: true });
  const first = (sql: string) => Object.values(db.prepare(sql).get() ?? {})[0];
  try {
    const verdict = String(first(`PRAGMA ${isQuick ? 'quick_check' : 'integrity_check'}(1)`));
    if (verdict !== 'ok') return clip(oneLine(verdict.replace(/^\*\*\*.*\n/, '')), 120);
    const notJson = Object.entries(json).map(([table, column]) => [table, `NOT json_valid(${column})`]);
    for (const [table, condition] of isQuick ? [] : [...notJson, ...Object.entries(garbled ?? {})]) {
      const exists = first(`SELECT 1 FROM pragma_table_list('${table}')`);
      if (exists && first(`SELECT 1 FROM ${table} WHERE ${condition} LIMIT 1`)) return `a row of ${table} is garbled`;
    }
    return undefined;
  } catch (error) {
    if (isDamaged(error)) return errorMessage(error);
    throw error;
  } finally {
    db.close();
  }
}
