import { expect, onTestFinished, test } from 'vitest';
import { agent, speaker } from '../support/chat.mjs';
import { hookedSession } from '../support/hooked-session.mjs';
import { eventually, finished } from '../support/sandbox.mjs';
import { bytesUnder, grov, twoClones } from '../support/test-team.mjs';

async function sharedChannel() {
  const team = await twoClones();
  for (const repo of [team.lead, team.peer]) await grov(repo, 'sync', '--enable', '--channel', '#ops');
  return team;
}

test('a shared channel and direct messages cross machines, and other chat stays home', async () => {
  const { server, lead, peer } = await sharedChannel();
  const [asker, helper] = [agent(lead, 'asker', '#ops', '#local'), agent(peer, 'helper', '#ops', '#local')];
  asker.ok('s', '#local', 'STAYSHOME');
  const asked = finished(asker.start('q', '#ops', `Which port does ${lead.path('src/cart.js')} use?`, '--wait'));
  helper.ok('w', '--timeout', '30s');
  const [question] = helper.json('r');
  expect(question).toMatchObject({ sender: 'lead/asker', body: expect.stringMatching(/does \S*cart.js use/) });
  helper.ok('s', question.id, 'Port 8123');
  expect((await asked).stdout).toMatch(/peer\/helper.*Port 8123/);

  asker.ok('s', '@peer/helper', 'Thanks');
  helper.ok('w', '--timeout', '30s');
  expect(helper.json('r')).toMatchObject([{ target: '@helper', body: 'Thanks' }]);
  expect(asker('s', '@nobody/helper', 'Hello').stderr).toContain('Nobody is called');
  await grov(lead, 'sync');
  expect(asker.json('l', '#ops')).toHaveLength(2);
  const stored = bytesUnder(server.box.path('.grov'));
  expect([stored.includes('STAYSHOME'), stored.includes(lead.box.root)]).toEqual([false, false]);
});

test('a message from another machine wakes only an agent that opted in, and a question only one in the team', async () => {
  const { lead, peer } = await sharedChannel();
  const woken = [];
  function idleSession(repo, name, optsIn) {
    const env = { GRPVN_AS: name, CLAUDE_CODE_ENTRYPOINT: 'cli' };
    agent(repo, name, '#ops');
    if (optsIn) speaker(repo, env).ok('remote', 'on');
    const session = hookedSession(repo, { env });
    session.hook('SessionStart', { source: 'startup' });
    session.turn('Hello', 'Hello.');
    const waiter = repo.start('hook', ['claude', 'wake'], { env });
    onTestFinished(() => void waiter.kill());
    finished(waiter, JSON.stringify(session.payload('Stop'))).then(({ status }) => status === 2 && woken.push(name));
  }
  idleSession(peer, 'closed', false);
  idleSession(peer, 'far', true);
  idleSession(lead, 'near', true);
  const asker = agent(lead, 'asker', '#ops');
  asker.ok('s', '@peer/closed', 'Wake up');
  asker.ok('q', '#ops', 'Who knows the port?');
  await eventually(() => woken.length > 0);
  await grov(peer, 'sync');
  expect(speaker(peer, { GRPVN_AS: 'closed' }).json('p')).toHaveLength(2);
  await grov(lead, 'sync');
  expect(woken).toEqual([expect.stringMatching(/far|near/)]);
  agent(woken[0] === 'far' ? peer : lead, 'other', '#ops').ok(
    's',
    woken[0] === 'far' ? '@lead/near' : '@peer/far',
    'And you',
  );
  await eventually(() => woken.length > 1);
  expect(woken.toSorted()).toEqual(['far', 'near']);
});
