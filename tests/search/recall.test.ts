import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/session/store';
import { wordVector } from '../fakes/embeddings.mjs';
import { startProvider } from '../fakes/provider.mjs';
import { CART, hookedSession, raiseTax } from '../support/hooked-session.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const lines = (rows) => rows.map((row) => `${typeof row === 'string' ? row : JSON.stringify(row)}\n`).join('');
const record = (id, task, month, files = []) => ({
  id,
  task,
  created_at: `2026-0${month}-01T00:00:00Z`,
  files_touched: files,
});
const RECORDS = [
  record('mobile', 'Retry the upload after a timeout', 1, ['mobile/send.js']),
  record('web', 'Retry the upload after a timeout', 2, ['web/post.js']),
  record('tax', 'Raise the tax', 3, ['src/cart.js']),
  record('sitemap', 'Compress the sitemap', 4),
];

function shop(records = RECORDS) {
  const box = sandbox();
  const repo = box.repo('shop', { 'src/cart.js': CART, 'mobile/send.js': 'send()\n' });
  repo.grov('import', box.write('records.jsonl', lines(records)));
  const recall = (...args) => JSON.parse(repo.grov('recall', '--json', ...args));
  const ids = (...args) => recall(...args).map(({ id }) => id);
  return { box, repo, recall, ids };
}

test('--file, --before, --limit and the folder shape the ranking', () => {
  const { repo, ids } = shop();
  expect(ids('upload retry')).toEqual(['web', 'mobile']);
  expect(ids('upload retry', '--file', repo.path('mobile/send.js'), '--limit', '1')).toEqual(['mobile']);
  expect(ids('upload retry', '--before', '2026-02-01T00:00:00Z')).toEqual(['mobile']);
  expect(repo.run('grov', ['recall', 'upload retry', '--limit', '1'], { cwd: 'mobile' }).stdout).toMatch(
    /briefed +mobile/,
  );
});

test('the files that a session has touched lift their memories', () => {
  const { repo } = shop();
  const session = hookedSession(repo);
  session.turn('Describe this module', 'It has one call.', () => session.read('mobile/send.js'));
  expect(session.prompt('upload retry').context).toMatch(/id mobile.*id web/s);
});

test('a batch answers each line in its place, and briefs as the hook does', () => {
  const { repo } = shop();
  const input = lines([
    `\ufeff${JSON.stringify({ query: 'upload retry', limit: 1 })}\r`,
    '',
    { query: 'upload retry', files: ['mobile/send.js'], before: null },
    '{"query": ',
    { query: 'tax', before: 'last week' },
    { query: 'Write a haiku about autumn' },
  ]);
  const { status, stdout, stderr } = repo.run('grov', ['recall', '--batch'], { input });
  const [plain, withFile, torn, undated, haiku] = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(plain).toMatchObject({ results: [{ id: 'web', score: expect.any(Number) }], briefed: ['web', 'mobile'] });
  expect(
    hookedSession(repo)
      .prompt('upload retry')
      .context.match(/(?<=, id )\w+/g),
  ).toEqual(plain.briefed);
  expect(withFile.briefed).toEqual(['mobile', 'web']);
  expect([torn.error, undated.error]).toEqual(['It is not a JSON object.', expect.stringContaining('ISO 8601')]);
  expect(haiku).toEqual({ results: [], briefed: [] });
  expect([status, stderr.match(/Line \d/g)]).toEqual([1, ['Line 4', 'Line 5']]);
});

test('of near-duplicates one is briefed, once, and they crowd out nothing', () => {
  const twins = Array.from({ length: 30 }, (_, at) => record(`twin${at}`, 'Keep idle gateway sockets alive', 5));
  const { repo, ids } = shop([record('other', 'Close idle gateway sockets on exit', 1), ...twins]);
  expect(ids('idle gateway sockets')).toEqual(['twin29', 'other']);
  expect(repo.grov('recall', 'idle gateway sockets', '--explain')).toContain('not briefed: it repeats twin29');
  const session = hookedSession(repo);
  expect(session.prompt('idle gateway sockets').context).toContain('twin29');
  expect(session.prompt('idle gateway sockets').context).toBeUndefined();
});

