// Damages each kind of page of each table and index of the released stores, and compares what a repair reports with what is really gone.
import { createHash } from 'node:crypto';
import { closeSync, openSync, readFileSync, rmSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { findDamage } from '../../../src/base/repair/find-damage';
import { openPages } from '../../../src/base/repair/pages';
import { repairStore } from '../../../src/base/repair/repair';
import { salvage } from '../../../src/base/repair/salvage';
import { CHAT_STORE } from '../../../src/chat/repair';
import { RUN_STORE } from '../../../src/runtime/repair';
import { TEAM_STORE } from '../../../src/server/team/repair';
import { MEMORY_STORE } from '../../../src/session/repair';
import { overwrite, PAGE_BYTES, rowsOf } from '../../support/damage.mjs';
import { fixture } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const STORES = [
  ['memory.db', MEMORY_STORE],
  ['grpvn.db', CHAT_STORE],
  ['runs.db', RUN_STORE],
  ['team.db', TEAM_STORE],
];

const noise = (page) => createHash('shake256', { outputLength: PAGE_BYTES }).update(String(page)).digest();

function readTables(path, kind) {
  const db = new DatabaseSync(path);
  const listed = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
  const names = db
    .prepare(listed)
    .all()
    .map(({ name }) => name)
    .filter((name) => !kind.derived.test(name));
  const tables = names.map((name) => [
    name,
    db
      .prepare(`SELECT * FROM ${name}`)
      .all()
      .map((row) => JSON.stringify(row)),
  ]);
  db.close();
  return Object.fromEntries(tables);
}

test.each(STORES)('%s loses only the rows of the damaged page, and says so', async (file, kind) => {
  const box = sandbox();
  const bytes = gunzipSync(readFileSync(fixture(`stores/format-1/${file}.gz`)));
  const sound = box.write(file, bytes);
  const before = readTables(sound, kind);
  const chosen = `SELECT * FROM dbstat WHERE name = 'sqlite_schema' OR pageno IN (
    SELECT min(pageno) FROM dbstat GROUP BY name, pagetype UNION SELECT max(pageno) FROM dbstat GROUP BY name, pagetype)`;
  let withLoss = 0;
  for (const { pageno: page, name: owner, pagetype, ncell } of rowsOf(sound, chosen)) {
    const where = `page ${page}, ${pagetype} of ${owner}`;
    const path = box.write(`${page}/${file}`, bytes);
    overwrite(path, (page - 1) * PAGE_BYTES, page % 2 ? Buffer.alloc(PAGE_BYTES) : noise(page));
    const main = openSync(path, 'r');
    const { losses } = salvage(openPages({ main }), `${path}.saved`, kind);
    closeSync(main);
    const after = readTables(`${path}.saved`, kind);
    // The first page says which format it is. Without it a store may get a later format's tables, with nothing in them.
    const tables = Object.keys(after).filter((table) => page > 1 || table in before || after[table].length > 0);
    expect(tables.sort(), where).toEqual(Object.keys(before).sort());
    for (const [table, rows] of Object.entries(before)) {
      const gone = rows.filter((row) => !after[table].includes(row)).length;
      const added = after[table].filter((row) => !rows.includes(row)).length;
      const loss = losses.get(table);
      // A bookmark goes with its message.
      if (table === 'marks' && owner === 'messages') continue;
      const most = table !== owner || pagetype === 'internal' ? 0 : pagetype === 'leaf' ? ncell : 1;
      expect(gone, `${table}, ${where}`).toBeLessThanOrEqual(most);
      expect(added, `${table}, ${where}`).toBeLessThanOrEqual(loss?.inPart ?? 0);
      if (loss?.isExact !== false)
        expect((loss?.rows.length ?? 0) + (loss?.inPart ?? 0), `${table}, ${where}`).toBeGreaterThanOrEqual(gone);
      if (loss?.isExact) expect(loss.rows.length, `${table}, ${where}`).toBeLessThanOrEqual(gone);
      withLoss += Number(gone > 0);
      if (gone > 0) expect(findDamage(path, kind), where).toBeDefined();
    }
    await repairStore(path, kind);
    expect(findDamage(path, kind), where).toBeUndefined();
    rmSync(box.path(String(page)), { recursive: true });
  }
  expect(withLoss).toBeGreaterThan(3);
});
