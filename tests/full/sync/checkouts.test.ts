// Sharing follows the file: no project's words or paths reach the team of another.
import { expect, onTestFinished, test } from 'vitest';
import { RATES, raiseTaxIn } from '../../support/checkouts.mjs';
import { hookedSession } from '../../support/hooked-session.mjs';
import { connectMcp } from '../../support/mcp-client.mjs';
import { bytesUnder, grov, memories, twoClones } from '../../support/test-team.mjs';

/** `lead` is shared, and holds the repository `nested`, which is not. */
async function withNestedRepository() {
  const { server, lead, peer } = await twoClones();
  const nested = lead.box.repo('shop/nested', { 'src/wombat.js': RATES });
  nested.git('remote', 'add', 'origin', 'https://git.example.com/acme/nested');
  async function teamTasks() {
    for (const repo of [lead, peer]) await grov(repo, 'sync');
    return (await memories(peer)).map(({ task }) => task);
  }
  return { lead, nested, teamTasks, onServer: () => bytesUnder(server.box.root) };
}

const USES = {
  'edits it': (agent) => agent.edit('nested/src/wombat.js', '5', '6'),
  'reads it': (agent) => agent.read('nested/src/wombat.js'),
  'prints it': (agent) => agent.run('cat nested/src/wombat.js'),
  'runs in it': (agent) => agent.run('git -C nested log'),
  'finds it': (agent) =>
    agent.tool('Bash', { command: 'grep -rn asia .' }, { stdout: `./nested/src/wombat.js:1:${RATES}` }),
};

test.each(Object.keys(USES))("a task that changes a shared project stays here if it %s in another's", async (use) => {
  const { lead, teamTasks, onServer } = await withNestedRepository();
  hookedSession(lead).turn('Raise the tax', 'Raised it to match the wombat rate.', (agent) => {
    USES[use](agent);
    agent.edit('src/cart.js', '0.1', '0.2');
  });
  hookedSession(lead).turn('Round down', 'It rounds down.', (agent) => agent.edit('src/cart.js', 'round', 'floor'));
  expect(await teamTasks()).toEqual(['Round down']);
  expect(onServer()).not.toContain('wombat');
  expect((await memories(lead)).map(({ files_touched }) => files_touched)).toEqual([['src/cart.js'], ['src/cart.js']]);
});

test('work on a project that is not shared stays here, although its session runs in one that is', async () => {
  const { lead, teamTasks, onServer } = await withNestedRepository();
  hookedSession(lead).turn('Raise the wombat rate', 'Raised it.', USES['edits it']);
  expect(await teamTasks()).toEqual([]);
  expect(onServer()).not.toContain('wombat');
});

test('work on a shared project is shared, wherever its session runs', async () => {
  const { lead, teamTasks } = await withNestedRepository();
  raiseTaxIn(lead.box, lead);
  expect(await teamTasks()).toEqual(['Raise the tax to 0.2']);
});

test('a follow-up in another project leaves the team with what it had', async () => {
  const { lead, teamTasks, onServer } = await withNestedRepository();
  const session = hookedSession(lead);
  session.turn('Raise the tax', 'Raised it.', () => session.edit('src/cart.js', '0.1', '0.2'));
  expect(await teamTasks()).toEqual(['Raise the tax']);
  session.turn('yes, do it', 'Raised the wombat rate as well.', USES['edits it']);
  expect(await teamTasks()).toEqual(['Raise the tax']);
  expect(onServer()).not.toContain('wombat');
});

test("a task that was briefed with another project's memory stays here", async () => {
  const { lead, nested, teamTasks } = await withNestedRepository();
  await grov(nested, 'remember', 'The tax rate follows the wombat contract', '--file', 'src/wombat.js');
  const { context } = hookedSession(lead).turn('Which contract does the tax rate follow?', 'The wombat one.', (agent) =>
    agent.edit('src/cart.js', '0.1', '0.2'),
  );
  expect(context).toContain('wombat');
  expect(await teamTasks()).toEqual([]);
});

test('a note that an agent writes after reading another project stays here', async () => {
  const { lead, teamTasks } = await withNestedRepository();
  const session = hookedSession(lead, { transcript: false });
  session.prompt('Compare the rates');
  USES['reads it'](session);
  const { call, close } = await connectMcp(lead, ['grov', 'mcp', '--host', 'claude']);
  onTestFinished(close);
  await call('memory_remember', { text: 'The wombat rate is five', grove_session: session.id });
  expect(await memories(lead)).toHaveLength(1);
  expect(await teamTasks()).toEqual([]);
});

test('a task in two projects goes to a team that has both', async () => {
  const { lead, nested, teamTasks } = await withNestedRepository();
  await grov(nested, 'sync', '--enable', '--team', 'acme');
  hookedSession(lead).turn('Raise both', 'Raised both.', (agent) => {
    USES['edits it'](agent);
    agent.edit('src/cart.js', '0.1', '0.2');
  });
  expect(await teamTasks()).toEqual(['Raise both']);
  await grov(nested, 'private', (await memories(nested))[0].id);
  expect(await teamTasks()).toEqual([]);
});
