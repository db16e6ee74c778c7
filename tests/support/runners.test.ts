// The quick suite's own set-up: a reused process must answer as a new one does, and no test may see the real home.
import { homedir, userInfo } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { reusedProcesses } from './runners.mjs';
import { createSandbox, realProcesses } from './sandbox.mjs';

function runEach(processes) {
  const box = createSandbox({ processes });
  onTestFinished(box.remove);
  const repo = box.repo();
  const asAnn = { env: { GRPVN_AS: 'ann' } };
  const results = [
    repo.run('grov', ['statsu']),
    repo.run('grov', ['config', 'wake'], { env: { GROV_HOME: box.path('elsewhere') } }),
    repo.run('grov', ['config', 'wake', 'off']),
    repo.run('grov', ['config', 'wake']),
    box.run('grov', ['remember', 'Outside any project']),
    repo.run('grpvn', ['check'], asAnn),
    repo.run('grpvn', ['s', '#dev', '-'], { ...asAnn, input: '' }),
    repo.run('hook', ['claude'], { input: '{"torn' }),
  ];
  const withoutRoot = (text) => text.replaceAll(box.root, '');
  return results.map(({ status, stdout, stderr }) => ({
    status,
    stdout: withoutRoot(stdout),
    stderr: withoutRoot(stderr),
  }));
}

test('commands give the same status and output in a reused process as in new ones', () => {
  const expected = runEach(realProcesses);
  expect(runEach(reusedProcesses)).toEqual(expected);
  expect(new Set(expected.map(({ status }) => status))).toEqual(new Set([0, 1, 2]));
  expect(expected[1].stdout).not.toBe(expected[3].stdout);
});

test("the tests' own process has a scratch home, and none of the developer's variables", () => {
  expect(homedir()).toMatch(/grove-tests-/);
  expect(homedir()).not.toBe(userInfo().homedir);
  expect(Object.keys(process.env).filter((name) => /^(npm_|XDG_|GROV_|GRPVN_|CLAUDE|CODEX)|_KEY$/.test(name))).toEqual(
    [],
  );
});
