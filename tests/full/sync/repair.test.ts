// A repair that has lost a page must not give a team what was being kept from it.
import { readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { storePath } from '../../../src/session/store';
import { overwrite, pagesOf, rowsOf, zeroPage } from '../../support/damage.mjs';
import { hookedSession } from '../../support/hooked-session.mjs';
import { SHOP } from '../../support/replica.mjs';
import { laptop, REMOTE } from '../../support/team.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';
import { grov, memories, testServer } from '../../support/test-team.mjs';

/** A shared clone that is signed out, so that nothing is sent before `sync`. */
async function sharedClone() {
  const server = await testServer();
  const owner = await server.found('acme', 'Operator');
  const repo = laptop(sandbox(), 'Lead', await owner.invite());
  await grov(repo, 'sync', '--enable', '--team', owner.team);
  const login = repo.box.read('.grov/login.json');
  const goOffline = () => rmSync(repo.box.path('.grov/login.json'));
  goOffline();
  const path = storePath(repo.env);
  return {
    repo,
    path,
    /** Resolves to the titles that the team then has. */
    async sync(...flags) {
      repo.box.write('.grov/login.json', login);
      await grov(repo, 'sync', ...flags);
      goOffline();
      return (await owner.pull('memory', SHOP.id)).map(({ record }) => record.task).sort();
    },
    lose(...trees) {
      for (const { pageno } of trees.flatMap((name) => pagesOf(path, name))) zeroPage(path, pageno);
      return grov(repo, 'repair', '--yes');
    },
  };
}

const addModule = (session, name) =>
  session.turn(`Add the ${name} module`, 'Added it.', () =>
    session.write(`src/${name}.js`, `export const ${name} = rate(1);\n`),
  );

test('a private session stays private, and another goes on being shared', async () => {
  const { repo, sync, lose } = await sharedClone();
  const [hushed, usual] = [hookedSession(repo), hookedSession(repo)];
  addModule(usual, 'tax');
  hushed.turn('Where is the tax set?', 'In the cart.');
  await grov(repo, 'private', '--session', hushed.id);
  const report = await lose('private_sessions');
  addModule(hushed, 'salary');
  addModule(usual, 'shipping');
  expect(await sync()).toEqual(['Add the shipping module', 'Add the tax module']);
  expect(report).toContain('1 earlier session as private');
});

test('a lost private memory is not sent when it is learned again, and a queued one still is', async () => {
  const { repo, path, sync } = await sharedClone();
  const session = hookedSession(repo);
  addModule(session, 'salary');
  await grov(repo, 'private', (await memories(repo))[0].id);
  await grov(repo, 'remember', 'Queued');
  rowsOf(path, 'SELECT 1');
  overwrite(path, readFileSync(path).indexOf('"visibility":"private"'), Buffer.from('}}'));
  expect(await grov(repo, 'repair', '--yes')).toContain('Lost: 1 memory');
  await grov(repo, 'import', session.path);
  expect(await memories(repo)).toHaveLength(2);
  expect(await sync()).toEqual(['Queued']);
});

test('a memory of another remote is not sent once its origin is lost, until a person places it', async () => {
  const { repo, sync, lose } = await sharedClone();
  const fork = repo.box.repo('fork');
  fork.git('remote', 'add', 'origin', 'https://git.example.com/other/shop.git');
  await grov(fork, 'project', 'link', repo.dir);
  await grov(fork, 'remember', 'Of the fork');
  fork.git('remote', 'set-url', 'origin', REMOTE);
  const [{ id }] = await memories(fork);
  const report = await lose('memory_origins');
  expect(await sync()).toEqual([]);
  expect(report).toContain('`grov project move ID`');
  expect(await sync('--enable', '--existing')).toEqual([]);
  await grov(repo, 'project', 'move', id);
  expect(await sync('--enable', '--existing')).toEqual(['Of the fork']);
});

test('a retraction is sent although the queue is lost', async () => {
  const { repo, sync, lose } = await sharedClone();
  await grov(repo, 'remember', 'Regretted');
  expect(await sync()).toEqual(['Regretted']);
  await grov(repo, 'private', (await memories(repo))[0].id);
  await lose('team_outbox', 'sqlite_autoindex_team_outbox_1');
  expect(await sync()).toEqual([]);
});

test.each(['clones', 'import_marks', 'task_history', 'team_memories', 'team_set_aside', 'team_withdrawals'])(
  'with %s lost, new work is shared and what was local stays so',
  async (table) => {
    const { repo, sync, lose } = await sharedClone();
    await grov(repo, 'sync', '--disable');
    addModule(hookedSession(repo), 'salary');
    await sync('--enable');
    await lose(table);
    addModule(hookedSession(repo), 'tax');
    expect(await sync()).toEqual(['Add the tax module']);
  },
);

test.each(['team_links', 'team_projects', 'project_keys'])(
  'with %s lost, sharing can be enabled again, from then on',
  async (table) => {
    const { repo, sync, lose } = await sharedClone();
    await lose(table);
    await sync('--enable');
    await grov(repo, 'remember', 'Afterwards');
    expect(await sync()).toEqual(['Afterwards']);
  },
);
