// Copies every readable row of a damaged store into a new one, and works out which rows are lost.
import { Database, type Migration } from '../database';
import { treeEntries } from './btree';
import { findParts, type Layout, quoteName, type Row, tableLayouts, toRow } from './layouts';
import type { Pages } from './pages';
import { readSchema, type SchemaRow } from './schema';

/** What a repair must know of one kind of store. */
export interface StoreKind {
  migrations: readonly Migration[];
  /** The store notes its format in a table, and is migrated by its own program. */
  keepsOwnFormat?: boolean;
  /** The tables that `rebuild` fills anew, so that nothing in them is a loss. */
  derived: RegExp;
  /** By table, the column that holds JSON. SQLite's own check does not look inside a value. */
  json: Readonly<Record<string, string>>;
  /** By derived table, an SQL condition that only a garbled row meets. */
  garbled?: Readonly<Record<string, string>>;
  /** By table, what users call one row and several. The first is what the store is for. */
  nouns: Readonly<Record<string, readonly [string, string]>>;
  /** By table, completes a lost row from what its indexes still hold, where other rows are of no use without it. */
  complete?: Readonly<Record<string, (known: Row) => Row>>;
  /** Makes the saved rows a sound store again. Returns what the user should know. */
  rebuild(db: Database, losses: ReadonlyMap<string, Loss>): string[] | Promise<string[]>;
}

export interface Loss {
  /** What the table's indexes still hold of each lost row. */
  rows: Row[];
  /** False if no whole index lists the table's rows, so that more may be lost. */
  isExact: boolean;
  /** How many more were put back with only some of their values. */
  inPart: number;
}

export interface Salvaged {
  /** How many rows of each table were saved. */
  saved: Map<string, number>;
  losses: Map<string, Loss>;
}

/** False if the row breaks a constraint of its table. */
function insertRow(db: Database, table: string, row: Row, jsonColumn = ''): boolean {
  const names = Object.keys(row);
  const json = names.indexOf(jsonColumn) + 1;
  const sql = `INSERT OR IGNORE INTO ${quoteName(table)} (${names.map(quoteName).join(', ')})
    SELECT ${names.map((_, index) => `?${index + 1}`).join(', ')}${json ? ` WHERE json_valid(?${json}) IS NOT 0` : ''}`;
  return db.run(sql, ...Object.values(row)).changes > 0;
}

function salvageTable(
  db: Database,
  pages: Pages,
  { json, complete }: StoreKind,
  [own, ...indexes]: readonly Layout[],
  { parts, inDoubt }: ReturnType<typeof findParts>,
): { saved: number; loss?: Loss } {
  if (!own) return { saved: 0 };
  const { table, key } = own;
  /** Returns whether every row could be read, and was taken. */
  function readRows(layout: Layout, take: (row: Row) => boolean): boolean {
    let isWhole = !inDoubt.has(layout);
    for (const part of parts.get(layout) ?? []) {
      for (const entry of treeEntries(pages, part)) {
        const row = entry && toRow(layout, entry);
        if (!row || !take(row)) isWhole = false;
      }
    }
    return isWhole;
  }

  const isWhole = readRows(own, (row) => insertRow(db, table, row, json[table]));
  const saved = db.value<number>(`SELECT count(*) FROM ${quoteName(table)}`) ?? 0;
  if (isWhole && own.root) return { saved };

  const isSaved = `SELECT 1 FROM ${quoteName(table)} WHERE ${key.map((name) => `${quoteName(name)} = ?`).join(' AND ')}`;
  const missing = new Map<string, Row>();
  function noteIfMissing(row: Row): boolean {
    const values = key.map((name) => row[name] ?? null);
    const id = values.join('\0');
    if (!db.get(isSaved, ...values)) missing.set(id, { ...missing.get(id), ...row });
    return true;
  }
  const whole = indexes.filter((index) => readRows(index, noteIfMissing) && index.root && !index.isPartial);
  const isExact = isWhole || whole.length > 0;
  const rows = [...missing.values()].filter((row) => !insertRow(db, table, { ...complete?.[table]?.(row), ...row }));
  const loss = { rows, isExact, inPart: missing.size - rows.length };
  return { saved, loss: isExact && missing.size === 0 ? undefined : loss };
}

