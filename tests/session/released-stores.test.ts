// Opens the stores that each release wrote with today's build. tests/fixtures/stores/README.md says what they hold.
import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { dueJob } from '../../src/base/job-queue';
import { openStore, storePath } from '../../src/session/store';
import { startProvider } from '../fakes/provider.mjs';
import { call, groAt, toolResults, withSummaries } from '../support/gro.mjs';
import { HEADING, hookedSession } from '../support/hooked-session.mjs';
import { fixture } from '../support/sandbox.mjs';
import { laptop, request, startServer } from '../support/team.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const FORMATS = readdirSync(fixture('stores')).filter((name) => name.startsWith('format-'));

/** A project's keys include the folders of its clones, which differ from one sandbox to the next. */
const parseExport = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => ({ ...JSON.parse(line), project_keys: undefined }));

/** Reads a store without migrating it. */
function inspect(path, read) {
  const db = new DatabaseSync(path, { timeout: 10_000 });
  try {
    return read((sql) => db.prepare(sql).all());
  } finally {
    db.close();
  }
}

const readSchema = (all) =>
  all('SELECT name, sql FROM sqlite_schema ORDER BY name').map(({ name, sql }) => ({
    name,
    sql: sql?.replace(/--.*/g, '').replace(/\s+/g, ' '),
  }));

/** Values only, since a migration may rename a column; and only the columns that `earlier` has, since it may add one. */
const readRows = (all, earlier = {}) =>
  Object.fromEntries(
    all("SELECT name FROM sqlite_schema WHERE type = 'table'").map(({ name }) => [
      name,
      all(`SELECT * FROM ${name}`).map((row) => Object.values(row).slice(0, earlier[name]?.[0]?.length).map(String)),
    ]),
  );

