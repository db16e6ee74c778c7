import { closeSync, openSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { expect, test, vi } from 'vitest';
import { WITH_BACKGROUND } from '../../tests/support/background-spawn.mjs';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { startInBackground } from './background';
import { programPath } from './paths';

const REPORT = `console.log(JSON.stringify({
  input: require('node:fs').readFileSync(0, 'utf8'), args: process.argv.slice(2), cwd: process.cwd(), home: process.env.GROV_HOME,
}))`;

/** A script of the test, under a name by which it stands in for one of Grove's programs. */
const programName = (box, code) =>
  relative(dirname(programPath('worker')), box.write('script.js', code)).slice(0, -'.js'.length);

/** What the program saw. */
async function run(box, { args = [], env = {} }) {
  const logFile = openSync(box.path('log'), 'w');
  await new Promise((onExit, onError) => {
    const options = { logFile, onExit, onError };
    startInBackground(programName(box, REPORT), args, { ...box.env, ...WITH_BACKGROUND, ...env }, box.dir, options);
  });
  closeSync(logFile);
  return JSON.parse(box.read('log'));
}

test('the program gets its arguments and folder, the same store from there, and no input', async () => {
  const box = sandbox();
  const seen = await run(box, { args: ['a b', '$HOME'], env: { GROV_HOME: 'data' } });
  expect(seen).toEqual({ input: '', args: ['a b', '$HOME'], cwd: box.dir, home: resolve('data') });
});

test.each([
  ['in a folder that is gone', { folder: 'gone' }, 'ENOENT'],
  ['with an argument that cannot be passed', { args: ['\0'] }, 'ERR_INVALID_ARG_VALUE'],
])('a program %s is reported, and nothing is thrown', async (_, { folder = '.', args = [] }, code) => {
  const box = sandbox();
  const onError = vi.fn();
  await startInBackground(programName(box, ''), args, { ...box.env, ...WITH_BACKGROUND }, box.path(folder), {
    onError,
  });
  await vi.waitFor(() => expect(onError).toHaveBeenCalledWith(expect.objectContaining({ code })), 30_000);
});
