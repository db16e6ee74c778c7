// No turn is lost to the store's lock: with real processes, many sessions, and kills.
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { listMemories } from '../../../src/memory/memory-store';
import { listSpool } from '../../../src/session/spool/files';
import { openStore } from '../../../src/session/store';
import { inOrder, startProvider } from '../../fakes/provider.mjs';
import { cursorTurn, fireCursor, prepareHook } from '../../support/cursor-session.mjs';
import { call, groAt } from '../../support/gro.mjs';
import { CART, hookedSession, storedMemories } from '../../support/hooked-session.mjs';
import { countSteps, damagedStores, killAt, seededPoints } from '../../support/kills.mjs';
import { connectMcp } from '../../support/mcp-client.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const KILLS = Number(process.env.KILLS ?? 8);
const TAX = {
  prompt: 'Raise the tax to 0.2',
  answer: 'Raised the tax because the rate changed in January.',
  file: 'src/cart.js',
  from: '0.1',
  to: '0.2',
};
const LEARNED = { task: TAX.prompt, status: 'complete', reasoning_trace: [TAX.answer], pins: [{ path: TAX.file }] };

function shop(files = { 'src/cart.js': CART }) {
  const box = sandbox();
  const repo = box.repo('shop', files);
  const db = openStore(repo.env);
  onTestFinished(() => db.close());
  /** Read without a command, which would replay the spool itself. */
  const memories = () => [...listMemories(db, undefined, false)];
  return { box, repo, db, memories };
}

test.each([0, 1, 2, 3, 4, 5])('a Cursor turn is learned with the lock held at its hook %i', async (locked) => {
  const { repo, db, memories } = shop();
  for (const [index, payload] of cursorTurn(repo, 'c1', TAX).entries()) {
    if (index === locked) db.exec('BEGIN IMMEDIATE');
    fireCursor(repo, payload);
    if (index === locked) db.exec('COMMIT');
  }
  await eventually(() => memories().length > 0 && listSpool(repo.env).length === 0);
  expect(memories()).toMatchObject([{ ...LEARNED, commands: [{ worked: 'npm run check -- --ci' }] }]);
});

test('twenty busy sessions lose nothing, while the lock comes and goes and memories are forgotten', async () => {
  const sessions = Array.from({ length: 20 }, (_, n) => n);
  const { box, repo, db, memories } = shop(Object.fromEntries(sessions.map((n) => [`src/cart${n}.js`, CART])));
  const script = (n, [from, to]) => ({
    ...TAX,
    prompt: `Change ${from} in cart ${n}`,
    file: `src/cart${n}.js`,
    from,
    to,
  });
  const scripts = (n) => [script(n, ['0.1', '0.2']), script(n, ['round', 'floor'])];
  let isBusy = true;
  async function disturb() {
    for (let round = 0; isBusy; round++) {
      await repo.runAsync('grov', [
        'import',
        repo.write('../note.jsonl', JSON.stringify({ id: `note${round}`, task: 'A wombat' })),
      ]);
      db.exec('BEGIN IMMEDIATE');
      await sleep(1000);
      db.exec('COMMIT');
      expect(await repo.runAsync('grov', ['forget', `note${round}`])).toMatchObject({ status: 0, stderr: '' });
    }
  }
  async function work(n) {
    for (const payload of scripts(n).flatMap((turn) => cursorTurn(repo, `c${n}`, turn)))
      await repo.runAsync('hook', ['cursor'], prepareHook(repo, payload));
  }
  const working = Promise.all(sessions.map(work)).finally(() => {
    isBusy = false;
  });
  await Promise.all([working, disturb()]);
  await eventually(() => listSpool(repo.env).length === 0);
  const learned = memories().map(({ task, status, pins, commands }) => [task, status, pins.length, commands.length]);
  const expected = sessions.flatMap(scripts).map(({ prompt }) => [prompt, 'complete', 1, 1]);
  expect(learned.sort()).toEqual(expected.sort());
  expect(db.value('SELECT count(*) FROM turn_steps')).toBe(5 * expected.length);
  expect(['', '-wal'].some((ending) => readFileSync(db.path + ending, 'latin1').includes('wombat'))).toBe(false);
  expect(damagedStores(box)).toEqual([]);
});

