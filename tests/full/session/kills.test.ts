// Each program is killed at seeded points of its work. KILLS=n tries more of them.
import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { Database } from '../../../src/base/database';
import { enqueue } from '../../../src/base/job-queue';
import { openStore } from '../../../src/session/store';
import { agent, goStore } from '../../support/chat.mjs';
import { CART, hookedSession, storedMemories } from '../../support/hooked-session.mjs';
import { jumpingClock } from '../../support/jumping-clock.mjs';
import { countSteps, damagedStores, killAt, seededPoints } from '../../support/kills.mjs';
import { fixture, packageRoot } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const KILLS = Number(process.env.KILLS ?? 4);
const HOMES = ['.grov', '.grpvn'];

/** Kills `run` at each point, each time starting from the stores as they are now, and then calls `check`. */
async function killEverywhere(box, run, check) {
  const at = (home) => box.at(home).dir;
  for (const home of HOMES) cpSync(at(home), join(box.root, home), { recursive: true });
  const steps = await countSteps(box, (env) =>
    expect(run(env)).toMatchObject({ status: 0, stderr: expect.not.stringMatching(/^grov:/) }),
  );
  for (const step of new Set(seededPoints(KILLS, steps))) {
    for (const home of HOMES) {
      rmSync(at(home), { recursive: true });
      cpSync(join(box.root, home), box.path(home), { recursive: true });
    }
    const where = `step ${step} of ${steps}`;
    expect(run(killAt(box, step)).signal, where).toBe('SIGKILL');
    await check(where);
    expect(damagedStores(box), where).toEqual([]);
  }
}

function withStore(box, look) {
  const db = openStore(box.env);
  try {
    return look(db);
  } finally {
    db.close();
  }
}

const countMemories = (box) => withStore(box, (db) => db.value('SELECT count(*) FROM memories'));

test.each(['UserPromptSubmit', 'Stop'])('a turn whose %s hook is killed is captured, once', async (name) => {
  const box = sandbox();
  const repo = box.repo('shop', { 'src/cart.js': CART });
  const session = hookedSession(repo, { hooks: false });
  const fire = (event, fields, env) =>
    repo.run('hook', ['claude'], { input: JSON.stringify(session.payload(event, fields)), env });
  const prompt = 'Raise the tax to 0.2';
  session.prompt(prompt);
  if (name === 'Stop') fire('UserPromptSubmit', { prompt });
  session.edit('src/cart.js', '0.1', '0.2');
  session.say('Raised.');
  const transcript = repo.read(session.path);
  const fields = { prompt, last_assistant_message: 'Raised.' };
  await killEverywhere(
    box,
    (env) => {
      if (name !== 'Stop') repo.write(session.path, '');
      return fire(name, fields, env);
    },
    (where) => {
      repo.write(session.path, transcript);
      fire(name === 'Stop' ? 'SessionEnd' : 'Stop', fields);
      expect(storedMemories(repo), where).toMatchObject([{ task: prompt, freshness: 'current' }]);
    },
  );
});

function withRecords(count) {
  const box = sandbox();
  const repo = box.repo('shop');
  const record = (_, n) => JSON.stringify({ id: `m${n}`, task: `Tune widget${n} for speed` });
  repo.write('in.jsonl', Array.from({ length: count }, record).join('\n'));
  const finds = (n) => repo.grov('recall', `tune widget${n}`).includes(`widget${n} `);
  return { box, repo, finds };
}

test('an import into a new store is finished by the next', async () => {
  const { box, repo, finds } = withRecords(700);
  await killEverywhere(
    box,
    (env) => repo.run('grov', ['import', 'in.jsonl'], { env }),
    (where) => {
      repo.grov('import', 'in.jsonl');
      expect([countMemories(box), finds(3), finds(699)], where).toEqual([700, true, true]);
    },
  );
});

test('the index answers after a killed reindex, and after the next', async () => {
  const { box, repo, finds } = withRecords(700);
  repo.grov('import', 'in.jsonl');
  await killEverywhere(
    box,
    (env) => repo.run('grov', ['reindex'], { env }),
    (where) =>
      expect([finds(699), repo.grov('reindex'), finds(3)], where).toEqual([true, 'Indexed 700 memories.\n', true]),
  );
});

test('the job of a killed worker is done by the next', async () => {
  const box = sandbox();
  const repo = box.repo('shop');
  for (const vehicle of ['bus', 'car', 'van']) {
    repo.write(`${vehicle}.js`, `export const ${vehicle}Rate = 2;\n`);
    repo.commit(`Add the ${vehicle} rate`);
  }
  withStore(box, (db) => enqueue(db, 'catch-up', 'shop', { root: repo.dir }, Date.now()));
  const clock = jumpingClock(box);
  await killEverywhere(
    box,
    (env) => box.run('worker', [], { env }),
    (where) => {
      clock.jump(60_000);
      box.run('worker');
      expect([countMemories(box), withStore(box, (db) => db.all('SELECT * FROM jobs'))], where).toEqual([3, []]);
    },
  );
});

