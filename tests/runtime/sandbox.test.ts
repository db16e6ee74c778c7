import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { inOrder } from '../../src/runtime/sandbox/access';
import { commandEnvironment } from '../../src/runtime/sandbox/environment';
import { seatbelt } from '../../src/runtime/sandbox/seatbelt';
import { ripgrep } from '../../src/runtime/tools/ripgrep';
import { openWorkspace, resolveInWorkspace, whyProtected } from '../../src/runtime/tools/workspace';
import { call, toolResults } from '../support/gro.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { rig } from './rig';
import { limits, shellIn } from './shell-rig';

test('a command gets known variables without their passwords, and those that the user adds', () => {
  const key = 'dummy-key-for-openai';
  const env = { GITHUB_TOKEN: 't', npm_config__authToken: 't', SSH_AUTH_SOCK: '/s', OPENAI_API_KEY: key, APP_KEY: key };
  const known = {
    LC_ALL: 'C',
    https_proxy: 'me:pw@proxy:1',
    GOPROXY: 'https://me:p@w@a,https://t@b/@v',
    APP_URL: 'x://a:b@c',
  };
  const { PAGER, GIT_PAGER, GIT_TERMINAL_PROMPT, NO_COLOR, ...passed } = commandEnvironment({ ...env, ...known }, [
    'APP_*',
  ]);
  expect(passed).toEqual({ ...known, https_proxy: 'proxy:1', GOPROXY: 'https://a,https://b/@v' });
});

test('the file tools see no more of the home than a command does', async () => {
  const box = sandbox();
  for (const path of ['.ssh/id_rsa', 'other/.env', '.cargo/credentials.toml', '.cargo/registry/src/lib.rs', 'notes'])
    box.write(path, 'word');
  expect(() => resolveInWorkspace(openWorkspace(box.dir, box.env), '.ssh/id_rsa')).toThrow(/Start it in a project/);
  expect(() => resolveInWorkspace(openWorkspace(box.root, box.env), 'home/other/.env')).toThrow(
    /Start it in a project/,
  );

  expect(() => resolveInWorkspace(openWorkspace(box.dir, box.env, ['.']), '.grov/runs.db')).toThrow(/hidden/);
  box.write('.grov/config.json', { 'sandbox.hide': ['~/other'] });
  const added = openWorkspace(box.dir, box.env, ['.']);
  symlinkSync('.ssh', box.path('keys'));
  for (const path of ['~/.ssh/id_rsa', 'keys/id_rsa', 'other/.env', '.cargo/credentials.toml'])
    expect(() => resolveInWorkspace(added, path)).toThrow(/hidden/);
  expect(() => resolveInWorkspace(added, '.cargo/registry/src/lib.rs', 'write')).toThrow(/read-only/);
  expect(await ripgrep(added, { flags: ['-nH', '--regexp=word'] }, limits.signal)).toBe(
    '.cargo/registry/src/lib.rs:1:word\nnotes:1:word',
  );
});

test('a write needs a person if other programs would run the file, under whatever name', () => {
  const repo = sandbox().repo('shop', { 'conf/a': '', 'scripts/check': '' });
  repo.git('config', 'core.hooksPath', 'tools/hooks');
  symlinkSync('conf', repo.path('.vscode'));
  symlinkSync('servers.json', repo.path('.mcp.json'));
  symlinkSync('../../scripts/check', repo.path('.git/hooks/pre-commit'));
  const workspace = openWorkspace(repo.dir, repo.env);
  const run = [
    '.claude/settings.json',
    'a/b/.Envrc',
    '.lefthook-local.toml',
    'mise.local.toml',
    '.windsurf/hooks.json',
    'conf/tasks.json',
    'servers.json',
    'scripts/check',
    'tools/hooks/pre-push',
  ];
  const plain = ['src/a.js', 'scripts/build', 'package.json', 'docs/mcp.json'];
  expect([...run, ...plain].filter((path) => whyProtected(workspace, path))).toEqual(run);
});

