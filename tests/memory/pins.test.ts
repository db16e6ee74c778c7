// Pins as a user meets them: through hooks, commits, exports and a team.
import { expect, test } from 'vitest';
import { commitLearner, sh } from '../support/history.mjs';
import { hookedSession, storedMemories } from '../support/hooked-session.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { grov, memories, twoClones } from '../support/test-team.mjs';

const method = (name, lines = '') => `  ${name}(user, id) {\n${lines}    const row = load(id);\n    return row;\n  }\n`;
const users = (remove = '', rename = '') =>
  `class Users {\n${method('remove', remove)}\n${method('rename', rename)}}\n`;
const CHECK = '    requireRole(user, "shop admin");\n';
const LATER = [
  [users(CHECK.replaceAll('"', "'")), 'current'],
  [users(CHECK.replace('shop admin', 'shop  admin')), 'changed'],
  [users('', CHECK), 'changed'],
];

function guardRemoval(repo) {
  repo.write('src/users.js', users());
  const open = '  remove(user, id) {\n';
  hookedSession(repo).turn('Let only admins remove users', 'Removal now checks the role.', (agent) =>
    agent.edit('src/users.js', open, open + CHECK),
  );
}

test("a turn's pins keep their form and scope through an export and an import", () => {
  const repo = sandbox().repo();
  guardRemoval(repo);
  const other = sandbox().repo();
  const exported = JSON.parse(repo.grov('export'));
  other.write('memories.jsonl', JSON.stringify({ ...exported, project: undefined, project_keys: undefined }));
  other.grov('import', 'memories.jsonl');
  expect(JSON.parse(other.grov('export')).pins).toEqual(exported.pins);
  for (const [content, freshness] of LATER) {
    other.write('src/users.js', content);
    expect(storedMemories(other)).toMatchObject([{ freshness }]);
  }
});

test("a turn's pins keep their form and scope on the way to a teammate", async () => {
  const { lead, peer } = await twoClones();
  guardRemoval(lead);
  for (const repo of [lead, peer]) await grov(repo, 'sync');
  for (const [content, freshness] of LATER) {
    peer.write('src/users.js', content);
    expect(await memories(peer)).toMatchObject([{ freshness }]);
  }
});

function withLibrary() {
  const box = sandbox();
  const library = box.repo('library');
  const versions = [1, 2, 3].map((version) => library.commit(`Version ${version}`));
  const repo = box.repo('shop');
  sh(
    repo,
    `git -c protocol.file.allow=always submodule add -q ../library lib && git -C lib checkout -q ${versions[0]}`,
  );
  repo.commit('Add the rates library');
  return { repo, versions };
}

test("a commit that sets a submodule's pointer is current until the pointer moves on", async () => {
  const { repo, versions } = withLibrary();
  const { catchUp } = commitLearner(repo);
  expect(await catchUp()).toEqual(['Add the rates library: current']);
  repo.git('-C', 'lib', 'checkout', '-q', versions[1]);
  expect(await catchUp()).toEqual(['Add the rates library: changed']);
  repo.commit('Take version 2 of the library');
  expect(await catchUp()).toEqual(['Add the rates library: changed', 'Take version 2 of the library: current']);
  repo.git('submodule', 'deinit', '-q', '-f', 'lib');
  expect(await catchUp()).toContain('Take version 2 of the library: current');

  // As after a pull, the pointer is ahead of the folder.
  sh(repo, `git submodule update -q --init && git update-index --cacheinfo 160000,${versions[2]},lib`);
  expect(await catchUp()).toContain('Take version 2 of the library: changed');
});

test('a turn that moves a submodule is current until the pointer moves on', () => {
  const { repo, versions } = withLibrary();
  hookedSession(repo).turn('Take version 2 of the rates library', 'It is at version 2 now.', (agent) => {
    const command = `git -C lib checkout -q ${versions[1]}`;
    sh(repo, command);
    agent.run(command);
    agent.write('src/rates.js', 'export const rateFor = lib.lookUp;\n');
  });
  const turns = () => storedMemories(repo).filter(({ kind }) => kind === 'turn');
  expect(turns()).toMatchObject([{ freshness: 'current' }]);
  repo.git('-C', 'lib', 'checkout', '-q', versions[2]);
  expect(turns()).toMatchObject([{ freshness: 'changed' }]);
});

// The two methods are alike for more lines than a diff shows.
const steps = (...names) => names.map((name) => `    ${name}Record(user, id);\n`).join('');
const longMethod = (name, check) =>
  `  ${name}(user, id) {\n${steps('open', 'lock', 'load')}${check}${steps('store', 'unlock', 'close')}  }\n`;
const alike = (remove = '', rename = '') =>
  `class Users {\n${longMethod('remove', remove)}${longMethod('rename', rename)}}\n`;

test('an equal line does not stand in for that of a commit that is learned after it has moved', () => {
  const repo = sandbox().repo('shop', { 'src/users.js': alike() });
  repo.write('src/users.js', alike(CHECK));
  repo.commit('Let only admins remove users');
  repo.write('src/users.js', alike('', CHECK));
  repo.grov('import', '--git');
  expect(storedMemories(repo, '--commits')).toMatchObject([{ freshness: 'changed' }]);
  repo.git('checkout', '.');
  expect(storedMemories(repo, '--commits')).toMatchObject([{ freshness: 'current' }]);
});

test('a commit with a file too large to read again is pinned, and so are those before it', () => {
  const long = `${'// A long line of filler. '.repeat(40)}\n`.repeat(600);
  const repo = sandbox().repo('shop', { 'src/long.js': long });
  repo.write('src/users.js', users(CHECK));
  repo.commit('Add the users');
  repo.write('src/long.js', `${long}export const handlingFee = 250;\n`);
  repo.commit('Add a handling fee');
  repo.grov('import', '--git');
  expect(storedMemories(repo, '--commits').map(({ freshness }) => freshness)).toEqual(['current', 'current']);
});

test('an imported edit is pinned in the file as it was committed, not by the copies that its line has gained', () => {
  const repo = sandbox().repo('shop', { 'src/users.js': alike() });
  const session = hookedSession(repo, { hooks: false });
  session.turn('Let only admins remove users', 'It checks the role.', () =>
    session.write('src/users.js', alike(CHECK)),
  );
  repo.commit('Check the role');
  repo.write('src/users.js', alike(CHECK, CHECK).replaceAll('loadRecord', 'fetchRecord'));
  repo.grov('import', session.path);
  const freshness = (content) => repo.write('src/users.js', content) && storedMemories(repo)[0].freshness;
  expect([alike(CHECK), alike(CHECK, CHECK), alike('', CHECK)].map(freshness)).toEqual([
    'current',
    'current',
    'changed',
  ]);
});
