import { copyFileSync, readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openStore, storePath } from '../../src/session/store';
import { startProvider } from '../fakes/provider.mjs';
import { overwrite, PAGE_BYTES, pagesOf, rowsOf, zeroPage } from '../support/damage.mjs';
import { groAt, withSummaries } from '../support/gro.mjs';
import { fixture } from '../support/sandbox.mjs';
import { laptop, startServer } from '../support/team.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const COUNT = 300;
const released = (file) => gunzipSync(readFileSync(fixture(`stores/format-1/${file}.gz`)));
const facts = JSON.parse(readFileSync(fixture('stores/format-1/facts.json'), 'utf8'));
const leaves = (path, name) => pagesOf(path, name).filter(({ pagetype }) => pagetype === 'leaf');
const exportedIds = (repo) =>
  repo
    .grov('export')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).id)
    .sort();

function repair(folder) {
  const { stdout, stderr, status } = folder.run('grov', ['repair', '--yes', '--json']);
  expect({ stderr, status }).toEqual({ stderr: '', status: 0 });
  return JSON.parse(stdout).stores.find(({ repaired }) => repaired);
}

function shop() {
  const repo = sandbox().repo('shop');
  const records = Array.from({ length: COUNT }, (_, index) => ({
    id: `note-${index}`,
    task: `Invoice rule w${index}x`,
    files_touched: [`src/rule${index}.js`],
    reasoning_trace:
      index % 100 ? [] : Array.from({ length: 20 }, (_, line) => `Point ${line}: ${'so it is. '.repeat(40)}`),
  }));
  repo.grov('import', repo.write('notes.jsonl', records.map((record) => JSON.stringify(record)).join('\n')));
  const path = storePath(repo.env);
  rowsOf(path, 'SELECT 1');
  return { repo, path, ids: records.map(({ id }) => id).sort() };
}

