// Two terminals on one Claude Code session leave the same transcript as a rewind does.
import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { CART, hookedSession, storedMemories } from '../../support/hooked-session.mjs';
import { program } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

/** The test's own process stands for a client that keeps running. */
const start = (_repo, session) => session.hook('SessionStart', { source: 'startup' });

function startAndQuit(repo, session) {
  start(repo, session);
  session.hook('SessionEnd');
}

/** Fires the hook from a new process, which then ends without a word. */
function startAndDie(repo, session, source = 'startup') {
  const input = JSON.stringify(session.payload('SessionStart', { source }));
  const script = `child_process.spawnSync(process.execPath, process.argv.slice(1), { stdio: 'inherit' })`;
  spawnSync(process.execPath, ['-e', script, program('hook'), 'claude'], { input, cwd: repo.dir, env: repo.env });
}

test.each([
  ['still runs, both branches are kept', start, true],
  ['has quit, a rewind holds', startAndQuit, false],
  ['was killed, a rewind holds', startAndDie, false],
])('if a session is resumed and its first client %s', (_, open, isKept) => {
  const repo = sandbox().repo('shop', { 'src/cart.js': CART });
  const session = hookedSession(repo);
  const ask = (prompt) => session.turn(prompt, 'It is explained at length in its own module.');
  const hasOkapi = () => storedMemories(repo).some(({ task }) => task.includes('okapi'));
  open(repo, session);
  ask('Explain the exporter');
  startAndDie(repo, session, 'resume');
  ask('Explain the okapi. Never touch src/cart.js.');
  session.rewind();
  ask('Explain the zebra');
  expect(hasOkapi()).toBe(isKept);
  expect(JSON.parse(repo.grov('drift', '--json'))[0].not_to_touch).toEqual(isKept ? ['src/cart.js'] : []);
  session.hook('SessionEnd');
  repo.grov('import', session.path);
  expect(hasOkapi()).toBe(isKept);
});
