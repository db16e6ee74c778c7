// The limits that take megabytes or hundreds of calls to reach.
import { truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { estimateTokens } from '../../../src/base/text';
import { rig } from '../../runtime/rig';
import { done, pool } from '../../runtime/worker/rig';
import { call, toolResults } from '../../support/gro.mjs';
import { CAPPED, stated } from '../../support/limits.mjs';

const _limits = { signal: new AbortController().signal, tokens: Infinity };

test('standard input', async () => {
  const [most] = stated('Standard input for `gro`');
  const { gro, turns } = await rig();
  const run = (size) => gro(['--context-tokens', '8000'], { ...CAPPED, input: Buffer.alloc(size, '. ') });
  expect(await run(most + 1)).toMatchObject({ status: 1, stderr: expect.stringMatching(/input is larger than/) });
  expect(turns()).toEqual([]);
  expect(await run(most)).toMatchObject({ status: 0, stdout: 'Done.\n' });
});

test('files, searches and results', async () => {
  const [bytes] = stated("A file for `gro`'s tools");
  const [lines] = stated('A search by `gro`');
  const [tokens] = stated("A tool's result in `gro`");
  const { gro, script, repo, last } = await rig();
  repo.write('full', Buffer.alloc(bytes, `${'x'.repeat(999)}\n`));
  truncateSync(repo.write('over', ''), bytes + 1);
  repo.write('all', '.\n'.repeat(lines));
  repo.write('more', '.\n'.repeat(lines + 1));
  script(
    ...['full', 'over'].map((path) => call('read', { path, limit: 1 })),
    ...['all', 'more'].map((path) => call('grep', { path, pattern: '.' })),
  );
  await gro(['go'], CAPPED);
  const [full, over, all, more] = toolResults(last());
  expect([full, over]).toEqual([expect.stringMatching(/^1\tx{999}\n/), expect.stringMatching(/larger than/)]);
  expect(all).toMatch(new RegExp(`^all:1:.*on page p1.*all:${lines}:\\.$`, 's'));
  expect(more).toMatch(new RegExp(`more:${lines}:\\.\n\\[The search was stopped`));
  expect(estimateTokens(all)).toSatisfy((size) => size <= tokens && size > tokens * 0.8);
});

test("a worker's lease and its task", async () => {
  const [seconds] = stated("A worker's `--lease`");
  const [calls] = stated("A worker's task");
  const { gro, worker, ask, replies, turns } = await pool((request) =>
    turns().length === calls ? done(request) : call('glob', { pattern: `${turns().length}` }),
  );
  expect((await gro(['--persistent', '--lease', `${seconds + 1}`])).stderr).toMatch(/--lease must be/);
  worker('w1', '--lease', `${seconds}`);
  for (const task of ['just enough', 'endless']) await ask(task);
  expect((await replies(2)).map(({ body }) => body)).toEqual(['Did just enough', expect.stringMatching(/^\[dropped/)]);
  expect(turns()).toHaveLength(2 * calls);
});
