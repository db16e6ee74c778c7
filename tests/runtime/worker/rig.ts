import { onTestFinished } from 'vitest';
import { chatInProcess } from '../../support/open-chat.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { repliesIn, startWorker, taskIn } from '../../support/workers.mjs';
import { rig } from '../rig';

export const never = () => new Promise(() => {});

export const done = (request) => ({ text: `Did ${taskIn(request).body}` });

export function testWorker(...args) {
  const worker = startWorker(...args);
  onTestFinished(() => worker.stop('SIGKILL'));
  return worker;
}

export async function pool(reply = done, options = {}) {
  const base = await rig({ reply, ...options });
  const { db, agent } = chatInProcess(base.box);
  const boss = await agent('boss');
  return {
    ...base,
    db,
    boss,
    worker: (name, ...args) => testWorker(base.repo, base.provider.url, name, ['--join', '#work', ...args]),
    ask: (body, target = '#work') => boss.send(target, body, { question: true }),
    async replies(count, timeout = 60_000) {
      await eventually(() => repliesIn(base.box).length >= count, timeout);
      return repliesIn(base.box);
    },
  };
}
