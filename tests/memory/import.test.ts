import { appendFileSync, cpSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Database } from '../../src/base/database';
import { pastProjects } from '../../src/hosts/transcripts/past-projects';
import { CART, hookedSession, raiseTax, storedMemories } from '../support/hooked-session.mjs';
import { eventually, fixture } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const shop = (box = sandbox()) => box.repo('shop', { 'src/cart.js': CART });
const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const importing = (repo, ...args) => JSON.parse(repo.run('grov', ['import', '--json', ...args]).stdout);

test.each(['claude', 'codex'])('a real %s transcript imports although its folder is gone, and only once', (host) => {
  const box = sandbox();
  expect(importing(box, fixture(`${host}/transcript`))).toMatchObject({ added: 1, torn: 0, refused: [] });
  const memories = storedMemories(box, '--all');
  expect(memories).toMatchObject([
    {
      task: 'Raise the tax to 0.2',
      status: 'complete',
      host,
      branch: 'main',
      project_name: 'shop',
      freshness: 'gone',
      reasoning_trace: ['Tax raised to 0.2.', 'Tax is 0.2.'],
      files: [{ path: 'src/cart.js', action: 'changed', lines: [[1, 1]] }],
      commands: [{ failed: 'ls nope', error: "ls: cannot access 'nope': No such file or directory" }],
      created_at: expect.stringMatching(/^2027-01-02T06:0/),
    },
  ]);
  cpSync(fixture(`${host}/transcript`), box.path('copy'), { recursive: true });
  expect(importing(box, 'copy').added).toBe(0);
  expect(storedMemories(box, '--all')).toEqual(memories);
});

test("Codex's archived and compressed sessions are found, and import as the plain ones do", async () => {
  const [plain, packed] = [sandbox(), sandbox()];
  for (const name of readdirSync(fixture('codex/transcript'))) {
    const bytes = readFileSync(fixture(`codex/transcript/${name}`));
    // A frame with a window of 128 KB, and one block that holds the bytes as they are.
    const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, 0, 0, 0]);
    head.writeUIntLE((bytes.length << 3) | 1, 6, 3);
    packed.write(`.codex/archived_sessions/${name}.zst`, Buffer.concat([head, bytes]));
  }
  expect([...(await pastProjects(packed.env)).values()]).toEqual([[expect.stringMatching(/\.zst$/)]]);
  plain.grov('import', fixture('codex/transcript'));
  packed.grov('import', '.codex');
  const [{ project, ...expected }] = storedMemories(plain, '--all');
  expect(storedMemories(packed, '--all')).toMatchObject([expected]);
});

test("a Codex transcript finds its project by the remote, and its pins are the transcript's text", () => {
  const repo = shop();
  repo.git('remote', 'add', 'origin', 'git@example.com:dev/shop.git');
  repo.grov('import', fixture('codex/transcript'));
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'changed' }]);
  repo.write('src/cart.js', CART.replace('0.1', '0.2'));
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'current' }]);
});

test('importing what was captured live changes nothing, and brings in what was missed', () => {
  const repo = shop();
  const session = raiseTax(repo);
  session.turn('yes, and run the tests', 'They pass.', (agent) => agent.run('npm test'));
  const live = storedMemories(repo);
  appendFileSync(session.path, '{"type":"user","mess\n{"type":"novel"}\n[1]\n');
  hookedSession(repo, { hooks: false }).turn(
    'Explain the cart module',
    'It has a tax rate and one function that totals items.',
  );
  expect(importing(repo, '../.claude')).toMatchObject({ added: 1, torn: 1, files: 2 });
  expect(storedMemories(repo).slice(1)).toEqual(live);
});

test('of the revisions of a record in one file, the highest is kept, in whatever order they come', () => {
  const repo = shop();
  const record = (id, revision) => ({
    id,
    revision,
    task: `${id} ${revision}`,
    created_at: `2026-01-0${4 - revision}`,
  });
  const rows = [record('up', 1), record('up', 3), record('down', 3), record('down', 2), record('up', 2)];
  expect(importing(repo, repo.write('records.jsonl', jsonLines(rows))).added).toBe(2);
  expect(storedMemories(repo).map(({ task }) => task)).toEqual(['down 3', 'up 3']);
});

