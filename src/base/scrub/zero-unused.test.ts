import { readFileSync, writeFileSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox } from '../../../tests/support/test-sandbox.mjs';
import { scrubFile } from './scrub-file';
import { zeroUnusedBytes } from './zero-unused';

/** Every 9 bytes of a row name it, so that any part of it can be found. */
const rowText = (id: number, length: number) => `<${String(id).padStart(7, '0')}>`.repeat(length);

function idsInFiles(path: string): Set<number> {
  const bytes = ['', '-wal'].map((ending) => readFileSync(path + ending, { encoding: 'latin1', flag: 'a+' })).join();
  return new Set(Array.from(bytes.matchAll(/<(\d{7})>/g), ([, id]) => Number(id)));
}

/** Rows come in any order, grow and go, so that SQLite moves them between pages. */
function churnedStore(path: string, pragmas: string, seed: number) {
  const db = new DatabaseSync(path, { timeout: 20_000 });
  db.exec(`${pragmas}; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT); CREATE INDEX by_text ON notes (text); BEGIN`);
  const put = db.prepare('INSERT OR REPLACE INTO notes VALUES (?, ?)');
  const length = fc.oneof(
    { arbitrary: fc.integer({ min: 1, max: 40 }), weight: 12 },
    fc.integer({ min: 1, max: 1200 }),
  );
  for (const [id, size] of fc.sample(fc.noBias(fc.tuple(fc.nat(500), length)), { seed, numRuns: 700 }))
    put.run(id, rowText(id, size));
  db.exec('DELETE FROM notes WHERE id % 3 = 0 OR id > 400; COMMIT; PRAGMA wal_checkpoint(TRUNCATE)');
  const rows = () => db.prepare('SELECT * FROM notes').all();
  const kept = new Set(rows().map(({ id }) => id));
  return { db, rows, leftovers: () => [...idsInFiles(path)].filter((id) => !kept.has(id)) };
}

test('no deleted row is left, and no other changes, whatever the layout and however it was deleted', async () => {
  const box = sandbox();
  let count = 0;
  let withLeftovers = 0;
  const pragmas = fc
    .tuple(fc.constantFrom(512, 4096, 65_536), fc.constantFrom('NONE', 'INCREMENTAL'), fc.constantFrom('ON', 'OFF'))
    .map(
      ([size, vacuum, secure]) =>
        `PRAGMA page_size = ${size}; PRAGMA auto_vacuum = ${vacuum}; PRAGMA secure_delete = ${secure}`,
    );
  const property = fc.asyncProperty(fc.noBias(pragmas), fc.integer(), async (settings, seed) => {
    const path = box.path(`${count++}.db`);
    const { db, rows, leftovers } = churnedStore(path, settings, seed);
    const before = JSON.stringify(rows());
    if (leftovers().length > 0) withLeftovers++;
    await zeroUnusedBytes(path, 20_000);
    expect(leftovers()).toEqual([]);
    expect(JSON.stringify(rows()) === before).toBe(true);
    expect(db.prepare('PRAGMA integrity_check').get().integrity_check).toBe('ok');
    db.close();
  });
  const withManyPointerMaps = 'PRAGMA page_size = 512; PRAGMA auto_vacuum = INCREMENTAL';
  await fc.assert(property, { numRuns: 6, examples: [[withManyPointerMaps, 1]] });
  expect(withLeftovers).toBeGreaterThan(0);
});

test('a connection that has the pages in its cache does not write the erased bytes back', async () => {
  const path = sandbox().path('notes.db');
  const { db, leftovers } = churnedStore(path, 'PRAGMA secure_delete = OFF', 1);
  onTestFinished(() => db.close());
  db.exec('SELECT count(text) FROM notes NOT INDEXED');
  await scrubFile(path, 20_000);
  db.exec("UPDATE notes SET text = replace(text, '<', '[')");
  expect(leftovers()).toEqual([]);
});

test('a damaged page is reported and left as it is, and the others are scrubbed', async () => {
  const path = sandbox().path('notes.db');
  const { db, leftovers } = churnedStore(path, 'PRAGMA secure_delete = OFF', 1);
  const { pageno } = db.prepare("SELECT pageno FROM dbstat WHERE name = 'notes' AND pagetype = 'leaf'").get();
  const before = leftovers().length;
  db.close();
  const page = (file: Buffer) => file.subarray((pageno - 1) * 4096, pageno * 4096);
  const damaged = readFileSync(path);
  // Its rows now seem to lie in its unused part.
  page(damaged).writeUInt16BE(4090, 5);
  writeFileSync(path, damaged);
  await expect(scrubFile(path, 20_000)).rejects.toThrow(`page ${pageno} is damaged`);
  expect(page(readFileSync(path)).equals(page(damaged))).toBe(true);
  expect(leftovers().length).toBeLessThan(before / 10);
});
