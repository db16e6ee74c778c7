// How each table and index lays out its rows, which tells whose a page is once no tree leads to it.
import type { Database, SqlValue } from '../database';
import { type Entry, surveyTrees, type Tree, treeEntries } from './btree';
import type { Pages } from './pages';
import type { SchemaRow } from './schema';

interface Column {
  /** Null for an expression in an index. */
  name: string | null;
  type: string;
  isRequired: boolean;
}

export interface Layout extends Tree {
  name: string;
  table: string;
  usualRoot?: number;
  /** In the order that they are stored. */
  columns: Column[];
  /** The columns that identify a row of the table. */
  key: string[];
  /** An index that leaves out some rows. */
  isPartial: boolean;
}

interface TableColumn {
  name: string;
  type: string;
  notnull: number;
  dflt_value: string | null;
  pk: number;
}

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** The table's own layout, and then those of its indexes. `db` has the tables, and `schema` says where their trees are. */
export function tableLayouts(db: Database, table: string, schema: readonly SchemaRow[]): Layout[] {
  const declared = db.all<TableColumn>('SELECT * FROM pragma_table_info(?)', table);
  const hasRowids = !db.value('SELECT wr FROM pragma_table_list(?)', table);
  const primary = declared.filter(({ pk }) => pk > 0);
  const isRowid = primary.length === 1 && primary[0]?.type.toUpperCase() === 'INTEGER';
  const key = hasRowids && !isRowid ? ['rowid'] : primary.map(({ name }) => name);
  const toColumn = ({ name, type, notnull, dflt_value }: TableColumn): Column => ({
    name,
    type,
    isRequired: !!notnull && dflt_value === null,
  });
  const indexColumns = (index: string) =>
    db.all<{ cid: number }>('SELECT cid FROM pragma_index_xinfo(?)', index).map(({ cid }): Column => {
      const column = declared[cid];
      if (column) return toColumn(column);
      return cid === -1
        ? { name: key[0] ?? null, type: 'INTEGER', isRequired: true }
        : { name: null, type: '', isRequired: false };
    });
  const layout = (name: string, columns: Column[], isPartial = false): Layout => {
    const { rootpage: root = 0, usualRoot } = schema.find((row) => row.name === name) ?? {};
    return { name, table, root, usualRoot, hasRowids: hasRowids && name === table, columns, key, isPartial };
  };
  const indexes = db
    .all<{ name: string; origin: string; partial: number }>('SELECT * FROM pragma_index_list(?)', table)
    .filter(({ origin }) => hasRowids || origin !== 'pk');
  return [
    layout(table, hasRowids ? declared.map(toColumn) : indexColumns(table)),
    ...indexes.map(({ name, partial }) => layout(name, indexColumns(name), !!partial)),
  ];
}

export type Row = Record<string, SqlValue>;

/** A row that is older than a column has no value for it. */
export function toRow({ columns, key: [key = 'rowid'] }: Layout, { rowid, values }: Entry): Row | undefined {
  if (values.length > columns.length) return undefined;
  const row: Row = {};
  for (const [index, value] of values.entries()) {
    const name = columns[index]?.name;
    if (name) row[name] = value;
  }
  return rowid === undefined ? row : Object.assign(row, { [key]: rowid });
}

function isOfType({ type, isRequired }: Column, value: SqlValue | undefined): boolean {
  if (value === null || value === undefined) return !isRequired;
  if (/INT/i.test(type)) return typeof value === 'bigint' || typeof value === 'number';
  return /TEXT/i.test(type) ? typeof value === 'string' : true;
}

const fits = ({ columns, hasRowids, key }: Layout, { values }: Entry): boolean =>
  values.length <= columns.length &&
  columns.every((column, index) =>
    // The rowid is stored apart, and a column that stands for it holds null.
    hasRowids && column.name === key[0] ? values[index] === null : isOfType(column, values[index]),
  );

const SAMPLE_ENTRIES = 100;

function sampleEntries(pages: Pages, tree: Tree): Entry[] {
  const sample: Entry[] = [];
  for (const entry of treeEntries(pages, tree)) if (entry && sample.push(entry) === SAMPLE_ENTRIES) break;
  return sample;
}

/**
 * The parts that each table or index can be read from: its own tree, and those that were cut off from it. `inDoubt` are the
 * layouts that a part fits which could not be given to any one of them.
 */
export function findParts(pages: Pages, layouts: readonly Layout[]) {
  const parts = new Map(layouts.map((layout): [Layout, Tree[]] => [layout, layout.root ? [layout] : []]));
  const inDoubt = new Set<Layout>();
  const schemaTree = { root: 1, hasRowids: true };
  const { broken, cutOff } = surveyTrees<Tree>(pages, [schemaTree, ...layouts]);
  for (const part of cutOff) {
    const sample = sampleEntries(pages, part);
    if (sample.length === 0) continue;
    const fitting = layouts.filter(
      (layout) =>
        broken.has(layout) && layout.hasRowids === part.hasRowids && sample.every((entry) => fits(layout, entry)),
    );
    const owner = [
      fitting,
      fitting.filter(({ usualRoot }) => usualRoot === part.root),
      fitting.filter(({ columns }) => sample.some(({ values }) => values.length === columns.length)),
    ].find((candidates) => candidates.length === 1)?.[0];
    if (owner) parts.get(owner)?.push(part);
    else for (const layout of fitting) inDoubt.add(layout);
  }
  return { parts, inDoubt };
}