function createAll(db: Database, schema: readonly SchemaRow[], types: readonly string[]): void {
  for (const type of types) {
    const rows = schema.filter((row) => row.type === type && !row.name.startsWith('sqlite_'));
    // A virtual table creates the tables that hold its rows, so it goes first.
    for (const { name, sql } of rows.sort((a, b) => Number(isVirtual(b)) - Number(isVirtual(a))))
      if (sql && !db.get('SELECT 1 FROM sqlite_schema WHERE name = ?', name)) db.exec(sql);
  }
}

const isVirtual = ({ sql }: SchemaRow) => !!sql?.startsWith('CREATE VIRTUAL');

/** So that no new row gets the number of one that was lost or deleted, which other rows may still name. */
function restoreSequences(
  db: Database,
  stored: readonly Row[],
  losses: ReadonlyMap<string, Loss>,
  all: Layout[],
): void {
  const counted = "SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%AUTOINCREMENT%'";
  for (const { name } of db.all<{ name: string }>(counted)) {
    const [key = ''] = all.find((layout) => layout.name === name)?.key ?? [];
    const highest = [
      db.value('SELECT seq FROM sqlite_sequence WHERE name = ?', name),
      stored.find((row) => row.name === name)?.seq,
      ...(losses.get(name)?.rows ?? []).map((row) => row[key]),
    ].reduce<number>((most, value) => Math.max(most, Number(value ?? 0) || 0), 0);
    db.run('DELETE FROM sqlite_sequence WHERE name = ?', name);
    if (highest > 0) db.run('INSERT INTO sqlite_sequence VALUES (?, ?)', name, BigInt(highest));
  }
}

/** The new store at `path` has the format of the damaged one, and lacks all that `kind.rebuild` adds. */
export function salvage(pages: Pages, path: string, kind: StoreKind): Salvaged {
  const { rows: schema, format } = readSchema(pages, kind.migrations);
  if (format > kind.migrations.length) throw new Error('it was written by a newer Grove. Upgrade Grove first');
  const db = new Database(path, []);
  const result: Salvaged = { saved: new Map(), losses: new Map() };
  try {
    db.exec(`PRAGMA page_size = ${pages.size}; PRAGMA foreign_keys = OFF`);
    db.write(() => {
      createAll(db, schema, ['table', 'index']);
      const listed = "SELECT name, type FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', 'shadow')";
      const tables = db.all<{ name: string; type: string }>(listed).filter(({ name }) => name !== 'sqlite_schema');
      const layouts = new Map(tables.map(({ name }) => [name, tableLayouts(db, name, schema)]));
      const all = [...layouts.values()].flat();
      const found = findParts(pages, all);
      for (const { name } of tables.filter(({ name, type }) => type === 'table' && !name.startsWith('sqlite_'))) {
        const { saved, loss } = salvageTable(db, pages, kind, layouts.get(name) ?? [], found);
        result.saved.set(name, saved);
        if (loss) result.losses.set(name, loss);
      }
      const sequences = (layouts.get('sqlite_sequence') ?? []).flatMap((layout) =>
        [...treeEntries(pages, layout)].map((entry): Row => (entry && toRow(layout, entry)) ?? {}),
      );
      restoreSequences(db, sequences, result.losses, all);
      const orphans = db.all<{ table: string; rowid: number | null }>('PRAGMA foreign_key_check');
      for (const { table, rowid } of orphans)
        if (rowid !== null) db.run(`DELETE FROM ${quoteName(table)} WHERE rowid = ?`, rowid);
      // Last, or they would treat each saved row as a new one.
      createAll(db, schema, ['view', 'trigger']);
      db.exec(`PRAGMA user_version = ${kind.keepsOwnFormat ? 0 : format}`);
    });
    db.exec('PRAGMA journal_mode = WAL');
  } finally {
    db.close();
  }
  return result;
}
