import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chatInProcess } from '../../tests/support/open-chat.mjs';
import { claimWakeUp } from './attention';
import { releaseLease, renewLease, takeLease } from './leases';
import { join, updatePresence } from './presence';
import { findAnsweredQuestion } from './questions';
import { answersTo } from './receipts';
import { send } from './send';
import { openTaskQueue } from './tasks';
import { registerWorker, unregisterWorker } from './workers';

const MS = 100;
const question = { question: true };

test('whatever the order of events, only the latest lease answers, and only once', async () => {
  const { db, agent } = chatInProcess();
  const [boss, ...workers] = [await agent('boss'), await agent('w0'), await agent('w1'), await agent('w2')];
  const step = fc.tuple(fc.nat(2), fc.constantFrom('take', 'take', 'renew', 'release', 'wait', 'answer'));
  const property = fc.asyncProperty(fc.array(step, { maxLength: 30, size: 'max' }), async (steps) => {
    const { message: task } = await boss.send('#work', 'task', question);
    const leases = [];
    let now = 0;
    let until = 0;
    let holder;
    let answers = 0;
    for (const [who, act] of steps) {
      const lease = leases[who];
      const holds = holder === who && answers === 0;
      if (act === 'wait') now += 60;
      else if (act === 'take') {
        const taken = takeLease(db, task, `w${who}`, now, MS);
        expect(!!taken).toBe(answers === 0 && (holder === undefined || until <= now));
        if (taken) [leases[who], holder, until] = [taken, who, now + MS];
      } else if (lease && act === 'renew') {
        expect(renewLease(db, lease, now + MS)).toBe(holds);
        if (holds) until = now + MS;
      } else if (lease && act === 'release') {
        releaseLease(db, lease, now);
        if (holder === who) holder = undefined;
      } else if (lease) {
        const sent = await workers[who].send(task.id, 'done', { token: lease.token }).catch(({ code }) => code);
        expect(sent === 'LEASE_LOST').toBe(!holds);
        if (holds) answers++;
      }
    }
    expect(answersTo(db, task)).toHaveLength(answers);
  });
  await fc.assert(property, { numRuns: 60 });
});

test('a lease that runs out counts as a failure, and one that is given back does not', async () => {
  const { db, agent } = chatInProcess();
  const { message: task } = await (await agent('boss')).send('#work', 'task', question);
  releaseLease(db, takeLease(db, task, 'a', 0, MS), 50);
  expect(takeLease(db, task, 'a', 49, MS)).toBeUndefined();
  expect(takeLease(db, task, 'b', 0, MS)).toMatchObject({ failures: 0, setback: null });
  expect(takeLease(db, task, 'a', MS, MS)).toMatchObject({ failures: 1, setback: 'Its worker died or hung.' });
});

test('a worker takes open questions and what is meant for it, oldest first', async () => {
  const { db, agent } = chatInProcess();
  const boss = await agent('boss');
  const me = await agent('helper');
  const other = await agent('other');
  const asked = async (...args) => (await boss.send(...args)).message.id;
  await asked('#work', 'yes: about what @other wrote', question);
  await asked('#work', '@other no: for another', question);
  await asked('#work', 'no: news');
  await asked('#else', 'no: another channel', question);
  await asked('#else', 'yes: @helper is mentioned');
  await asked('@helper', 'yes: direct');
  await asked('#work', 'no: too far from a human', { ...question, hops: 6 });
  const answer = await other.send(await asked('#work', 'no: answered', question), 'no: an answer, @helper');
  await asked(answer.message.id, 'no: a follow-up for another', question);
  const own = await me.send('#work', 'no: its own', question);
  await asked(own.message.id, 'yes: a question in return', question);

  const now = Date.now();
  const next = (queue, at = now) => queue.take(at, MS, () => true)?.task.body;
  const nextDay = now + 25 * 3_600_000;
  expect(next(openTaskQueue(db, 'helper', ['#work'], nextDay), nextDay)).toBeUndefined();
  const queue = openTaskQueue(db, 'helper', ['#work'], now);
  expect(Array.from({ length: 5 }, () => next(queue))).toEqual([
    'yes: about what @other wrote',
    'yes: @helper is mentioned',
    'yes: direct',
    'yes: a question in return',
    undefined,
  ]);
});

test("a channel's question wakes no session while a worker serves it, and a drop is no answer to keep", async () => {
  const { db, agent } = chatInProcess();
  const boss = await agent('boss');
  const idler = await agent('idler', '#work');
  const key = { host: 'claude', session: 's' };
  const now = Date.now();
  join(db, key, undefined, now, idler.me());
  updatePresence(db, key, { idle: 1 });
  registerWorker(db, 'w1', ['#work'], now, MS);
  const { message } = await boss.send('#work', 'task', question);
  expect(claimWakeUp(db, key, idler.me(), now)).toBe(false);
  unregisterWorker(db, 'w1');
  expect(claimWakeUp(db, key, idler.me(), now)).toBe(true);
  await idler.send(message.id, '[dropped] It failed.');
  expect(findAnsweredQuestion(db, message.id).answers).toEqual([]);
});

test('after the clock is set back, a worker takes new tasks, and a silent one keeps its own for one more term', async () => {
  const { box, db, agent } = chatInProcess();
  const boss = await agent('boss');
  const before = Date.now();
  const after = Date.now() - 365 * 86_400_000;
  const queue = openTaskQueue(db, 'second', ['#work'], before);
  takeLease(db, (await boss.send('#work', 'old', question)).message, 'first', before, MS);
  await send(db, box.env, boss.me(), { target: '#work', body: 'new', cwd: '.', ...question }, after);
  const next = (now) => queue.take(now, MS, () => true)?.task.body;
  expect([next(after), next(after + MS - 1), next(after + MS)]).toEqual(['new', undefined, 'old']);
});
