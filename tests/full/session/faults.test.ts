import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readFaults } from '../../../src/base/fault-log';
import { answerHook } from '../../../src/hosts/answer-hook';
import { openGrove } from '../../../src/session/grove';
import { openStore, storePath } from '../../../src/session/store';
import { CART, hookedSession, raiseTax, storedMemories } from '../../support/hooked-session.mjs';
import { useRealProcesses } from '../../support/runners.mjs';
import { eventually, fixture } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const shop = () => sandbox().repo('shop', { 'src/cart.js': CART });
const loggedFaults = (repo) => readFaults(repo.env, 0).map(({ message }) => message);

test('a corrupt store lets the turn finish, is reported, and is left as it is', () => {
  const repo = shop();
  const rubbish = 'This is not a database. '.repeat(500);
  repo.write(storePath(repo.env), rubbish);
  raiseTax(repo);
  expect(repo.read(storePath(repo.env))).toBe(rubbish);
  expect(loggedFaults(repo)[0]).toContain('not a database');
  expect(repo.run('grov', ['status'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(storePath(repo.env)),
  });
});

test('a store from a newer Grove is not altered', () => {
  useRealProcesses();
  const repo = shop();
  const db = openStore(repo.env);
  db.exec('PRAGMA user_version = 99; PRAGMA wal_checkpoint(TRUNCATE)');
  const before = readFileSync(db.path);
  raiseTax(repo);
  expect(repo.run('grov', ['remember', 'x']).stderr).toContain('newer Grove');
  expect([readFileSync(db.path).equals(before), readFileSync(`${db.path}-wal`).length]).toEqual([true, 0]);
});

test('with the store locked, a session is still briefed, and its turn is captured once the lock is gone', async () => {
  useRealProcesses();
  const repo = shop();
  raiseTax(repo);
  const db = openStore(repo.env);
  db.exec('BEGIN IMMEDIATE');
  const { context } = hookedSession(repo).turn('Round the cart total down after tax', 'It rounds down now.', (agent) =>
    agent.edit('src/cart.js', 'round', 'floor'),
  );
  expect(context).toContain('Raise the tax to 0.2');
  db.exec('COMMIT');
  await eventually(() => storedMemories(repo).length === 2);
  expect(storedMemories(repo)[0]).toMatchObject({ task: 'Round the cart total down after tax', freshness: 'current' });
});

test("a project's first turn, made while the store is locked, is captured later and stays private", async () => {
  const repo = shop();
  const db = openStore(repo.env);
  db.exec('BEGIN IMMEDIATE');
  raiseTax(repo, { env: { GROV_PRIVATE: '1' } });
  db.exec('COMMIT');
  await eventually(() => storedMemories(repo).length === 1);
  expect(storedMemories(repo)).toMatchObject([{ task: 'Raise the tax to 0.2', visibility: 'private' }]);
});

test('settings that cannot be read stop all capture, since they may hold an exclusion', () => {
  const repo = shop();
  repo.write('../.grov/config.json', '{\n  "exclude": ["~/shop"\n');
  raiseTax(repo);
  expect(loggedFaults(repo)[0]).toMatch(/config\.json, line \d/);
  repo.write('../.grov/config.json', '\ufeff{\r\n  // Mine\r\n  "wake": false,\r\n}\r\n');
  repo.grov('config', 'drift', 'off');
  expect(JSON.parse(repo.grov('config', '--json'))).toMatchObject({ wake: false, drift: false, memory: true });
  expect([repo.read('../.grov/config.json').includes('// Mine'), storedMemories(repo)]).toEqual([true, []]);
});

test('many processes can open a new store at once', async () => {
  useRealProcesses();
  const repo = shop();
  const runs = await Promise.all(
    Array.from({ length: 12 }, (_, n) => repo.runAsync('grov', ['remember', `Fact ${n}`])),
  );
  expect(runs.map(({ stderr }) => stderr).join('')).toBe('');
  expect(storedMemories(repo)).toHaveLength(12);
});

test('records of steps expire, and memories do not', () => {
  const repo = shop();
  raiseTax(repo, { transcript: false });
  const db = openStore(repo.env);
  const steps = () => db.value('SELECT count(*) FROM turn_steps');
  db.run('UPDATE turn_steps SET at = at - (29 + 2 * (id % 2)) * 86400000');
  expect(steps()).toBe(3);
  repo.grov('gc');
  expect([steps(), storedMemories(repo).length]).toEqual([1, 1]);
});

test.each(['claude', 'codex'])(
  'every real %s payload is taken without a fault, whatever one field holds',
  async (host) => {
    const repo = shop();
    mkdirSync(repo.path('../.grov'));
    const grove = openGrove(repo.env);
    const payloads = readdirSync(fixture(`${host}/hooks`))
      .filter((file) => !file.startsWith('SessionStart'))
      .map((file) =>
        JSON.parse(readFileSync(fixture(`${host}/hooks/${file}`), 'utf8').replaceAll('/home/dev', repo.env.HOME)),
      );
    for (const payload of payloads) await answerHook(grove, host, payload);
    const fields = fc.constantFrom(
      'prompt',
      'tool_input',
      'tool_response',
      'tool_name',
      'error',
      'last_assistant_message',
      'agent_id',
      'turn_id',
      'prompt_id',
    );
    const property = fc.asyncProperty(
      fc.constantFrom(...payloads),
      fields,
      fc.jsonValue({ stringUnit: 'binary' }),
      async (payload, field, value) => {
        await answerHook(grove, host, { ...payload, [field]: value });
      },
    );
    await fc.assert(property, { numRuns: 300 });
    expect(loggedFaults(repo).filter((message) => !message.startsWith('The hook took'))).toEqual([]);
    expect(repo.run('hook', [host], { input: '{"torn' })).toMatchObject({ status: 0, stdout: '', stderr: '' });
  },
);
