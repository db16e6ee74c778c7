import { expect, onTestFinished, test } from 'vitest';
import { goStore, startPeer } from '../../support/chat.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

test('eight processes send into a new store while two read and some are killed: nothing is lost or skipped', async () => {
  const box = sandbox();
  const peers = [];
  const start = (...args) => peers[peers.push(startPeer(box, ...args)) - 1];
  onTestFinished(() => peers.map(({ child }) => child.kill('SIGKILL')));
  const readers = ['one', 'two'].map((name) => ({ name, lives: [start(name, 'reader')] }));
  const writers = Array.from({ length: 8 }, (_, number) =>
    start(`writer-${number}`, 'writer', number < 4 ? '1e9' : '200'),
  );

  for (const [number, victim] of writers.slice(0, 4).entries()) {
    const { name, lives } = readers[number % 2];
    await eventually(() => victim.lines.length > 20 && lives.at(-1).lines.length > 20);
    for (const { child } of [victim, lives.at(-1)]) child.kill('SIGKILL');
    await lives.at(-1).closed;
    lives.push(start(name, 'reader'));
  }
  expect(await Promise.all(writers.map(({ closed }) => closed))).toEqual([
    ...Array(4).fill([null, 'SIGKILL']),
    ...Array(4).fill([0, null]),
  ]);

  const { db } = goStore(box);
  const stored = db
    .prepare('SELECT id FROM messages ORDER BY seq')
    .all()
    .map(({ id }) => id);
  const isStored = new Set(stored);
  expect(writers.flatMap(({ lines }) => lines).filter((id) => !isStored.has(id))).toEqual([]);
  for (const { lives } of readers) {
    await eventually(() => lives.some(({ lines }) => lines.includes(stored.at(-1))));
    expect([...new Set(lives.flatMap(({ lines }) => lines))]).toEqual(stored);
  }
  expect(db.prepare('PRAGMA integrity_check').get()).toEqual({ integrity_check: 'ok' });
  expect(db.prepare('SELECT count FROM grove_totals').get().count).toBe(stored.length);
});
