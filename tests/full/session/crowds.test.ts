import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openStore } from '../../../src/session/store';
import { CART, hookedSession, storedMemories } from '../../support/hooked-session.mjs';
import { eventually, finished } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const shop = () => sandbox().repo('shop', { 'src/cart.js': CART });
test('twenty sessions that start at once on an empty home all have their turn captured', async () => {
  const repo = shop();
  const sessions = Array.from({ length: 20 }, () => hookedSession(repo, { hooks: false }));
  const fire = async (name, fields) => {
    const runs = sessions.map((session, n) =>
      repo.runAsync('hook', ['claude'], { input: JSON.stringify(session.payload(name, fields(session, n))) }),
    );
    expect((await Promise.all(runs)).filter(({ status, stderr }) => status !== 0 || stderr)).toEqual([]);
  };
  await fire('SessionStart', () => ({ source: 'startup' }));
  await fire('UserPromptSubmit', (session, n) => {
    session.prompt(`Write the exporter for region${n}`);
    return { prompt: `Write the exporter for region${n}` };
  });
  await fire('Stop', (session, n) => {
    session.write(`src/region${n}.js`, `export const exporterFor${n} = true;\n`);
    session.say('Written.');
    return { last_assistant_message: 'Written.' };
  });
  await eventually(() => storedMemories(repo).length === 20);
  expect(openStore(repo.env).value('PRAGMA integrity_check')).toBe('ok');
});

test('an import that is killed at any point ends whole when run again', async () => {
  const repo = shop();
  const records = Array.from({ length: 2000 }, (_, n) =>
    JSON.stringify({ id: `m${n}`, task: `Tune widget${n} for speed` }),
  );
  repo.write('in.jsonl', records.join('\n'));
  const db = openStore(repo.env);
  const count = () => db.value('SELECT count(*) FROM memories');
  for (const delay of [0, 7, 19]) {
    const [before, child] = [count(), repo.start('grov', ['import', 'in.jsonl'])];
    const done = finished(child);
    await eventually(() => count() > before || child.exitCode !== null);
    await sleep(delay);
    child.kill('SIGKILL');
    await done;
  }
  repo.grov('import', 'in.jsonl');
  expect([count(), db.value('PRAGMA integrity_check')]).toEqual([2000, 'ok']);
  expect(repo.grov('recall', 'tune widget1999')).toContain('widget1999');
});
