import { setTimeout as sleep } from 'node:timers/promises';
import { startProvider } from '../../tests/fakes/provider.mjs';
import { jobsDone } from '../../tests/support/gro.mjs';
import { createSandbox, eventually } from '../../tests/support/sandbox.mjs';
import { repliesIn, startWorker, taskIn } from '../../tests/support/workers.mjs';
import { startServer } from '../mcp-server.mjs';
import { median, percentile } from '../measure.mjs';
import { TARGETS } from '../targets.mjs';

const IDLE_SECONDS = 15;
const POOL_TASKS = 200;

export default async function workers(report) {
  const box = createSandbox();
  const repo = box.repo('shop', { 'a.txt': 'alpha\n' });
  const pool = {};
  let killedAt;
  function reply(request) {
    const { body, isRetry } = taskIn(request);
    if (body !== `task ${POOL_TASKS / 2}` || isRetry) return { text: `Did ${body}` };
    killedAt = performance.now();
    pool[request.key].stop('SIGKILL');
    return new Promise(() => {});
  }
  const provider = await startProvider(reply, { now: () => performance.now() });
  const { requests } = provider;
  const asker = await startServer(repo, { GRPVN_AS: 'boss' });
  const ask = (body, wait) => asker.call('chat_ask', { target: '#work', body, wait });
  try {
    for (const name of ['w1', 'w2', 'w3', 'w4']) pool[name] = startWorker(repo, provider.url, name);
    await Promise.all(Object.values(pool).map(({ ready }) => ready()));
    await asker.call('chat_send', { target: '#work', body: 'Good morning' });
    await sleep(IDLE_SECONDS * 1000);
    report(`Model calls of four idle workers in ${IDLE_SECONDS} s`, {
      value: requests.length,
      unit: '',
      ...TARGETS.idleWorkerModelCalls,
    });

    const wakes = [];
    const trips = [];
    for (let run = 0; run < 100; run++) {
      await sleep(50 + Math.random() * 50);
      const began = performance.now();
      const before = requests.length;
      await ask(`question ${run}`, 60);
      trips.push(performance.now() - began);
      wakes.push(requests[before].at - began);
    }
    report('From the call that asks to the first model request, p50', { value: median(wakes), unit: 'ms' });
    report('From the call that asks to the first model request, p90', { value: percentile(wakes, 0.9), unit: 'ms' });
    report('Question to answer with an instant provider, p50', { value: median(trips), unit: 'ms' });

    const began = performance.now();
    const tasks = Array.from({ length: POOL_TASKS }, (_, number) => `task ${number}`);
    for (const task of tasks) await ask(task);
    await eventually(() => repliesIn(box).length >= trips.length + POOL_TASKS, 120_000);
    const seconds = (performance.now() - began) / 1000;
    await Promise.all(Object.values(pool).map(({ stop }) => stop()));
    const replies = repliesIn(box);
    const wrong = tasks.filter((body) => replies.filter(({ task }) => task === body).length !== 1);
    report(`${POOL_TASKS} tasks, one of four workers killed: not answered once`, {
      value: wrong.length,
      unit: '',
      ...TARGETS.tasksNotAnsweredOnce,
    });
    report('Tasks answered in that run', { value: POOL_TASKS / seconds, unit: 'a second' });
    const retry = requests.find((request) => taskIn(request).isRetry);
    report("From the kill to its task's retry", { value: retry.at - killedAt, unit: 'ms' });
    await jobsDone(box);
  } finally {
    await Promise.all(Object.values(pool).map(({ stop }) => stop('SIGKILL')));
    asker.stop();
    provider.close();
    box.remove();
  }
}