test.runIf(process.platform === 'linux')(
  'a command sees no secret, and leaves nothing that others would run',
  async () => {
    const box = sandbox();
    const repo = box.repo('shop', { '.vscode/tasks.json': 'old' });
    for (const path of ['.netrc', '.config/gh/hosts.yml', 'other/.env', '.grov/chat'])
      box.write(path, 'made-up-secret');
    const { run, bash } = await shellIn(repo);
    expect(await run('grep -rs made-up-secret ~')).toBe('[Exit code 1.]');
    const planted = ['.git/commondir', '.mcp.json', '.claude/settings.json'];
    expect(await run(`mkdir .claude; echo ../alt | tee .vscode/tasks.json ${planted.join(' ')}`)).toMatch(
      /Read-only.*renamed.*unprotect/s,
    );
    expect([planted.filter((path) => existsSync(repo.path(path))), repo.read('.vscode/tasks.json')]).toEqual([
      [],
      'old',
    ]);

    expect(bash.preview({ command: '', unprotect: true }).needsPerson).toMatch(/hooks/);
    await run('git remote add origin x; echo {} > .mcp.json', { unprotect: true });
    expect([await run('cat .mcp.json'), repo.git('remote')]).toEqual(['{}', 'origin']);
  },
);

test.runIf(process.platform === 'linux')(
  'the model is told what the sandbox did to a command that succeeded',
  async () => {
    const repo = sandbox().repo('shop', { '.vscode/tasks.json': 'old' });
    repo.git('switch', '-qc', 'topic');
    repo.write('.vscode/tasks.json', 'new');
    repo.commit('Change the tasks');
    const { run, workspace } = await shellIn(repo);
    expect(await run('git switch -q main; true')).toMatch(/unprotect.*Do not commit/s);
    expect(await run('nohup sleep 60 > /dev/null 2>&1 &')).toMatch(/Set background/);
    expect(await run('true &\nwait && echo note > /tmp/note 2>&1')).toBe('');
    expect(await run('cat > start.sh <<EOF\nserve &\nEOF')).toBe('');
    expect(await run('echo getaddrinfo EAI_AGAIN | tail')).toMatch(/The network is off/);
    const real = `${await run('echo $TMPDIR')}/note`;
    expect(() => resolveInWorkspace(workspace, '/tmp/note')).toThrow(`use ${real}`);
    expect(readFileSync(resolveInWorkspace(workspace, real), 'utf8')).toBe('note\n');
  },
);

test('long output is kept in a file, and the command goes on to its end', async () => {
  const { run, workspace } = await shellIn(sandbox().at('shop'), { sandbox: false });
  const text = await run('echo first; head -c 9000000 /dev/zero; echo last');
  const [, path] = /^first\n.*last\n\[.* All 9,000,011 bytes are in (.+) until/s.exec(text);
  expect(readFileSync(resolveInWorkspace(workspace, path))).toHaveLength(9_000_011);
});

test('an interrupt keeps the output so far, and runs no later call', async () => {
  const { agent, script, repo, last } = await rig();
  const tools = ['echo so far; touch started; sleep 60', 'touch later'].flatMap(
    (command) => call('bash', { command }).tools,
  );
  script({ tools });
  const gro = await agent({ bash: true, sandbox: false, approve: () => 'yes' });
  const stop = new AbortController();
  const turn = gro.prompt('Go', { signal: stop.signal });
  await eventually(() => existsSync(repo.path('started')));
  stop.abort();
  expect((await turn).stop).toBe('interrupted');
  await gro.prompt('And?');
  expect(toolResults(last())).toEqual(['so far\n[Stopped by the user.]', expect.stringMatching(/^Interrupted/)]);
  expect(existsSync(repo.path('later'))).toBe(false);
});

test("Seatbelt's profile puts each exception after its rule, and opens Apple's temporary folder", () => {
  const rules = inOrder([
    { path: '/Users/a/my "shop"/.git/hooks', access: 'read' },
    { path: '/Users/a/my "shop"', access: 'write' },
    { path: '/Users', access: 'hidden' },
    { path: '/private/var/folders/x/T', access: 'hidden' },
  ]);
  const profile = seatbelt(rules, ['/private/var/folders/x/T'], false).at(-1);
  const expected = [
    '(deny file-read* (subpath "/Users"))',
    '(allow file-write* (subpath "/Users/a/my \\"shop\\""))',
    '(allow file-write* (subpath "/private/var/folders/x/T"))',
    '(deny file-write* (subpath "/Users/a/my \\"shop\\"/.git/hooks"))',
    '(allow file-read-metadata (literal "/Users/a"))',
    '(deny network*)',
    '(allow network-outbound (remote ip "localhost:*"))',
  ];
  expect(profile.split('\n').filter((line) => expected.includes(line))).toEqual(expected);
});
