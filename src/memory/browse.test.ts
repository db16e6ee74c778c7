import { expect, onTestFinished, test } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { addProject } from '../base/project';
import { openStore } from '../session/store';
import { listNewest, pathsLike } from './browse';
import { newMemory } from './memory';
import { addMemories, listMemories } from './memory-store';

/** 1,500 memories in two projects, seven to each moment, every tenth a commit. */
function filledStore() {
  const db = openStore(sandbox().env);
  onTestFinished(() => db.close());
  for (const id of ['shop', 'api']) addProject(db, { id, name: id }, []);
  const memories = Array.from({ length: 1500 }, (_, n) =>
    newMemory({
      id: `m${n}`,
      project: n % 5 === 1 ? 'api' : 'shop',
      kind: n % 10 ? 'turn' : 'commit',
      task: 'Work',
      files_touched: [n % 100 ? 'src/Cart.js' : 'src/100%_off!.js'],
      created_at: new Date(1e12 + Math.floor(n / 7)).toISOString(),
    }),
  );
  addMemories(db, memories);
  return { db, newest: memories.toReversed() };
}

test('a list has each memory once, newest first, though many share a moment', () => {
  const { db, newest } = filledStore();
  for (const project of ['shop', undefined])
    for (const commits of [true, false]) {
      const wanted = newest.filter(
        (one) => one.project === (project ?? one.project) && (commits || one.kind === 'turn'),
      );
      expect([...listMemories(db, project, commits)].map(({ id }) => id)).toEqual(wanted.map(({ id }) => id));
    }
});

test("a file's memories come newest first, be they few or many, and a part of a path is no pattern", () => {
  const { db } = filledStore();
  const keys = (file, after) => listNewest(db, { file }, 2, after).map(({ key }) => key);
  expect(keys('src')).toEqual([1500, 1499]);
  expect(keys('src/100%_off!.js')).toEqual([1401, 1301]);
  expect(keys('src/100%_off!.js', { at: 1e12 + 200, key: 1401 })).toEqual([1301, 1201]);
  for (const part of ['%', '_', '!', '0%_OFF!']) expect(pathsLike(db, 'shop', part, 9)).toEqual(['src/100%_off!.js']);
  expect(pathsLike(db, 'shop', 'cart', 9)).toEqual(['src/Cart.js']);
});
