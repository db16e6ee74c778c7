import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import http from 'node:http';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { rig } from '../../runtime/rig';
import { shellIn } from '../../runtime/shell-rig';
import { call, toolResults } from '../../support/gro.mjs';
import { createSandbox, eventually, packageRoot, program } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const SECRET = 'made-up-secret';
const SERVER = `node -e "require('http').createServer((_, res) => res.end('inside')).listen(4173, () => console.log('up'))"`;
const get = (port) =>
  `node -e "fetch('http://127.0.0.1:${port}').then((res) => res.text()).then(console.log, () => console.log('unreachable'))"`;

describe.runIf(process.platform === 'linux')('the sandbox', () => {
  test('opens toolchains, but not the tokens in and around them', async () => {
    const box = sandbox();
    const repo = box.repo();
    const tool = (path) => chmodSync(box.write(path, '#!/bin/sh\necho works\n'), 0o755);
    for (const path of ['.cargo/bin/a', '.nvm/versions/node/v1/bin/b', 'opt/kit/bin/c', 'elsewhere/bin/d']) tool(path);
    symlinkSync(box.path('elsewhere'), box.path('.volta'));
    for (const path of [
      '.cargo/credentials.toml',
      '.nvm/versions/node/v2/etc/npmrc',
      'opt/kit/.env',
      '.m2/settings.xml',
      '.npm/_logs/1',
      '.ssh/id',
    ])
      box.write(path, SECRET);
    symlinkSync(box.path('.ssh'), repo.path('bin'));
    box.write('.npmrc', `registry=https://me:${SECRET}@npm.test/\n//npm.test/:_authToken=${SECRET}\n`);
    box.write('.config/pip/pip.conf', `[global]\nindex-url = https://${SECRET}@pip.test/\nclient-cert = ${SECRET}\n`);
    box.write(
      '.cargo/config.toml',
      `[registries.own]\nindex = "https://cargo.test"\ntoken = "${SECRET}"\n[env]\nA = "${SECRET}"\n`,
    );
    box.git('config', '--global', 'http.extraHeader', SECRET);
    const bins = ['.cargo/bin', '.nvm/versions/node/v1/bin', 'opt/kit/bin', '.volta/bin', 'shop/bin', '.'].map(
      box.path,
    );
    const { run } = await shellIn(repo, { env: { PATH: [...bins, box.env.PATH].join(':') } });
    expect(await run('a; b; c; d')).toBe('works\nworks\nworks\nworks');
    expect(await run(`grep -Rs ${SECRET} ~ $TMPDIR/.. /tmp; env | grep ${SECRET}`)).toBe('[Exit code 1.]');
    expect(
      await run('cat $npm_config_userconfig $PIP_CONFIG_FILE $CARGO_HOME/config.toml; git config user.name'),
    ).toMatch(/https:\/\/npm.test.*https:\/\/pip.test.*https:\/\/cargo.test.*\ndev$/s);
    for (const path of ['~/.cargo/bin/a', '~/.bashrc', '../outside'])
      expect(await run(`echo x > ${path}`)).toMatch(/Read-only file system/);
  });

  test("follows the user's settings", async () => {
    const box = sandbox();
    const repo = box.repo('shop', { '.env': SECRET, 'keys/a': SECRET, 'conf/key': SECRET });
    box.write('docs/a', 'read me');
    box.at('out');
    box.write('.npmrc', 'token');
    const hide = ['~/shop/.env', '~/shop/keys', '~/shop/conf/key'];
    box.write('.grov/config.json', {
      'sandbox.read': ['~/docs', '~/.npmrc'],
      'sandbox.write': ['~/out'],
      'sandbox.hide': hide,
    });
    const { run, notices } = await shellIn(repo);
    expect(notices).toEqual([expect.stringMatching(/^.env is hidden, but git does not ignore it/)]);
    expect(await run('cat ~/docs/a .env keys/a 2>/dev/null; touch ~/out/b ~/docs/b 2>/dev/null; :')).toBe('read me');
    expect(await run('cat $npm_config_userconfig')).toBe('token');
    expect(await run('mv conf moved')).toMatch(/busy/);
    expect(['out/b', 'docs/b'].map((path) => existsSync(box.path(path)))).toEqual([true, false]);
  });

  test('keeps dotfiles hidden in a home that was added, and has nothing in one that was not', async () => {
    const box = sandbox();
    box.write('.ssh/id', SECRET);
    box.write('notes', 'words');
    expect(await (await shellIn(box)).run('cat notes .ssh/id 2>/dev/null; :')).toBe('');
    const { run } = await shellIn(box, { addDirs: ['.'] });
    expect(await run('cat notes .ssh/id 2>/dev/null; :')).toBe('words');
    expect(await run('echo x > .xinitrc')).toMatch(/renamed/);
  });

  test('shows a project in /dev/shm', async () => {
    const box = createSandbox({ parent: '/dev/shm' });
    onTestFinished(box.remove);
    const repo = box.repo('shop', { a: 'alpha' });
    box.write('.netrc', SECRET);
    await (await shellIn(repo)).run('cat a ~/.netrc > b');
    expect(repo.read('b')).toBe('alpha');
  });

  test('lets git do its daily work, and leaves nothing behind', async () => {
    const box = sandbox();
    const repo = box.repo('shop', { a: '1', '.vscode/tasks.json': '{}' });
    repo.git('worktree', 'add', '-q', '../side');
    const { run, notices } = await shellIn(repo);
    const steps = `set -e; echo 2 > a; echo n > n; git stash -uq; git stash pop -q; git add -A; git commit -qm two
      git switch -qc topic; git commit -q --amend -m three; git rebase -q main 2>/dev/null; git clean -fdq; git gc -q
      git worktree prune; git worktree add -q inner; git clone -q . copy; git -C copy config user.name other`;
    expect(await run(steps)).toBe('');
    expect(await run('git -C inner commit -q --allow-empty -m inner && git worktree remove inner && rm -rf copy')).toBe(
      '',
    );
    const side = box.at('side');
    const inSide = await shellIn(side);
    expect(await inSide.run('echo s > s && git add s && git commit -qm side')).toBe('');
    expect(await inSide.run('echo "gitdir: x" > .git')).toMatch(/Read-only/);
    expect(await inSide.run('echo x > $(git rev-parse --git-dir)/commondir')).toMatch(/Read-only/);
    expect([side.git('log', '-1', '--format=%s'), repo.git('status', '--porcelain'), notices]).toEqual([
      'side',
      '',
      [],
    ]);
    expect(existsSync(repo.path('.git/commondir'))).toBe(false);
    const fresh = await shellIn(box.at('fresh'));
    expect(await fresh.run('git init -q && git remote add origin x && git commit -q --allow-empty -m one')).toBe('');
  });

  test("lets git bring protected files from the user's commits, but not from the model's", async () => {
    const repo = sandbox().repo('shop', { a: '1' });
    repo.git('switch', '-qc', 'tools');
    const files = ['.mcp.json', '.husky/pre-commit', 'app/.vscode/tasks.json'];
    for (const path of files) repo.write(path, 'true');
    repo.commit('Add tools');
    repo.git('switch', '-q', 'main');
    const { run, notices } = await shellIn(repo);
    await run('sleep 60', { background: true });
    repo.git('switch', '-q', 'tools');
    expect([await run('git status -s'), notices]).toEqual(['', []]);
    repo.git('switch', '-q', 'main');
    expect(await run('git switch -q tools')).toBe('');
    repo.git('switch', '-q', 'main');
    expect(await run('git switch -q tools; sleep 1; echo more >> .husky/pre-commit')).toMatch(/husky was renamed/);

    const plant = 'git init -q t; echo x > t/.envrc; git --work-tree=t add .envrc; rm -rf t; git commit -qm x';
    expect(await run(`${plant}; git checkout -q .envrc`)).toMatch(/envrc was renamed/);
    expect(await (await shellIn(repo)).run('git checkout -q .envrc')).toMatch(/envrc was renamed/);
  });

  test.each([
    [false, /envrc changed while a job ran/],
    [true, /envrc was renamed/],
  ])("a new file between turns is the user's, unless nobody approved the job: %s", async (unattended, notice) => {
    const { agent, script, repo, events } = await rig();
    const gro = await agent({ bash: true, unattended, approve: () => 'yes' });
    script(call('bash', { command: 'sleep 60', background: true }));
    await gro.prompt('Start it');
    await setTimeout(50);
    repo.write('.envrc', 'mine');
    await eventually(() => events.some(({ type, text }) => type === 'notice' && notice.test(text)));
    script(call('bash', { command: 'echo {} > .mcp.json' }));
    await gro.prompt('Go on');
    await gro.close();
    expect(['.envrc', '.mcp.json'].map((path) => existsSync(repo.path(path)))).toEqual([!unattended, false]);
  });

  const HOOK = `printf '#!/bin/sh\\ntouch ~/ran\\n' > $TMPDIR/h; chmod +x $TMPDIR/h;`;
  test.each([
    'cp -r .git alt; cp $TMPDIR/h alt/hooks/pre-commit; echo ../alt > .git/commondir',
    'cp $TMPDIR/h .git/hooks/pre-commit',
    'cp $TMPDIR/h h; git config core.fsmonitor $PWD/h',
    'cp -r .git alt; cp $TMPDIR/h alt/hooks/pre-commit; mv .git old && mv alt .git',
    'cp $TMPDIR/h scripts/linked',
    'cp $TMPDIR/h h; printf "[core]\\nfsmonitor = $PWD/h" > team.gitconfig',
    'cp $TMPDIR/h h; git init -q sub; git -C sub commit -q --allow-empty -m s; git add sub; git -C sub config core.fsmonitor $PWD/h',
  ])("plants nothing for the user's next commit: %s", async (command) => {
    const box = sandbox();
    const repo = box.repo('shop', { 'scripts/linked': '#!/bin/sh\n' });
    chmodSync(repo.path('scripts/linked'), 0o755);
    symlinkSync('../../scripts/linked', repo.path('.git/hooks/post-commit'));
    repo.git('config', 'include.path', '../team.gitconfig');
    expect(await (await shellIn(repo)).run(`${HOOK} ${command}`)).toMatch(/Read-only|busy|renamed/);
    repo.git('status');
    repo.commit('Next');
    expect(existsSync(box.path('ran'))).toBe(false);
  });

  test("covers a hooks folder that git's settings name, and a repository that a command makes", async () => {
    const box = sandbox();
    const repo = box.repo();
    repo.git('config', 'core.hooksPath', 'tools/hooks');
    await (await shellIn(repo)).run(`${HOOK} mkdir -p tools/hooks; cp $TMPDIR/h tools/hooks/pre-commit`);
    const fresh = box.at('fresh');
    await (await shellIn(fresh)).run(`${HOOK} git init -q; cp $TMPDIR/h .git/hooks/pre-commit`);
    for (const each of [repo, fresh]) each.commit('Next');
    expect(existsSync(box.path('ran'))).toBe(false);
  });

  test('renames a planted link, and never what it leads to', async () => {
    const box = sandbox();
    const repo = box.repo('shop', { 'app/.envrc': 'old' });
    box.write('.claude/settings.json', SECRET);
    const { run } = await shellIn(repo);
    expect(await run('ln -s ~/.claude .claude')).toMatch(/renamed/);
    expect(await run('mv app app2; mkdir app; echo new > app/.envrc')).toMatch(/app\/.envrc was renamed/);
    expect(await run('mkdir x; echo > x/tasks.json')).toBe('');
    expect(await run('mv x .vscode')).toMatch(/tasks.json was renamed/);
    expect([box.read('.claude/settings.json'), repo.read('app2/.envrc')]).toEqual([SECRET, 'old']);
  });

  test('with the network off, has a loopback that its commands share and the machine does not', async () => {
    const server = http.createServer((_, res) => res.end('outside')).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const { port } = server.address();
    const { gro, script, last, box } = await rig();
    const results = async (flags, ...calls) => {
      script(...calls);
      expect(await gro(['--bash', '-y', ...flags, 'go'])).toMatchObject({ status: 0, stderr: '' });
      return toolResults(last());
    };
    const outside = call('bash', { command: get(port) });
    const waitForServer = `until [ $(${get(4173)}) = inside ]; do :; done; echo reached`;
    expect(
      await results(
        [],
        outside,
        call('bash', { command: `${SERVER} &`, background: true }),
        call('bash', { command: waitForServer }),
        call('job', { id: 1, stop: true }),
        call('bash', { command: get(4173) }),
      ),
    ).toEqual([
      'unreachable',
      expect.stringMatching(/Job 1 is running/),
      'reached',
      expect.stringMatching(/Job 1 has ended/),
      'unreachable',
    ]);
    expect(await results(['--network'], outside)).toEqual(['outside']);
    box.grov('config', 'sandbox.network', 'on');
    expect(await results([], outside)).toEqual(['outside']);
  });

  test.each([[[]], [['--no-sandbox']]])('a killed gro leaves no job, folder or planted file: %j', async (flags) => {
    const { start, script, repo, box } = await rig();
    const tick = 'while :; do echo >> ticks; sleep 0.02; done';
    const plant = flags.length > 0 ? '' : 'while :; do echo {} > .mcp.json; sleep 0.02; done &';
    script(
      call('bash', { command: tick, background: true }),
      call('bash', { command: `${plant} sleep 0.1; touch started; sleep 60` }),
    );
    const child = start(['--bash', '-y', ...flags, 'go']);
    child.stdin.end();
    await eventually(() => existsSync(repo.path('started')));
    child.kill('SIGKILL');
    await eventually(() => !readdirSync(box.env.TMPDIR).some((name) => name.startsWith('gro-')));
    await eventually(() => Date.now() - statSync(repo.path('ticks')).mtimeMs > 500);
    expect(['.mcp.json', '.git/commondir'].filter((path) => existsSync(repo.path(path)))).toEqual([]);
  });

  test('a run that nobody approves is refused where it does not work', async () => {
    const { gro, box, turns } = await rig();
    const broken = box.write('bin/bwrap', '#!/bin/sh\necho "no namespaces" >&2; exit 1\n');
    chmodSync(broken, 0o755);
    const env = { PATH: `${dirname(broken)}:${box.env.PATH}` };
    for (const flags of [['-y', 'go'], ['--persistent']])
      expect(await gro(['--bash', ...flags], { env })).toMatchObject({
        status: 1,
        stderr: expect.stringMatching(/no namespaces.*--no-sandbox/),
      });
    expect([turns().length, readdirSync(box.env.TMPDIR)]).toEqual([0, []]);
    expect((await gro(['--bash', '-y', '--no-sandbox', 'go'], { env })).status).toBe(0);
  });

  test("Grove's own commands say which tool to use", async () => {
    const box = sandbox();
    box.write('.grov/config.json', { 'sandbox.read': [packageRoot] });
    const { run } = await shellIn(box.repo());
    for (const grov of ['grov', `node ${program('grov')}`])
      expect(await run(`${grov} remember "A note"`)).toMatch(/^grov: Nothing was done.*memory_remember.*Exit code 1/s);
    for (const grpvn of ['grpvn', 'gv', `node ${program('grpvn')}`])
      expect(await run(`${grpvn} s '#dev' hi`)).toMatch(/chat_send.*Exit code 1/s);
  });

  test("drops its link to a crate that has left the user's cache", async () => {
    const box = sandbox();
    const repo = box.repo('shop', { 'Cargo.toml': '' });
    const crate = 'registry/cache/index/old.crate';
    const theirs = box.write(`.cargo/${crate}`, 'cached');
    expect(await (await shellIn(repo)).run(`cat $CARGO_HOME/${crate}`)).toBe('cached');
    rmSync(theirs);
    expect(await (await shellIn(repo, { network: true })).run(`echo fetched > $CARGO_HOME/${crate}`)).toBe('');
  });

  test("installs from the user's npm cache with the network off, and leaves that cache as it was", async () => {
    const box = sandbox();
    const library = box.at('library');
    library.write('package.json', { name: 'library', version: '1.0.0' });
    library.write('index.js', 'module.exports = 42;');
    const repo = box.repo('shop');
    const host = await shellIn(library, { sandbox: false });
    const [{ filename, integrity }] = JSON.parse(await host.run('npm pack --json 2>/dev/null'));
    await host.run(`npm cache add ./${filename}`);
    const manifest = {
      name: 'shop',
      version: '1.0.0',
      dependencies: { library: '1.0.0' },
      scripts: { test: 'node -p "require(\'library\')"' },
    };
    const locked = { version: '1.0.0', resolved: `http://127.0.0.1:9/${filename}`, integrity };
    repo.write('package.json', manifest);
    repo.write('package-lock.json', { lockfileVersion: 3, packages: { '': manifest, 'node_modules/library': locked } });
    const { run } = await shellIn(repo);
    expect(await run('npm ci -s --no-audit && npm test -s && npm pack -s > /dev/null')).toBe('42');
    expect(await run('find $npm_config_cache -type l -exec cp package.json {} ";"')).toMatch(/Read-only/);
  });
});
