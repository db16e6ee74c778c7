import { closeSync, openSync } from 'node:fs';
import { resolve } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { startInBackground } from './background';

// So that a script of the test can stand in for one of Grove's programs.
vi.mock('./paths', () => ({ programPath: (name) => name }));

const REPORT = `console.log(JSON.stringify({
  input: require('node:fs').readFileSync(0, 'utf8'), args: process.argv.slice(2), cwd: process.cwd(), home: process.env.GROV_HOME,
}))`;

/** What the program saw. */
async function run(box, { args = [], env = {}, input = undefined }) {
  const logFile = openSync(box.path('log'), 'w');
  await new Promise((onExit, onError) => {
    const options = { input, logFile, onExit, onError };
    startInBackground(box.write('report.js', REPORT), args, { ...box.env, ...env }, box.dir, options);
  });
  closeSync(logFile);
  return JSON.parse(box.read('log'));
}

test('the program gets its arguments and folder, the same store from there, and no input unless given', async () => {
  const box = sandbox();
  const seen = await run(box, { args: ['a b', '$HOME'], env: { GROV_HOME: 'data' } });
  expect(seen).toEqual({ input: '', args: ['a b', '$HOME'], cwd: box.dir, home: resolve('data') });
});

test('any input arrives whole, also one that is larger than a pipe holds', async () => {
  const box = sandbox();
  const property = fc.asyncProperty(fc.string({ unit: 'binary' }), fc.nat(30_000), async (text, times) => {
    const input = text.repeat(times);
    expect((await run(box, { input })).input === input).toBe(true);
  });
  await fc.assert(property, { numRuns: 5, examples: [['é😀\n\0', 100_000]] });
});

test.each([
  ['in a folder that is gone', { folder: 'gone' }, 'ENOENT'],
  ['with an argument that cannot be passed', { args: ['\0'] }, 'ERR_INVALID_ARG_VALUE'],
  ['that ends without reading its input', { input: 'x'.repeat(4_000_000) }, expect.stringMatching(/EPIPE|EOF|RESET/)],
])('a program %s is reported, and nothing is thrown', async (_, { folder = '.', args = [], input }, code) => {
  const box = sandbox();
  const onError = vi.fn();
  await startInBackground(box.write('empty.js', ''), args, box.env, box.path(folder), { input, onError });
  await vi.waitFor(() => expect(onError).toHaveBeenCalledWith(expect.objectContaining({ code })), 30_000);
});