test('an export imports into another home whole, pins and all', () => {
  const [here, there] = [shop(), shop()];
  for (const repo of [here, there]) repo.git('remote', 'add', 'origin', 'https://example.com/acme/shop');
  raiseTax(here);
  here.grov('remember', 'Round once, at the end', '--file', 'src/cart.js:3-6', '--private');
  there.write('src/cart.js', here.read('src/cart.js'));
  there.grov('import', here.write('../all.jsonl', here.grov('export')));
  expect(storedMemories(there)).toEqual(storedMemories(here));
  expect(storedMemories(there).map(({ freshness, visibility }) => [freshness, visibility])).toEqual([
    ['current', 'private'],
    ['current', 'project'],
  ]);
});

test('a record needs only a task; ids and times are kept; distinct ids are never merged', () => {
  const repo = shop();
  const twin = {
    task: 'Cache the rates',
    files_touched: [repo.path('src/cart.js')],
    created_at: '2025-03-01T10:00:00+02:00',
  };
  repo.write(
    'in.jsonl',
    jsonLines([{ task: 'Bare' }, { id: 'a', ...twin }, { id: 'ab', ...twin }, { title: 'unknown' }]),
  );
  expect(importing(repo, 'in.jsonl')).toMatchObject({ added: 3, ignored: 1 });
  expect(importing(repo, 'in.jsonl').added).toBe(0);
  const kept = { ...twin, files_touched: ['src/cart.js'], freshness: 'unpinned' };
  expect(storedMemories(repo)).toMatchObject([
    { task: 'Bare', goal: 'Bare', status: 'complete' },
    { id: 'ab', ...kept },
    { id: 'a', ...kept },
  ]);
  expect(JSON.parse(repo.grov('show', 'a', '--json')).id).toBe('a');
});

test.each([
  ['CRLF, a byte-order mark, blank lines and comments', '\ufeff{"task":"één"}\r\n\r\n// note\r\n{"task":"two"}'],
  ['comments and a trailing comma in an array', '// Notes\n[\n  {"task": "één"}, // first\n  {"task": "two"},\n]\n'],
  ['a JSON array', '\ufeff[\r\n  {"task": "één"},\r\n  {"task": "two"}\r\n]\r\n'],
])('records with %s import as the clean file does', (_, text) => {
  const repo = shop();
  expect(importing(repo, repo.write('in.json', text))).toMatchObject({ added: 2, torn: 0 });
  expect(storedMemories(repo).map(({ task }) => task)).toEqual(['two', 'één']);
});

test('a time with a space and a bare offset, as databases print it, is the same time', () => {
  const repo = shop();
  repo.grov('import', repo.write('in.jsonl', jsonLines([{ task: 'One', created_at: '2025-03-01 10:00:00+0200' }])));
  expect(storedMemories(repo)[0].created_at).toBe('2025-03-01T10:00:00+02:00');
});

test('a bad record or file is named, and the rest is imported', () => {
  const repo = shop();
  repo.write('in.jsonl', jsonLines([{ task: 'Good' }, { task: 'Bad', created_at: '01/02/2024' }]));
  repo.write('wide.jsonl', Buffer.from('\ufeff{"task":"Wide"}\n', 'utf16le'));
  const { status, stderr } = repo.run('grov', ['import', 'in.jsonl', 'wide.jsonl']);
  expect(stderr).toMatch(/in\.jsonl, line 2: "created_at": must be an ISO 8601 time\n.*wide\.jsonl: .*UTF-8/);
  expect([status, storedMemories(repo).length]).toEqual([1, 1]);
});

test('a JSON document that is not valid is refused with its line', () => {
  const repo = shop();
  repo.write('in.json', '[\n  {"task": "One"}\n  {"task": "Two"}\n]\n');
  expect(repo.run('grov', ['import', 'in.json']).stderr).toMatch(/in\.json: line 3: CommaExpected/);
  expect(storedMemories(repo)).toEqual([]);
});

test('a line that is not JSON is named', () => {
  const repo = shop();
  repo.write('in.jsonl', '{"task": "One"}\n{"task": "Two",}\n');
  expect(repo.grov('import', 'in.jsonl')).toMatch(/1 new memory.*not valid JSON.*in\.jsonl, line 2\./);
});

