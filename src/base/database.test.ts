import { existsSync, readdirSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { eventually } from '../../tests/support/sandbox.mjs';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { Database } from './database';

const first = (db) => db.exec('CREATE TABLE notes (text)');
const second = (db) => db.exec('ALTER TABLE notes ADD COLUMN author');

test('a new store is private to its user, and in WAL mode', () => {
  const box = sandbox();
  const db = new Database(box.path('data/a.db'), [first]);
  db.run('INSERT INTO notes VALUES (?)', 'one');
  const modes = ['data', 'data/a.db', 'data/a.db-wal'].map((file) => statSync(box.path(file)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600]);
  expect(db.value('PRAGMA journal_mode')).toBe('wal');
});

test('a newer store is refused, also by a process that had it open before the upgrade', () => {
  const path = sandbox().path('a.db');
  const old = new Database(path, [first]);
  old.run('INSERT INTO notes VALUES (?)', 'one');
  const upgraded = new Database(path, [first, second]);
  expect(() => old.run('DELETE FROM notes')).toThrow(/newer Grove/);
  expect(() => new Database(path, [first])).toThrow(/newer Grove/);
  expect(upgraded.all('SELECT * FROM notes')).toEqual([{ text: 'one', author: null }]);
});

test('a failed migration leaves the store as it was', () => {
  const path = sandbox().path('a.db');
  new Database(path, [first]).close();
  const broken = (db) => db.exec('DROP TABLE notes; nonsense');
  expect(() => new Database(path, [first, broken])).toThrow(/Cannot open/);
  expect(new Database(path, [first]).all('SELECT * FROM notes')).toEqual([]);
});

test('a deferred write does not wait for a lock, and lands in order once it is free', async () => {
  const path = sandbox().path('a.db');
  const db = new Database(path, [first]);
  const other = new Database(path, [first]);
  other.write(() => {
    for (const text of ['one', 'two']) db.writeSoon(() => db.run('INSERT INTO notes VALUES (?)', text));
  });
  expect(other.all('SELECT * FROM notes')).toEqual([]);
  await eventually(() => other.get('SELECT 1 FROM notes'));
  expect(other.all('SELECT * FROM notes')).toEqual([{ text: 'one' }, { text: 'two' }]);
});

test('a deferred write that fails takes no other with it', () => {
  const path = sandbox().path('a.db');
  const db = new Database(path, [first]);
  const other = new Database(path, [first]);
  other.write(() => {
    for (const table of ['notes', 'missing', 'notes']) db.writeSoon(() => db.run(`INSERT INTO ${table} VALUES (1)`));
  });
  expect(() => db.flush()).toThrow('no such table');
  expect(other.value('SELECT count(*) FROM notes')).toBe(2);
});

describe('with no room left', () => {
  function full() {
    const db = new Database(sandbox().path('a.db'), [first]);
    db.exec('PRAGMA max_page_count = 3');
    return { db, add: (size) => db.run('INSERT INTO notes VALUES (zeroblob(?))', size) };
  }

  test('a write names the store and the cause, and deferred ones wait in order', () => {
    const { db, add } = full();
    for (const size of [50_000, 1]) db.writeSoon(() => add(size));
    expect(() => db.flush()).toThrow(`Cannot use ${db.path}: the disk is full. Free some space`);
    db.exec('PRAGMA max_page_count = 100');
    db.flush();
    expect(db.all('SELECT length(text) AS size FROM notes')).toEqual([{ size: 50_000 }, { size: 1 }]);
  });

  test('a transaction that catches the error stores none of its parts', () => {
    const { db, add } = full();
    const change = () => {
      add(1);
      expect(() => add(50_000)).toThrow('the disk is full');
      add(2);
    };
    expect(() => db.write(change)).toThrow('was undone');
    expect(db.all('SELECT * FROM notes')).toEqual([]);
  });
});

test('a long log is emptied by a command although the store stays open elsewhere, unless it is being read', () => {
  const path = sandbox().path('a.db');
  const server = new Database(path, [first]);
  function logAfterCommand() {
    const db = new Database(path, [first]);
    db.run('INSERT INTO notes VALUES (zeroblob(500000))');
    db.close();
    return statSync(`${path}-wal`).size;
  }
  expect(server.read(() => server.all('SELECT 1 FROM notes') && logAfterCommand())).toBeGreaterThan(500_000);
  expect([logAfterCommand(), server.value('SELECT count(*) FROM notes')]).toEqual([0, 2]);
});

test.runIf(existsSync('/proc/self/fd'))('a store that cannot be opened leaves no file open', () => {
  const path = sandbox().write('a.db', 'This is not a database. '.repeat(50));
  const before = readdirSync('/proc/self/fd').length;
  for (let count = 0; count < 50; count++) expect(() => new Database(path, [first])).toThrow('not a database');
  expect(readdirSync('/proc/self/fd').length).toBeLessThan(before + 10);
});
