import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../../../tests/support/test-sandbox.mjs';
import { shellScript } from './launcher-scripts';

const REPORT = 'console.log(JSON.stringify([__filename, process.env.GROV_HOME, ...process.argv.slice(2)]))';

/** A launcher for a package whose programs only say how they were started. */
function launcher() {
  const box = sandbox();
  const places = { node: box.path("old node's/node"), dist: box.path('pack $age/dist'), home: box.path('grov `home`') };
  for (const name of ['cli', 'hook']) chmodSync(box.write(`${places.dist}/${name}.js`, REPORT), 0o755);
  symlinkSync(process.execPath, box.at("old node's").path('node'));
  const path = box.write('grove-launch', shellScript(places));
  chmodSync(path, 0o700);
  const run = (args, env = {}, input = '') =>
    spawnSync(path, args, { env: { HOME: box.dir, PATH: box.path('empty'), ...env }, input, encoding: 'utf8' });
  return { box, ...places, run, started: (...args) => JSON.parse(run(...args).stdout) };
}

test('starts the hook or grov with nothing on the PATH, and carries GROV_HOME', () => {
  const { dist, home, started } = launcher();
  expect(started(['hook', 'codex'])).toEqual([`${dist}/hook.js`, home, 'codex']);
  expect(started(['mcp'])).toEqual([`${dist}/cli.js`, home, 'mcp']);
  expect(started(['mcp'], { GROV_HOME: '/other' })[1]).toBe('/other');
});

test('finds Node and the package again after a version manager replaced both', () => {
  const { box, node, dist, started } = launcher();
  const version = '.nvm/versions/node/v22.1.0';
  const moved = box.at(`${version}/lib/node_modules/grove-agents`).path('dist');
  rmSync(node);
  renameSync(dist, moved);
  symlinkSync(process.execPath, box.at(`${version}/bin`).path('node'));
  expect(started(['hook', 'claude'], { PATH: box.path(`${version}/bin`) })[0]).toBe(`${moved}/hook.js`);
});

/** Answers `-v` with a version, and otherwise is this Node, with a line on stderr that names the version. */
function fakeNode(box, folder, version) {
  const script = `#!/bin/sh\n[ "$1" = -v ] && echo ${version} && exit\necho ${version} >&2\nexec '${process.execPath}' "$@"\n`;
  chmodSync(box.write(`${folder}/node`, script), 0o755);
  return box.path(folder);
}

/** The system's own folders may hold a Node, and come before those of the version managers. */
const withoutSystemFolders = (script) => script.replace(/ \/(opt|usr)\/\S+/g, '');

test.each([
  'later on the path',
  '.nvm/versions/node/v22.1.0/bin',
  '.volta/tools/image/node/22.1.0/bin',
  '.local/share/fnm/node-versions/v22.1.0/installation/bin',
  '.local/share/mise/installs/node/22.1.0/bin',
  '.asdf/installs/nodejs/22.1.0/bin',
])('passes over an old Node for a new one in "%s"', (folder) => {
  const { box, node, run } = launcher();
  box.write('grove-launch', withoutSystemFolders(box.read('grove-launch')));
  rmSync(node);
  fakeNode(box, '.nvm/versions/node/v18.20.0/bin', 'v18.20.0');
  fakeNode(box, folder, 'v22.1.0');
  const PATH = [
    fakeNode(box, 'old', 'v18.19.1'),
    fakeNode(box, 'older', 'v8.17.0'),
    box.path('later on the path'),
  ].join(':');
  const { stdout, stderr } = run(['hook', 'claude'], { PATH });
  expect([JSON.parse(stdout).at(-1), stderr]).toEqual(['claude', 'v22.1.0\n']);
});

test("with only an old Node, and one in the project's folder, a hook is silent and the stand-in server runs", () => {
  const { box, node } = launcher();
  const path = box.write('grove-launch', withoutSystemFolders(box.read('grove-launch')));
  box.write('stand-in.cjs', "console.log('stand-in')");
  rmSync(node);
  fakeNode(box, 'project/bin', 'v22.1.0');
  const env = { HOME: box.dir, PATH: `bin:${fakeNode(box, 'old', 'v18.19.1')}` };
  const run = (...args) => spawnSync(path, args, { cwd: box.path('project'), env, input: '{}', encoding: 'utf8' });
  expect(run('hook', 'claude')).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect(run('mcp')).toMatchObject({ stdout: 'stand-in\n', stderr: 'v18.19.1\n' });
});

test('follows the grov on the PATH to a package that has moved', () => {
  const { box, dist, started } = launcher();
  renameSync(dist, box.path('moved'));
  mkdirSync(box.path('bin'));
  symlinkSync(box.path('moved/cli.js'), box.path('bin/grov'));
  expect(started(['mcp'], { PATH: `${box.path('bin')}:/usr/bin:/bin` })[0]).toBe(box.path('moved/cli.js'));
});

test('once the package is gone, a hook takes its input and exits silently', () => {
  const { dist, run } = launcher();
  rmSync(dist, { recursive: true });
  const { status, stdout, stderr, error } = run(['hook', 'claude'], {}, 'x'.repeat(300_000));
  expect({ status, stdout, stderr, error }).toEqual({ status: 0, stdout: '', stderr: '', error: undefined });
});
