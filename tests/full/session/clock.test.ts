import { expect, onTestFinished, test } from 'vitest';
import { openChat } from '../../../src/chat/store';
import { agent } from '../../support/chat.mjs';
import { chatSession } from '../../support/chat-session.mjs';
import { faults } from '../../support/faults.mjs';
import { CART, hookedSession, raiseTax, storedMemories } from '../../support/hooked-session.mjs';
import { HOUR, jumpingClock, YEAR } from '../../support/jumping-clock.mjs';
import { damagedStores } from '../../support/kills.mjs';
import { eventually, finished } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const JUMPS = [
  ['back by hours', -3 * HOUR],
  ['back by years', -3 * YEAR],
  ['forward by years', 3 * YEAR],
];

function shop() {
  const box = sandbox();
  return { box, clock: jumpingClock(box), repo: box.repo('shop', { 'src/cart.js': CART }) };
}

test.each(JUMPS)('a turn across a jump %s is captured, and earlier memories still brief', (_, jump) => {
  const { box, clock, repo } = shop();
  raiseTax(repo);
  const session = hookedSession(repo, { transcript: false });
  session.prompt('Round the total down');
  clock.jump(jump);
  session.edit('src/cart.js', 'round', 'floor');
  session.stop('It rounds down now.');
  repo.grov('gc');
  expect(hookedSession(repo).prompt('Why is the cart tax 0.2?').context).toContain('Raise the tax to 0.2');
  expect(storedMemories(repo)).toMatchObject([
    { task: 'Round the total down', status: 'complete', freshness: 'current' },
    { task: 'Raise the tax to 0.2' },
  ]);
  expect([faults(box), damagedStores(box)]).toEqual([[], []]);
});

test('a task that is done again after the clock was set back supersedes its first memory', () => {
  const { clock, repo } = shop();
  const raise = (from, to) => {
    const session = hookedSession(repo, { transcript: false });
    session.turn(`Raise the tax to ${to}`, `Raised to ${to}.`, () => session.edit('src/cart.js', from, to));
  };
  raise('0.1', '0.2');
  clock.jump(-3 * HOUR);
  raise('0.2', '0.3');
  const [first, second] = storedMemories(repo).sort((a, b) => a.task.localeCompare(b.task));
  expect([first.superseded_by, second.superseded_by]).toEqual([second.id, undefined]);
  expect(hookedSession(repo).prompt('Why was the cart tax raised?').context).toContain('Raise the tax to 0.3');
});

test.each(JUMPS)('across a jump %s, a wait goes on, and an idle session is present and is woken', async (_, jump) => {
  const { box, clock, repo } = shop();
  const [author, script, session] = [agent(repo, 'author'), agent(repo, 'script'), chatSession(repo)];
  const waiting = script.start('w', '--timeout', '1h');
  const waiter = session.startWaiter();
  const db = openChat(box.env);
  onTestFinished(() => [db.close(), waiting.kill(), waiter.child.kill()]);
  await eventually(() => db.value('SELECT waiter FROM grove_sessions'));
  clock.jump(jump);
  await eventually(() => author.ok('who').includes(session.name), 10_000);
  expect(author('s', `@${session.name}`, 'wake up')).toMatchObject({ status: 0, stderr: '' });
  expect(await waiter.done).toMatchObject({ status: 2, stderr: expect.stringContaining('1 @me') });
  const waited = finished(waiting);
  author.ok('s', '@script', 'go');
  expect(await waited).toMatchObject({ status: 0, stdout: '1 @me\n' });
});
