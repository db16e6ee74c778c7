// History is learned from whatever a clone has, and the same whatever its user's git is set to.
import { expect, test } from 'vitest';
import { checkpointAuthors } from '../../src/hosts/transcripts/checkpoints/authors';
import { AIR_1, AIR_2, BUS_1, clone, commitLearner, packs, sh, WHOLE } from '../support/history.mjs';
import { CART, hookedSession, raiseTax, storedMemories } from '../support/hooked-session.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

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
