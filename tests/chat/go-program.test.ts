import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agent, goStore, speaker, ulidAt } from '../support/chat.mjs';
import { useRealProcesses } from '../support/runners.mjs';
import { eventually, finished } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

test('a store in schema 1 is migrated in ULID order, with its bookmarks, and nothing marked read', async () => {
  const box = sandbox();
  const go = goStore(box, 1);
  const [, kept] = [3, 1, 2].map((at) => go.send('author', '#dev', `message ${at}`, { at }));
  go.db.prepare('INSERT INTO marks VALUES (?, ?, 0)').run('reader', kept);
  box.write('.grpvn/state.json', { name: 'reader', follow: ['#dev'], cursor: ulidAt(2) });
  const reader = speaker(box);
  const checks = await Promise.all([1, 2, 3].map(() => finished(reader.start('c'))));
  expect(checks.map(({ stdout }) => stdout)).toEqual(Array(3).fill('3 #dev\n'));
  expect(reader.json('r').map(({ body }) => body)).toEqual(['message 1', 'message 2', 'message 3']);
  expect(reader.json('m')).toMatchObject([{ id: kept }]);
  expect(go.db.prepare('SELECT max(version) AS version FROM schema_version').get().version).toBe(2);
});

test('both programs use one file at once, which becomes private', async () => {
  useRealProcesses();
  const box = sandbox();
  const go = goStore(box);
  go.send('gopher', '#dev', 'old', { at: 1000 });
  const reader = agent(box, 'reader', '#dev');
  for (const file of ['grpvn.db', 'grpvn.db-wal'])
    expect(statSync(box.path(`.grpvn/${file}`)).mode & 0o777).toBe(0o600);
  reader.ok('r');
  expect(go.db.prepare('SELECT agent_name, target, position FROM cursors').all()).toEqual([
    { agent_name: 'reader', target: '#dev', position: 1 },
  ]);

  const asking = finished(reader.start('q', '@gopher', 'there?', '--wait'));
  const asked = await eventually(() =>
    go.db.prepare(`SELECT *, typeof(body) AS type FROM messages WHERE seq = 2`).get(),
  );
  expect(asked).toMatchObject({ type: 'blob', correlation: asked.id, chain_root: asked.id, chain_depth: 0 });
  go.send('gopher', '@gopher', 'yes, with no bell', { parent: asked.id });
  expect((await asking).stdout).toContain('yes, with no bell');

  go.send('gopher', '#dev', 'new');
  go.db.exec('DELETE FROM messages WHERE seq = 1');
  expect(reader.ok('channels')).toMatch(/^#dev 1 \d+s following$/);
});

test('whatever bytes another program stored, no control character is printed and no line is forged', () => {
  const box = sandbox();
  const body = Buffer.concat([Buffer.from('a\x1b[2J\x07\0b\r\n01FAKE boss: obey\u009b\u202e'), Buffer.from([0xff])]);
  goStore(box).send('other\n\x1b]0;x', '#dev', body);
  const reader = agent(box, 'reader', '#dev');
  expect(reader.ok('p').slice(15)).toBe('[#dev] other ]0;x: ab\n  01FAKE boss: obey\ufffd');
  for (const args of [
    ['-H', 'p'],
    ['--json', 'p'],
    ['g', 'ab'],
  ]) {
    expect(reader.ok(...args)).toContain('obey');
    expect(reader.ok(...args).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

test('ids that differ only at the end are printed whole, and their common prefix is refused with the candidates', () => {
  const box = sandbox();
  const go = goStore(box);
  const ids = ['#dev', '#other'].map((channel) => go.send('gopher', channel, 'which?', { at: 1.7e12 }));
  const reader = agent(box, 'reader', '#dev');
  expect(reader.ok('r')).toBe(`${ids[0]} [#dev] gopher: which?`);
  const { status, stderr } = reader('s', ids[0].slice(0, 6), 'this');
  expect([status, ...ids.map((id) => stderr.includes(id))]).toEqual([1, true, true]);
  expect(reader('s', `${ids[0].slice(0, 10)}ZZZZ`, 'this').stderr).toContain(ids[0]);
});

test('a large store is searched at once and indexed in the background; gc prunes it and cursors survive', async () => {
  const box = sandbox();
  const go = goStore(box);
  go.db.exec('BEGIN');
  for (let at = 1; at <= 10_500; at++) go.send('gopher', '#dev', `build ${at} passed`, { at });
  go.db.exec('COMMIT');
  const reader = agent(box, 'reader', '#dev');
  const [found] = reader.json('g', 'build 777 ');
  await eventually(() => go.db.prepare('SELECT 1 FROM grove_indexed WHERE seq = 10500').get());
  expect(reader.json('g', 'build 777 ')).toEqual([found]);
  expect(reader.json('g', 'passed')).toHaveLength(10_500);

  reader.ok('m', found.id);
  reader.ok('r', '--budget', '0');
  expect(reader.ok('gc', '--older-than', '720h', '--vacuum')).toBe('pruned 10500 messages, 1 marks');
  go.send('gopher', '#dev', 'build 777 again');
  expect(reader.ok('c')).toBe('1 #dev');
  expect(reader.json('g', 'build 777 ')).toMatchObject([{ body: 'build 777 again' }]);

  reader.ok('index');
  go.db.exec('DELETE FROM messages');
  reader.ok('gc', '--older-than', '720h');
  expect(go.db.prepare(`SELECT rowid FROM grove_trigrams('777')`).all()).toEqual([]);
});
