// The tables and indexes of a damaged store: from its own list as far as that can be read, and else from its format.
import { Database, IN_MEMORY, type Migration } from '../database';
import { type Entry, surveyTrees, type Tree, treeEntries } from './btree';
import type { Pages } from './pages';

export interface SchemaRow {
  type: string;
  name: string;
  /** 0 if it is unknown. */
  rootpage: number;
  /** Where a new store has it. */
  usualRoot?: number;
  /** Null for an index that SQLite makes by itself. */
  sql: string | null;
}

const SCHEMA_TREE: Tree = { root: 1, hasRowids: true };

function toSchemaRow(entry: Entry | undefined): SchemaRow | undefined {
  const [type, name, table, rootpage, sql, extra] = entry?.values ?? [];
  const isText = typeof type === 'string' && typeof name === 'string' && typeof table === 'string';
  if (!isText || !/^(table|index|trigger|view)$/.test(type) || typeof rootpage !== 'bigint') return undefined;
  const isSql = sql === null || (typeof sql === 'string' && /^CREATE [^\0]+$/.test(sql));
  return isSql && extra === undefined ? { type, name, rootpage: Number(rootpage), sql } : undefined;
}

function schemaAfter(migrations: readonly Migration[], isVacuumed = false): SchemaRow[] {
  const db = new Database(IN_MEMORY, migrations);
  try {
    if (isVacuumed) db.exec('VACUUM');
    return db.all('SELECT type, name, 0 AS rootpage, rootpage AS usualRoot, sql FROM sqlite_schema');
  } finally {
    db.close();
  }
}

/** The latest format that has the most of these rows. */
function likeliestFormat(rows: readonly SchemaRow[], migrations: readonly Migration[]): number {
  const found = new Set(rows.map(({ sql }) => sql));
  const matches = migrations.map(
    (_, index) => schemaAfter(migrations.slice(0, index + 1)).filter(({ sql }) => sql && found.has(sql)).length,
  );
  return matches.lastIndexOf(Math.max(...matches)) + 1;
}

/** `format` is what the header says, or else the one that the tables suggest. */
export function readSchema(pages: Pages, migrations: readonly Migration[]): { rows: SchemaRow[]; format: number } {
  const attached = [...treeEntries(pages, SCHEMA_TREE)].map(toSchemaRow);
  const rows = attached.filter((row) => row !== undefined);
  const isWhole = rows.length === attached.length;
  for (const part of isWhole ? [] : surveyTrees(pages, [SCHEMA_TREE]).cutOff) {
    const [first] = treeEntries(pages, part);
    if (part.hasRowids && toSchemaRow(first))
      rows.push(...[...treeEntries(pages, part)].flatMap((entry) => toSchemaRow(entry) ?? []));
  }
  const format = pages.header?.userVersion ?? likeliestFormat(rows, migrations);
  if (isWhole) return { rows, format };
  // VACUUM gives the trees other pages than the migrations did. The rows that are left show which order holds.
  const applied = migrations.slice(0, format || likeliestFormat(rows, migrations));
  const agreeing = (schema: SchemaRow[]) =>
    schema.filter(({ name, usualRoot }) => rows.some((row) => row.name === name && row.rootpage === usualRoot)).length;
  const [created, vacuumed] = [schemaAfter(applied), schemaAfter(applied, true)];
  const usual = agreeing(vacuumed) > agreeing(created) ? vacuumed : created;
  const byName = new Map(usual.map((row) => [row.name, row]));
  for (const row of rows) byName.set(row.name, { ...byName.get(row.name), ...row });
  return { rows: [...byName.values()], format };
}
