import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { openStore } from '../../src/session/store';
import { home } from '../support/home-tree.mjs';

export function wired() {
  const box = home();
  box.grov('init', 'claude');
  box.at('shop').grov('remember', 'Prices are whole cents.');
  // Empties the write-ahead log, so that the one file is the whole store.
  box.grov('gc');
  return box;
}

export function findings(box) {
  const { status, stdout } = box.run('grov', ['doctor', '--json']);
  const { ok, checks } = JSON.parse(stdout);
  const found = checks.flatMap((check) => check.findings.map(({ problem, fix }) => `${problem} ${fix}`));
  expect([status, ok]).toEqual(found.length > 0 ? [1, false] : [0, true]);
  return found;
}

export const change = (box, work) => {
  const db = openStore(box.env);
  work(db);
  db.close();
};
export const editSettings = (box, edit) => {
  const settings = JSON.parse(box.read('.claude/settings.json'));
  edit(settings);
  box.write('.claude/settings.json', settings);
};

export const replaceIn = (file, from, to) => (box) => box.write(file, box.read(file).replace(from, to));

/** Spoils a wired home, and expects doctor to find that alone and to leave the store as it is. */
export function expectFinding(expected, spoil) {
  const box = wired();
  spoil(box);
  const store = readFileSync(box.path('.grov/memory.db'));
  expect(findings(box)).toEqual([expect.stringMatching(expected)]);
  expect(readFileSync(box.path('.grov/memory.db')).equals(store)).toBe(true);
}