test("the older grov's tasks all arrive, once, however its first open ends", async () => {
  const box = sandbox();
  const repo = box.repo('shop');
  const old = new Database(box.path('.grov/memory.db'), []);
  old.exec(`CREATE TABLE tasks (id TEXT PRIMARY KEY, project_path, original_query NOT NULL, user, goal, reasoning_trace,
    files_touched, decisions, status, created_at)`);
  for (const n of [1, 2, 3])
    old.run(
      'INSERT INTO tasks (id, project_path, original_query) VALUES (?, ?, ?)',
      `t${n}`,
      repo.dir,
      `Fix login ${n}`,
    );
  old.close();
  await killEverywhere(
    box,
    (env) => repo.run('grov', ['status'], { env }),
    (where) =>
      expect(
        storedMemories(repo)
          .map(({ id }) => id)
          .sort(),
        where,
      ).toEqual(['t1', 't2', 't3']),
  );
});

function goMessages(box, schema, count) {
  const go = goStore(box, schema);
  go.db.exec('BEGIN');
  for (let at = 1; at <= count; at++) go.send('gopher', '#dev', `build ${at} passed`, { at });
  go.db.exec('COMMIT');
  go.db.close();
}

test.each([1, 2])("the Go program's store in schema %i comes through its migration whole", async (schema) => {
  const box = sandbox();
  goMessages(box, schema, 50);
  await killEverywhere(
    box,
    (env) => box.run('grpvn', ['--as', 'reader', 'follow', '#dev'], { env }),
    (where) => {
      const bodies = agent(box, 'reader', '#dev')
        .json('r')
        .map(({ body }) => body);
      expect(bodies, where).toEqual(Array.from({ length: 50 }, (_, at) => `build ${at + 1} passed`));
    },
  );
});

test('a later migration of a released store is made whole or not at all', async () => {
  const box = sandbox();
  box.write('.grov/memory.db', gunzipSync(readFileSync(fixture('stores/format-1/memory.db.gz'))));
  const format = withStore(box, (db) => db.value('PRAGMA user_version'));
  const before = countMemories(box);
  const contents = `
    import { Database } from './src/base/database';
    const later = (db) => {
      db.exec('CREATE TABLE moved (id TEXT PRIMARY KEY)');
      for (const { id } of db.all('SELECT id FROM memories')) db.run('INSERT INTO moved VALUES (?)', id);
      db.exec('ALTER TABLE memories ADD COLUMN added TEXT');
    };
    const db = new Database('.grov/memory.db', [...Array(${format}), later]);
    console.log(db.value('SELECT count(*) FROM moved JOIN memories USING (id) WHERE added IS NULL'));`;
  const outfile = box.path('upgrade.cjs');
  buildSync({
    stdin: { contents, resolveDir: packageRoot },
    bundle: true,
    platform: 'node',
    external: ['@photostructure/sqlite'],
    outfile,
    logLevel: 'error',
  });
  const upgrade = (env) =>
    spawnSync(process.execPath, [outfile], {
      cwd: box.dir,
      encoding: 'utf8',
      env: { ...box.env, NODE_PATH: join(packageRoot, 'node_modules'), ...env },
    });
  expect(before).toBeGreaterThan(0);
  await killEverywhere(box, upgrade, (where) => expect(upgrade().stdout, where).toBe(`${before}\n`));
});

test('a search finds every message while the trigram index is half made, and after', async () => {
  const box = sandbox();
  goMessages(box, 2, 1200);
  const reader = agent(box, 'reader', '#dev');
  await killEverywhere(
    box,
    (env) => box.run('grpvn', ['index'], { env }),
    (where) => {
      const found = () => reader.json('g', 'passed').length;
      expect([found(), reader.ok('index'), found()], where).toEqual([1200, '', 1200]);
    },
  );
});

test('a killed send stores its message with its mention or not at all, and its sender can go on', async () => {
  const box = sandbox();
  const reader = agent(box, 'reader');
  box.write('.grpvn/state.json', { name: 'author' });
  const ask = (env) => box.run('grpvn', ['q', '#dev', '@reader, ready?'], { env });
  await killEverywhere(box, ask, (where) => {
    expect(ask().status, where).toBe(0);
    expect(reader.json('r'), where).toEqual(reader.json('l', '#dev'));
  });
});