describe('the memory store', () => {
  test('loses only the memories of a zeroed page, names them, and changes nothing without a yes', () => {
    const { repo, path, ids } = shop();
    const { pageno, ncell } = leaves(path, 'memories')[5];
    zeroPage(path, pageno);
    const damaged = readFileSync(path);
    expect(repo.run('grov', ['export']).stderr).toContain('`grov repair`');
    expect(repo.run('grov', ['doctor']).stdout).toMatch(/FAIL {2}Memory store\s+.*damaged.*\s+Fix: Run `grov repair`/);
    const preview = repo.run('grov', ['repair']);
    expect(preview.stdout).toMatch(
      RegExp(`Readable: ${COUNT - ncell} memories.*Lost: ${ncell} memories.*Nothing was changed`, 's'),
    );
    expect([preview.status, readFileSync(path).equals(damaged)]).toEqual([1, true]);

    const { lost, kept } = repair(repo);
    expect(lost).toMatchObject([{ table: 'memories', count: ncell, exact: true }]);
    expect([...exportedIds(repo), ...lost[0].ids].sort()).toEqual(ids);
    expect([readFileSync(kept).equals(damaged), statSync(kept).mode & 0o777]).toEqual([true, 0o600]);
    expect(readdirSync(dirname(path)).filter((name) => name.includes('draft'))).toEqual([]);
    expect(repo.grov('repair')).toContain('sound');
    expect(repo.run('grov', ['forget', 'note-299']).stderr).toContain(`${kept}, which a repair kept`);
  });

  const firstOf = (name, type) => (path) =>
    zeroPage(path, pagesOf(path, name).find(({ pagetype }) => pagetype === type).pageno);

  test.each([
    ['a page of the search index', firstOf('search_passages', 'leaf')],
    ['the root of the memories', firstOf('memories', 'internal')],
    ['the keys of the projects', firstOf('project_keys', 'leaf')],
    ['the projects', firstOf('projects', 'leaf')],
    ['the first page', (path) => zeroPage(path, 1)],
  ])('loses no memory with %s gone', (_, damage) => {
    const { repo, path, ids } = shop();
    damage(path);
    repair(repo);
    expect(exportedIds(repo)).toEqual(ids);
    expect(repo.grov('recall', 'Invoice rule w77x')).toContain('w77x');
    expect(rowsOf(path, 'SELECT path FROM memory_files')).toHaveLength(COUNT);
  });

  test.each([
    ['a file that was cut short', (path) => truncateSync(path, Math.floor(statSync(path).size * 0.6) + 1)],
    [
      'the end of a long memory zeroed',
      (path) => zeroPage(path, pagesOf(path, 'memories').findLast(({ pagetype }) => pagetype === 'overflow').pageno),
    ],
    [
      'a torn sector',
      (path) => overwrite(path, leaves(path, 'memories')[3].pageno * PAGE_BYTES - 512, Buffer.alloc(512, 1)),
    ],
  ])('with %s, keeps the memories that are whole', (_, damage) => {
    const { repo, path, ids } = shop();
    const [sound, pages] = [readFileSync(path), leaves(path, 'memories')];
    damage(path);
    const damaged = readFileSync(path);
    const page = (bytes, number) => bytes.subarray((number - 1) * PAGE_BYTES, number * PAGE_BYTES);
    const untouched = pages.filter(({ pageno }) => page(sound, pageno).equals(page(damaged, pageno)));
    const { saved, lost } = repair(repo);
    const left = exportedIds(repo);
    expect([left.length, ids]).toEqual([saved.memories, expect.arrayContaining(left)]);
    // The three long memories go on in other pages.
    expect(left.length).toBeGreaterThanOrEqual(untouched.reduce((sum, { ncell }) => sum + ncell, -3));
    expect(lost.find(({ table }) => table === 'memories').count).toBeGreaterThan(0);
  });

  test('keeps what is only in the write-ahead log, and a process that has it open goes on with it', () => {
    const { repo, path } = shop();
    const { pageno } = leaves(path, 'memories')[5];
    const db = openStore(repo.env);
    onTestFinished(() => db.close());
    db.run("INSERT INTO forgotten VALUES ('before')");
    zeroPage(path, pageno);
    repair(repo);
    db.run("INSERT INTO forgotten VALUES ('after')");
    expect(rowsOf(path, 'SELECT id FROM forgotten').map(({ id }) => id)).toEqual(['after', 'before']);
    expect(db.value('PRAGMA integrity_check')).toBe('ok');
  });

  test('that a newer Grove wrote is left alone', () => {
    const { repo, path } = shop();
    rowsOf(path, 'PRAGMA user_version = 99');
    zeroPage(path, leaves(path, 'memories')[5].pageno);
    copyFileSync(path, `${path}.before`);
    expect(repo.run('grov', ['repair', '--yes'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('newer Grove'),
    });
    expect(readFileSync(path).equals(readFileSync(`${path}.before`))).toBe(true);
  });
});

test('chat keeps its messages, and search finds them, with its read positions gone', () => {
  const box = sandbox();
  const path = box.write('.grpvn/grpvn.db', released('grpvn.db'));
  zeroPage(path, leaves(path, 'cursors')[0].pageno);
  expect(repair(box).notes).toEqual([expect.stringContaining('unread')]);
  expect(box.run('grpvn', ['--as', 'reader', 'g', 'build is']).stdout).toContain('The build is green');
  expect(box.run('grpvn', ['--as', 'reader', 's', '#dev', 'Back again']).status).toBe(0);
});

test.each(['steps', 'runs'])('a gro session resumes with a page of its %s gone', async (table) => {
  const box = sandbox();
  const repo = box.repo();
  const path = box.write('.grov/runs.db', released('runs.db'));
  const [{ id }] = rowsOf(path, 'SELECT id FROM runs');
  zeroPage(path, leaves(path, table).at(table === 'steps' ? -2 : 0).pageno);
  repair(repo);
  const [{ count, last }] = rowsOf(path, 'SELECT count(*) AS count, max(seq) AS last FROM steps');
  expect(count).toBe(last);
  const provider = await startProvider(withSummaries(() => ({ text: 'Here.' })));
  onTestFinished(provider.close);
  const args = ['-r', id, '-m', 'claude-sonnet-5-5', '--base-url', provider.url, '-p', 'Go on'];
  expect((await groAt(repo, provider.url).run(args)).stdout).toBe('Here.\n');
  expect(provider.requests.at(-1).raw.toString()).toContain('That is all for today');
});

test('a team server goes on with its teams, its states of memories and a replica damaged', async () => {
  const box = sandbox();
  const path = box.write('.grov/server/team.db', released('team.db'));
  const replica = box.write(`.grov/server/replicas/${facts.team}/memory.db`, released('replica.db'));
  // A retracted memory's revision is erased with it, and is never read.
  const states = () =>
    rowsOf(path, 'SELECT * FROM memories WHERE seq > 0 ORDER BY id').map((state) =>
      state.retracted ? { ...state, revision: 0 } : state,
    );
  const before = states();
  for (const { pageno } of [leaves(path, 'teams')[0], leaves(path, 'memories')[0]]) zeroPage(path, pageno);
  zeroPage(replica, leaves(replica, 'memories')[0].pageno);
  expect(box.grov('repair', '--yes')).toMatch(/Restored in part: 1 team.*Search replica.*Nothing is lost/s);
  expect(states()).toEqual(before);

  const server = await startServer(box);
  onTestFinished(() => server.stop());
  const repo = laptop(sandbox(), 'newcomer', (await server.invite(facts.team)).url, { remote: facts.remote });
  repo.grov('sync', '--enable', '--team', facts.team);
  expect(exportedIds(repo)).toEqual(before.filter(({ retracted }) => !retracted).map(({ id }) => id));
});