describe.each(FORMATS)('%s', (format) => {
  const stored = (file) => readFileSync(fixture(`stores/${format}/${file}`));
  const storedJson = (file) => JSON.parse(stored(file).toString());
  const facts = storedJson('facts.json');
  const released = parseExport(stored('memories.jsonl').toString());
  const unpack = (box, path, file) => box.write(path, gunzipSync(stored(`${file}.gz`)));

  function homeWith(folder, file) {
    const box = sandbox();
    unpack(box, `${folder}/${file}`, file);
    return box;
  }

  function cloneShop(box) {
    const repo = box.repo('shop', storedJson('checkout.json'));
    repo.git('remote', 'add', 'origin', facts.remote);
    return repo;
  }

  async function startReleasedServer() {
    const box = homeWith('.grov/server', 'team.db');
    unpack(box, `.grov/server/replicas/${facts.team}/memory.db`, 'replica.db');
    const server = await startServer(box);
    onTestFinished(() => server.stop());
    return server;
  }

  test('migration keeps every row, and gives the tables and indexes of a new store', () => {
    const migrated = homeWith('.grov', 'memory.db');
    const fresh = sandbox();
    const before = inspect(storePath(migrated.env), readRows);
    for (const { env } of [migrated, fresh]) openStore(env).close();
    expect(inspect(storePath(migrated.env), (all) => readRows(all, before))).toMatchObject(before);
    expect(inspect(storePath(migrated.env), readSchema)).toEqual(inspect(storePath(fresh.env), readSchema));
  });

  test('the export is what the release exported, and pins in each language still notice a change', () => {
    const repo = cloneShop(homeWith('.grov', 'memory.db'));
    expect(parseExport(repo.grov('export'))).toEqual(released);

    const pinned = released.filter(({ freshness }) => freshness === 'current');
    const pins = pinned.flatMap((memory) => memory.pins);
    expect(pins.map(({ path }) => path).join()).toMatch(/(?=.*\.py)(?=.*\.go)(?=.*\.rs)(?=.*\.yaml)(?=.*Makefile)/);
    for (const { path } of pins) repo.write(path, 'Something else altogether\n');
    const stillCurrent = parseExport(repo.grov('export')).filter(({ freshness }) => freshness === 'current');
    expect(stillCurrent).toEqual([]);
  });

  test("the release's export imports into a new store unchanged", () => {
    const repo = cloneShop(sandbox());
    repo.grov('import', fixture(`stores/${format}/memories.jsonl`));
    const withoutProject = (records) => records.map((record) => ({ ...record, project: undefined }));
    expect(withoutProject(parseExport(repo.grov('export')))).toEqual(withoutProject(released));
  });

  test('the index answers, and revisions, erasures and private sessions hold', () => {
    const box = homeWith('.grov', 'memory.db');
    const repo = cloneShop(box);
    expect(repo.grov('recall', 'What is the tax rate in the cart?')).toContain('[Task: Raise the tax to 0.2]');
    const archive = box.repo('archive');
    archive.grov('project', 'link', 'archive');
    expect(archive.grov('recall', 'Calibrate the label printer')).toContain('[Task: Calibrate the label printer]');
    expect(repo.grov('show', facts.corrected)).toMatch(/fourteen days.*ten days/s);

    const records = [
      { id: facts.forgotten, task: 'A wrong guess' },
      { id: 'later', task: 'More about the loyalty scheme', session: facts.privateSession },
    ];
    repo.grov('import', box.write('more.jsonl', records.map((record) => JSON.stringify(record)).join('\n')));
    const added = parseExport(repo.grov('export')).filter(({ id }) => records.some((record) => record.id === id));
    expect(added).toMatchObject([{ id: 'later', visibility: 'private' }]);
    expect(repo.grov('private', '--session', facts.privateSession)).toContain('with its 2 memories');
  });

  test('the spend is what the release reported, and a failed job is still in its queue', () => {
    const box = homeWith('.grov', 'memory.db');
    const totals = (rows) =>
      rows.map(({ project, requests, tokens, own_calls }) => ({ project, requests, tokens, own_calls }));
    expect(totals(JSON.parse(box.grov('stats', '--json', '--days', '9999')))).toEqual(totals(storedJson('stats.json')));

    const db = openStore(box.env);
    onTestFinished(() => db.close());
    const { queue, run_at } = db.get("SELECT * FROM jobs WHERE kind = 'extract'");
    expect(queue).toMatch(/^extract /);
    expect(dueJob(db, run_at, queue)).toMatchObject({ kind: 'extract', attempts: 1 });
  });

  test('a hook that finds the store locked lets the turn go on, and the next one migrates it and briefs', () => {
    const box = homeWith('.grov', 'memory.db');
    const session = hookedSession(cloneShop(box));
    const other = new DatabaseSync(storePath(box.env));
    other.exec('BEGIN IMMEDIATE');
    expect(() => session.prompt('Hello')).not.toThrow();
    other.close();
    expect(session.prompt('What is the tax rate in the cart?').context).toContain(HEADING);
  });

  test('chat keeps its messages, threads, bookmarks, follows and read positions', () => {
    const box = homeWith('.grpvn', 'grpvn.db');
    const bodies = (...args) =>
      box.run('grpvn', ['--as', 'reader', ...args]).stdout.match(/(?<=(writer|reader): ).*?(?= reply:|$)/gm);
    const question = 'Which port does the gateway use?';
    expect(bodies('r')).toEqual(['Main is frozen', 'Please review the cart']);
    expect(bodies('l', '#dev')).toEqual(['The build is green', question, 'Port 8123', 'Main is frozen']);
    expect(bodies('l', facts.question)).toEqual([question, 'Port 8123']);
    expect(bodies('m')).toEqual([question]);
    expect(bodies('g', 'build is')).toEqual(['The build is green']);
  });

  test('a gro session resumes with its history, and its pages can be searched', async () => {
    const repo = homeWith('.grov', 'runs.db').repo();
    const answers = [call('search_pages', { query: 'code word' }), { text: 'Heron.' }];
    const provider = await startProvider(withSummaries(() => answers.shift()));
    onTestFinished(provider.close);
    const [id] = /\w{12}/.exec(repo.run('gro', ['--list', '--all']).stdout);
    const { stdout } = await groAt(repo, provider.url).run(['-r', id, '--base-url', provider.url, '-p', 'Go on']);
    expect(stdout).toBe('Heron.\n');
    const [first, second] = provider.requests.filter(({ body }) => body.tools);
    expect(first.raw.toString()).toMatch(/Notes were taken.*That is all for today.*Go on/);
    expect(first.raw.toString()).not.toContain('heron');
    expect(JSON.stringify(toolResults(second).at(-1))).toContain('The code word is heron');
  });

  test("a team's log reaches a new member, without what was retracted or waits for review", async () => {
    const server = await startReleasedServer();
    const repo = laptop(sandbox(), 'newcomer', (await server.invite('acme')).url, { remote: facts.remote });
    repo.grov('sync', '--enable', '--team', 'acme');
    const shared = released
      .filter(({ visibility, status }) => visibility === 'project' && status !== 'partial')
      .filter(({ kind, pins, host }) => (kind === 'turn' ? pins.length > 0 : kind === 'note' && host !== 'grpvn'))
      .filter(({ task }) => task !== 'Written while the server was down');
    const summarise = (memories) => memories.map(({ id, author }) => `${id} ${author}`).sort();
    expect(summarise(parseExport(repo.grov('export')))).toEqual(summarise(shared));
  });

  test('a member is still signed in, and sends what was waiting', async () => {
    const server = await startReleasedServer();
    const box = homeWith('.grov', 'memory.db');
    box.write('.grov/login.json', { ...facts.login, server: server.url });
    const repo = cloneShop(box);
    await repo.runAsync('grov', ['sync']);
    expect(repo.grov('team', 'pending')).toContain('Exports run at midnight');
    const get = async (path) =>
      (await request(server.url, facts.login.token, 'GET', `/api/teams/${facts.team}${path}`)).body;
    expect((await get('/memories?q=invoices+numbered')).memories[0].task).toBe('Invoices are numbered by year');
    expect(JSON.stringify([await get('/memories'), await get('/proposals')])).toContain('while the server was down');
  });
});