test('git history is learned without merges, bots and bulk changes, and pinned to its diffs', () => {
  const repo = shop();
  repo.git('checkout', '-q', '-b', 'tax');
  repo.write('src/cart.js', CART.replace('0.1', '0.2'));
  repo.commit('Raise the tax\n\nThe law changed.\ndiff --git a/x b/x\n\nSigned-off-by: dev <dev@example.com>');
  repo.git('checkout', '-q', 'main');
  repo.write('docs/ü "x".md', 'Shipping is free above fifty.\n');
  repo.commit('Describe shipping');
  repo.git('merge', '-q', '--no-edit', 'tax');
  repo.write('deps.txt', 'library two\n');
  repo.git('add', '-A');
  repo.git('commit', '-q', '-m', 'Bump the library', '--author', 'dependabot[bot] <bot@example.com>');
  for (let n = 0; n < 60; n++) repo.write(`vendor/${n}.js`, `export const vendored = ${n};\n`);
  repo.commit('Vendor everything');
  repo.git('mv', 'src/cart.js', 'src/basket.js');
  repo.write('src/basket.js', CART.replace('0.1', '0.3'));
  repo.commit('Call the cart a basket');

  expect([importing(repo, '--git').added, importing(repo, '--git').added]).toEqual([3, 0]);
  expect(storedMemories(repo)).toEqual([]);
  const commits = Object.fromEntries(storedMemories(repo, '--commits').map((memory) => [memory.task, memory]));
  expect(commits).toMatchObject({
    'Raise the tax': {
      reasoning_trace: ['The law changed. diff --git a/x b/x'],
      author: 'dev',
      freshness: expect.stringMatching(/changed|gone/),
    },
    'Describe shipping': { files_touched: ['docs/ü "x".md'], freshness: 'current' },
    'Call the cart a basket': { files_touched: ['src/cart.js', 'src/basket.js'], freshness: 'current' },
  });
  repo.grov('forget', commits['Raise the tax'].id);
  expect(importing(repo, '--git').added).toBe(0);
});

test('the first session learns the latest commits in the background, and later ones catch up', async () => {
  const repo = shop();
  const commit = (name) =>
    repo.write(`${name}.js`, `export const ${name}Rate = 1;\n`) && repo.commit(`Add the ${name} rate`);
  const learned = async (count) => {
    hookedSession(repo).hook('SessionStart', { source: 'startup' });
    await eventually(() => storedMemories(repo, '--commits').length >= count);
    return storedMemories(repo, '--commits')
      .map(({ task }) => task)
      .sort();
  };
  repo.grov('config', 'memory.commits', '2');
  ['air', 'bus', 'car'].forEach(commit);
  expect(await learned(2)).toEqual(['Add the bus rate', 'Add the car rate']);
  commit('van');
  expect(await learned(3)).toEqual(['Add the bus rate', 'Add the car rate', 'Add the van rate']);
});

test("the older grov's tasks are imported once, and its tables are kept", () => {
  const box = sandbox();
  const repo = shop(box);
  const old = new Database(box.path('.grov/memory.db'), []);
  old.exec(`CREATE TABLE tasks (id TEXT PRIMARY KEY, project_path, user, original_query NOT NULL, goal, reasoning_trace, files_touched, decisions, status, created_at);
    CREATE TABLE steps (id); INSERT INTO steps VALUES (7)`);
  const task = [
    't1',
    repo.dir,
    null,
    'Fix the quokka login',
    null,
    '["Tokens expired early"]',
    JSON.stringify([repo.path('src/cart.js')]),
    '[{"choice":"Use UTC","reason":"clock skew"}]',
    'abandoned',
    '2025-12-01T00:00:00.000Z',
  ];
  old.run('INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', ...task);
  expect(storedMemories(repo)).toMatchObject([
    {
      id: 't1',
      task: 'Fix the quokka login',
      status: 'partial',
      files_touched: ['src/cart.js'],
      decisions: [{ choice: 'Use UTC' }],
    },
  ]);
  repo.grov('forget', 't1');
  expect([storedMemories(repo), old.value('SELECT id FROM steps'), old.value('SELECT id FROM tasks')]).toEqual([
    [],
    7,
    't1',
  ]);
  expect(readFileSync(old.path, 'latin1')).not.toContain('quokka');
});

test("the older grov's tasks are imported whichever columns their table has", () => {
  const box = sandbox();
  const old = new Database(box.path('.grov/memory.db'), []);
  old.exec(`CREATE TABLE tasks (id, original_query); INSERT INTO tasks VALUES ('t1', 'Fix the login')`);
  expect(storedMemories(box, '--all')).toMatchObject([
    { id: 't1', task: 'Fix the login', goal: 'Fix the login', author: '', status: 'complete' },
  ]);
});