test("the steps of an MCP server that is killed during a lock are in its session's memory", async () => {
  const { repo, db, memories } = shop();
  const session = hookedSession(repo, { transcript: false });
  session.prompt(TAX.prompt);
  const server = await connectMcp(repo);
  db.exec('BEGIN IMMEDIATE');
  const file_path = repo.write(TAX.file, CART.replace(TAX.from, TAX.to));
  const tool_input = { file_path, old_string: TAX.from, new_string: TAX.to };
  const tool = { tool_name: 'Edit', tool_input, tool_response: { originalFile: CART } };
  await server.call('hook', { host: 'claude', ...session.payload('PostToolUse', tool) });
  process.kill(server.pid, 'SIGKILL');
  db.exec('COMMIT');
  session.stop(TAX.answer);
  expect(memories()).toMatchObject([{ task: TAX.prompt, files_touched: [TAX.file] }]);
});

test('gro finishes its turn during a lock, and the turn is learned afterwards', async () => {
  const { repo, db, memories } = shop();
  const provider = await startProvider(inOrder(call('read', { path: TAX.file }), { text: TAX.answer }));
  onTestFinished(provider.close);
  db.exec('BEGIN IMMEDIATE');
  const running = groAt(repo, provider.url).run([TAX.prompt]);
  await eventually(() => listSpool(repo.env).some(({ kind }) => kind === 'turn'), 15_000);
  db.exec('COMMIT');
  expect((await running).status).toBe(0);
  await eventually(() => memories().length > 0);
  expect(memories()).toMatchObject([{ task: TAX.prompt, reasoning_trace: [TAX.answer] }]);
});

/** Kills `run` at seeded points, each time starting from Grove's folder as it is now. */
async function killEverywhere(box, run, check) {
  const [home, saved] = [box.path('.grov'), join(box.root, 'saved')];
  cpSync(home, saved, { recursive: true });
  const steps = await countSteps(box, run);
  for (const step of new Set(seededPoints(KILLS, steps))) {
    rmSync(home, { recursive: true });
    cpSync(saved, home, { recursive: true });
    expect(run(killAt(box, step)).signal).toBe('SIGKILL');
    check(`step ${step} of ${steps}`);
    expect(damagedStores(box)).toEqual([]);
  }
}

test('a replay that is killed anywhere is finished by the next, with each step stored once', async () => {
  const box = sandbox();
  const repo = box.repo('shop', { 'src/cart.js': CART });
  // A store that cannot be opened makes the hooks spool, and their workers end at once.
  box.write('.grov/memory.db', 'This is not a database. '.repeat(500));
  const rounding = { ...TAX, prompt: 'Round the total down', from: 'round', to: 'floor' };
  for (const payload of [TAX, rounding].flatMap((turn) => cursorTurn(repo, 'c1', turn))) fireCursor(repo, payload);
  await eventually(() => box.read('.grov/faults.log').match(/\tworker\t/g)?.length === 3);
  box.write('.grov/memory.db', '');
  await killEverywhere(
    box,
    (env) => box.run('worker', ['spool', 'none', 'all'], { env }),
    (where) => {
      expect(storedMemories(repo), where).toMatchObject(
        [rounding, TAX].map(({ prompt, answer }) => ({
          task: prompt,
          reasoning_trace: [answer],
          freshness: 'current',
        })),
      );
      const db = openStore(box.env);
      expect([db.value('SELECT count(*) FROM turn_steps'), readdirSync(box.path('.grov/spool'))], where).toEqual([
        10,
        [],
      ]);
      db.close();
    },
  );
});

test('a forget that is killed anywhere has done nothing, or is finished by `gc`', async () => {
  const box = sandbox();
  const repo = box.repo('shop');
  repo.grov('import', box.write('note.jsonl', JSON.stringify({ id: 'note1', task: 'A wombat lives in the cart' })));
  await killEverywhere(
    box,
    (env) => repo.run('grov', ['forget', 'note1'], { env }),
    (where) => {
      repo.grov('gc');
      const isOnDisk = ['', '-wal'].some((ending) => box.read(`.grov/memory.db${ending}`).includes('wombat'));
      expect(isOnDisk, where).toBe(storedMemories(repo).length === 1);
    },
  );
});
