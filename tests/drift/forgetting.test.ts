// Erasing a memory, or expiring records, must not take away what guards its session.
import { expect, test } from 'vitest';
import { changeWatch, readGoal, readWatch } from '../../src/drift/drift-store';
import { applyVerdict } from '../../src/drift/watch';
import { findSession } from '../../src/session/live-sessions';
import { erase, expire } from '../../src/session/upkeep';
import { agentSession, shop } from './rig';

const OLD = "Fix the Zanzibar export, and don't touch vendor/lib.js";
const NEW = "Speed up the login page, and don't touch src/cart.js";

/** A session with one finished task, and a second that is under way and halted. */
async function haltedInSecondTask(settings = {}) {
  const repo = shop({ 'drift.enforce': true, ...settings });
  const session = await agentSession(repo, { uses: [] });
  const { grove } = session;
  const key = { host: 'claude', session: session.id };
  await session.prompt(OLD);
  await session.edit('src/export.js', '', 'exportAll();\n');
  await session.stop('Shall I also tell Zanzibar?');
  await session.prompt('yes');
  await session.stop('Told Zanzibar. Is there more to do?');
  await session.prompt(NEW);
  await session.edit('src/login.js', '', 'hurry();\n');
  await session.edit('src/cart.js', 'a\n', 'b\n');
  const verdict = { score: 1, reason: 'That is neither Zanzibar nor the login.', stray: [2], request: 1 };
  changeWatch(grove.db, key, Date.now(), (watch) => {
    Object.assign(watch, { level: 'intervene', score: 1, pending: undefined, heard: 0 });
    applyVerdict(watch, readGoal(grove.db, key), { from: 0, to: 2 }, verdict, 'halt');
  });
  return {
    repo,
    session,
    erase: (task: RegExp) =>
      erase(
        grove,
        session.memories().find((memory) => task.test(memory.task)),
        Date.now(),
      ),
    state: () => ({
      goal: readGoal(grove.db, key),
      watch: readWatch(grove.db, key),
      shown: findSession(grove.db, key)?.goal,
    }),
  };
}

test("erasing an old memory takes its words, and leaves the session's goal, bans and halt", async () => {
  const { session, erase, state } = await haltedInSecondTask();
  const before = state();
  expect(before.watch).toMatchObject({ level: 'halt', pending: { text: expect.stringContaining('Zanzibar') } });
  erase(/Zanzibar/);
  expect(JSON.stringify(state())).not.toContain('Zanzibar');
  expect(state()).toMatchObject({
    goal: { requests: [{ text: NEW }], bans: before.goal.bans, sight: 'all', epoch: before.goal.epoch },
    watch: { level: 'halt', actions: before.watch.actions, pending: { text: expect.stringContaining('login page') } },
    shown: NEW,
  });
  expect(before.goal.bans.map(({ path }) => path)).toEqual(['vendor/lib.js', 'src/cart.js']);
  expect((await session.run('npm test')).deny).toContain('halted');
  await session.stop('Stopped.');
  // The edit that broke a ban is still known to be a stray.
  expect(session.memories()).toMatchObject([{ task: NEW, files_touched: ['src/login.js'] }]);
});

test("erasing the latest task leaves its halt, and the earlier task's request and ban", async () => {
  const { session, erase, state } = await haltedInSecondTask();
  await session.stop('Stopped at the login.');
  erase(/login/);
  expect(JSON.stringify(state())).not.toMatch(/login|cart/);
  expect(state().goal).toMatchObject({ requests: [{ text: OLD }, { text: 'yes' }], bans: [{ path: 'vendor/lib.js' }] });
  expect((await session.run('npm test')).deny).toContain('halted');
});

test('once the session has ended, or gone on in private, nothing of an erased task stays', async () => {
  const { session, erase, state } = await haltedInSecondTask();
  await session.stop('Stopped.');
  await session.send({ type: 'end' });
  erase(/Zanzibar/);
  expect(JSON.stringify(state())).not.toMatch(/Zanzibar|vendor/);
  await session.prompt('<private>Something else</private>');
  erase(/login/);
  expect(JSON.stringify(state())).not.toMatch(/login|cart/);
});

test("erasing a note, making a memory private and `gc` change nothing of a live session's state", async () => {
  const { repo, session, erase, state } = await haltedInSecondTask({ 'memory.stepDays': 0 });
  const { grove } = session;
  const before = state();
  repo.grov('private', session.memories()[0].id);
  repo.grov('remember', 'Prices are whole cents');
  grove.db.run(`UPDATE memories SET record = json_set(record, '$.session', ?, '$.host', 'claude')`, session.id);
  erase(/whole cents/);
  await expire(grove, Date.now() + 1000);
  expect(state()).toEqual(before);
  await session.stop('Stopped.');
  expect(session.memories()[0]).toMatchObject({ task: NEW, files_touched: ['src/login.js'] });
  await session.send({ type: 'end' });
  await expire(grove, Date.now() + 1000);
  expect(state()).toMatchObject({ goal: { requests: [] }, watch: { level: 'none' }, shown: undefined });
});
