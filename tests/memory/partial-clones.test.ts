// History is learned from whatever a clone has, and the same whatever its user's git is set to.
import { chmodSync, readdirSync, rmSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { git } from '../../src/base/git';
import { checkpointAuthors } from '../../src/hosts/transcripts/checkpoints/authors';
import { commitLearner, setRate, sh } from '../support/history.mjs';
import { CART, hookedSession, raiseTax, storedMemories } from '../support/hooked-session.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const [AIR_1, AIR_2, BUS_1] = ['Set the air rate to 1', 'Set the air rate to 2', 'Set the bus rate to 1'];
const WHOLE = [`${AIR_1}: changed`, `${AIR_2}: current`, `${BUS_1}: current`];

function origin(box) {
  const repo = box.repo('origin');
  const allowed = ['allowFilter', 'allowAnySHA1InWant'].map((name) => `git config uploadpack.${name} true`);
  sh(repo, [setRate('air', 1), setRate('air', 2), setRate('bus', 1), ...allowed].join(' && '));
  return repo;
}

function clone(options, box = sandbox()) {
  box.git('clone', '-q', ...options, `file://${origin(box).dir}`, 'shop');
  return box.at('shop');
}

/** An environment whose git runs `script` first. */
function withGitWrapper(box, script) {
  chmodSync(box.write('bin/git', `#!/bin/sh\n${script}\nexec ${sh(box, 'command -v git').trim()} "$@"\n`), 0o755);
  return { ...box.env, PATH: [box.path('bin'), box.env.PATH].join(delimiter) };
}

const objectFile = (repo, name) => repo.path(`.git/objects/${repo.git('rev-parse', name).replace(/^../, '$&/')}`);
const packs = (repo) => readdirSync(repo.path('.git/objects/pack'));

test('a clone without blobs is learned unpinned, and pinned once it has them', async () => {
  const repo = clone(['--filter=blob:none']);
  const before = packs(repo);
  expect(repo.grov('import', '--git')).toContain('Imported 3 new commits.');
  const { catchUp, memories } = commitLearner(repo);
  expect(await catchUp()).toEqual([`${AIR_1}: unpinned`, `${AIR_2}: unpinned`, `${BUS_1}: current`]);
  expect(memories().find(({ task }) => task === AIR_1)?.files_touched).toEqual(['src/air.js']);
  expect(packs(repo)).toEqual(before);
  repo.git('log', '-p');
  expect(await catchUp()).toEqual(WHOLE);
});

test('a clone without trees is learned from its messages, unless a folder is excluded', async () => {
  const repo = clone(['--filter=tree:0']);
  const before = packs(repo);
  repo.grov('exclude', 'src');
  expect(repo.grov('import', '--git')).toContain('Imported 0 new commits.');
  repo.grov('exclude', '--remove', 'src');
  const { catchUp } = commitLearner(repo);
  expect(await catchUp()).toEqual([AIR_1, AIR_2, BUS_1].map((task) => `${task}: unpinned`));
  expect(packs(repo)).toEqual(before);
  repo.git('log', '-p');
  expect(await catchUp()).toEqual(WHOLE);
});

test('a git that does not know GIT_NO_LAZY_FETCH fetches nothing either', () => {
  const box = sandbox();
  const repo = clone(['--filter=blob:none', '-c', 'protocol.file.allow=always'], box);
  const before = packs(repo);
  const env = { ...withGitWrapper(box, 'unset GIT_NO_LAZY_FETCH'), GIT_ALLOW_PROTOCOL: 'file' };
  expect(git(repo.dir, env, ['cat-file', 'blob', 'HEAD:src/air.js'])).toContain('airRate = 2');
  expect(git(repo.dir, env, ['cat-file', 'blob', 'HEAD~2:src/air.js'])).toBe('');
  expect(packs(repo)).toEqual(before);
});

test('git is not started once for each commit that lacks its blobs', async () => {
  const box = sandbox();
  const history = Array.from({ length: 60 }, (_, n) => {
    const head = `commit refs/heads/main\ncommitter dev <dev@example.com> ${n + 1} +0000\n`;
    return `${head}data <<END\nSet the rate to ${n}\nEND\nM 100644 inline rate.js\ndata <<END\nrate = ${n};\nEND\n`;
  });
  box.write('history', history.join(''));
  sh(box, 'git init -q --bare -b main origin && git -C origin fast-import --quiet < history');
  sh(
    box,
    'git -C origin config uploadpack.allowFilter true && git clone -qn --filter=blob:none "file://$PWD/origin" shop',
  );
  const repo = box.at('shop');
  expect(await commitLearner(repo, withGitWrapper(box, 'echo >> ~/calls')).catchUp()).toHaveLength(60);
  expect(box.read('calls').length).toBeLessThan(10);
});

test.each([
  ['a missing blob', 'HEAD~2:src/air.js', undefined],
  ['a damaged blob', 'HEAD~2:src/air.js', 'junk'],
  ['a missing tree', 'HEAD~2:src', undefined],
])('%s costs only the pins of the commits that need it', async (_, name, content) => {
  const repo = origin(sandbox());
  const file = objectFile(repo, name);
  rmSync(file);
  if (content) repo.write(file, content);
  expect(await commitLearner(repo).catchUp()).toEqual([
    `${AIR_1}: unpinned`,
    `${AIR_2}: unpinned`,
    `${BUS_1}: current`,
  ]);
});

test('a missing commit hides only what lies behind it', async () => {
  const repo = origin(sandbox());
  sh(repo, `git checkout -qb side && ${setRate('van', 1)} && ${setRate('van', 2)} && git checkout -q -`);
  repo.git('merge', '-q', '--no-ff', '--no-edit', 'side');
  rmSync(objectFile(repo, 'side~1'));
  expect(await commitLearner(repo).catchUp()).toEqual([...WHOLE, 'Set the van rate to 2: unpinned']);
});

test('a session catches up after a shallow clone is deepened', async () => {
  const repo = clone(['--depth=2']);
  const learned = (count) => {
    hookedSession(repo).hook('SessionStart', { source: 'startup' });
    return eventually(() => memories().length === count);
  };
  const { catchUp, memories } = commitLearner(repo);
  await learned(1);
  repo.git('fetch', '-q', '--deepen=1');
  await learned(2);
  repo.git('fetch', '-q', '--unshallow');
  expect(await catchUp()).toEqual(WHOLE);
});

const UNUSUAL_CONFIG = `
[color]\nui = always\ndiff = always\nstatus = always
[core]\nquotePath = true\nabbrev = 4\nbigFileThreshold = 1\nattributesFile = ~/attributes\nfsmonitor = ~/no-such-hook
[diff]\nnoprefix = true\nmnemonicPrefix = true\ncontext = 0\ninterHunkContext = 50\nalgorithm = patience
renames = copies\nrenameLimit = 1\nexternal = false\norderFile = no-such-file\nsuppressBlankEmpty = true
submodule = diff\nindentHeuristic = false\nrelative = true
[diff "shout"]\ntextconv = tr a-z A-Z <
[format]\npretty = oneline
[grep]\npatternType = fixed
[i18n]\nlogOutputEncoding = UTF-16
[log]\nfollow = true\nshowRoot = false\nshowSignature = true\ndecorate = full\ndate = relative\nabbrevCommit = true
[mailmap]\nfile = ~/mailmap
[notes]\ndisplayRef = refs/notes/*
[status]\nshowUntrackedFiles = no\nbranch = true\nshort = true
`;
const UNUSUAL_VARIABLES = {
  GIT_DIFF_OPTS: '-u0',
  GIT_EXTERNAL_DIFF: 'false',
  GIT_GLOB_PATHSPECS: '1',
  GIT_OBJECT_DIRECTORY: '/no-such-folder',
  GIT_SHALLOW_FILE: '/no-such-file',
  GIT_NAMESPACE: 'other',
  GIT_CONFIG: '/dev/null',
  GIT_CONFIG_PARAMETERS: 'nonsense',
};

test("neither the user's config nor git's variables change what is learned or verified", async () => {
  const box = sandbox();
  const repo = box.at('shop');
  const lines = (mark) =>
    Array.from({ length: 30 }, (_, n) => (n % 7 ? `const item${n} = ${n % 20 === 2 && mark};` : ''));
  repo.git('init', '-q');
  repo.write('.gitattributes', '*.js diff=shout\n');
  repo.write('src/cart.js', CART);
  for (const mark of [1, 2]) {
    repo.write('é.js', lines(mark).join('\n'));
    repo.commit(`Set the café's items to ${mark}\n\nCheckpoint: a${mark}`);
  }
  repo.git('notes', 'add', '-m', 'A note');
  raiseTax(repo);
  sh(repo, 'git commit -qam "Raise the tax" && git mv src/cart.js src/basket.js && git commit -qm "Rename the cart"');

  async function seen(env) {
    const { catchUp, memories } = commitLearner(repo, env);
    await catchUp();
    const commits = memories().flatMap(({ id, project, ...rest }) => (rest.commit ? rest : []));
    return { commits, author: checkpointAuthors(repo.dir, env, ['HEAD'])('a2') };
  }
  const usual = await seen({ ...repo.env, GROV_HOME: box.path('usual') });
  expect(usual).toMatchObject({ commits: { length: 4 }, author: { name: 'dev' } });
  box.write('attributes', '* -diff\n');
  box.write('mailmap', 'Another Name <dev@example.com>\n');
  repo.write('.git/config', repo.read('.git/config') + UNUSUAL_CONFIG);
  Object.assign(repo.env, UNUSUAL_VARIABLES);
  expect(await seen({ ...repo.env, GROV_HOME: box.path('unusual') })).toEqual(usual);
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'current' }]);

  hookedSession(repo).turn('Set the items to three', 'Set them.', (agent) => {
    repo.write('é.js', lines(3).join('\n'));
    agent.run('sed -i s/2/3/ é.js');
  });
  const [{ files, freshness }] = storedMemories(repo);
  expect([files[0].path, files[0].lines.flat(), freshness]).toEqual(['é.js', [3, 3, 23, 23], 'current']);
});