test('a memory whose code is gone falls behind one that holds, and --explain says why', () => {
  const { repo, recall } = shop([]);
  for (const name of ['older', 'newer']) {
    repo.write(`${name}.js`, `export const ${name}Rounding = (price) => Math.round(price * ${name.charCodeAt(0)});\n`);
    repo.grov('remember', 'Prices are rounded half up', '--file', `${name}.js:1-1`);
  }
  const first = () => recall('how are prices rounded?')[0];
  expect(first().files_touched).toEqual(['newer.js']);
  repo.git('clean', '-f', 'newer.js');
  expect(first()).toMatchObject({ files_touched: ['older.js'], freshness: 'current' });
  expect(repo.grov('recall', 'how are prices rounded?', '--explain')).toMatch(
    /Terms: .*price.*\n.*Score: .*freshness -1\.50/,
  );
});

test('a record with a blank task is known by what else it holds', () => {
  const { recall } = shop([record('thanks', ' ', 1, ['docs/CONTRIBUTORS'])]);
  expect(recall('contributors')).toMatchObject([{ id: 'thanks', task: 'docs/CONTRIBUTORS' }]);
});

test('reindex restores an index that was dropped, without what was forgotten', () => {
  const { repo, recall, ids } = shop();
  repo.grov('forget', 'sitemap');
  const before = recall('upload tax sitemap', '--limit', '9');
  const db = openStore(repo.env);
  db.exec('DROP TABLE search_passages; DELETE FROM search_postings; UPDATE search_collections SET state = 0');
  db.close();
  expect(repo.grov('reindex')).toBe('Indexed 3 memories.\n');
  expect(recall('upload tax sitemap', '--limit', '9')).toEqual(before);
  expect(ids('tax')).toEqual(['tax']);
});

test('with an embedding model, a job embeds memories and prompts find them; one that hangs costs only its results', async () => {
  const embed = (text) =>
    text.includes('hang') && !text.includes('chang')
      ? new Promise(() => {})
      : wordVector(text.includes('levy') || text.includes('tax') ? 'tax' : text);
  const provider = await startProvider(undefined, { embed });
  onTestFinished(provider.close);
  const env = { GROV_EMBED_MODEL: 'nomic-embed-text', LOCAL_BASE_URL: provider.url, LOCAL_API_KEY: 'dummy' };
  const repo = sandbox().repo('shop', { 'src/cart.js': CART });
  raiseTax(repo, { env });
  const db = openStore(repo.env);
  await eventually(() => db.value('SELECT count(*) FROM search_vectors') && !db.get('SELECT 1 FROM leases'));
  const told = async (prompt) => {
    const input = JSON.stringify(hookedSession(repo).payload('UserPromptSubmit', { prompt }));
    return (await repo.runAsync('hook', ['claude'], { input, env })).stdout;
  };
  // On a busy machine even a quick embedder may miss the deadline.
  await eventually(async () =>
    (await told('Who set the levy? <private>salary</private> DB_PASSWORD=hunter22')).includes('Raise the tax'),
  );
  expect(provider.requests.flatMap(({ texts }) => texts ?? []).join()).not.toMatch(/salary|hunter22/);
  expect(await told('Does the tax hang?')).toContain('Raise the tax');
  expect(repo.read('../.grov/faults.log')).toContain('nomic-embed-text did not answer in time');
  const { stdout } = await repo.runAsync('grov', ['reindex', '--vectors'], { env });
  expect(stdout).toContain('Embedded 1 memory with nomic-embed-text.');
});

test("a project's memories do not go to the embedder of a worker that another project started", async () => {
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const busy = await startProvider(undefined, { embed: (text) => held.then(() => wordVector(text)) });
  const own = await startProvider();
  onTestFinished(() => [busy, own].forEach((provider) => void provider.close()));
  const box = sandbox();
  const remember = (name, text, { url }) =>
    box.repo(name).runAsync('grov', ['remember', text], { env: { GROV_EMBED_MODEL: 'bge-m3', LOCAL_BASE_URL: url } });
  await remember('blog', 'Posts are static', busy);
  await eventually(() => busy.requests.length > 0);
  await remember('shop', 'Margins are thin', own);
  release();
  const db = openStore(box.env);
  await eventually(() => db.value('SELECT count(*) FROM search_vectors') === 2 && !db.get('SELECT 1 FROM leases'));
  const sent = ({ requests }) => requests.flatMap(({ texts }) => texts).join();
  expect([sent(busy).includes('Margins'), sent(own).includes('Margins')]).toEqual([false, true]);
});
