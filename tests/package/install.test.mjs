// Installs the package in each way that the manual gives, outside the checkout, and runs the main job through it.
// It needs the registry, so it has a command of its own. The git installs take the last commit.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { startProvider } from '../fakes/provider.mjs';
import { registrySettings } from '../support/clients.mjs';
import { CART, hookedSession, raiseTax, verifiedPart } from '../support/hooked-session.mjs';
import { createSandbox, finished, packageRoot } from '../support/sandbox.mjs';

const shared = createSandbox();
after(shared.remove);

function npm(box, cwd, ...args) {
  const env = { ...box.env, ...registrySettings(), npm_config_cache: shared.path('cache') };
  return execFileSync('npm', [...args, '--no-audit', '--no-fund'], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
}

const tarball = shared.path(
  npm(shared, packageRoot, 'pack', '--pack-destination', shared.dir).trim().split('\n').at(-1),
);
const gitUrl = `git+${pathToFileURL(packageRoot)}#${execFileSync('git', ['rev-parse', 'HEAD'], { cwd: packageRoot, encoding: 'utf8' }).trim()}`;

async function mainJob(box, bin) {
  const repo = box.repo('shop', { 'src/cart.js': CART });
  const options = { cwd: repo.dir, env: { ...box.env, PATH: bin + delimiter + box.env.PATH }, encoding: 'utf8' };
  const run = (name, ...args) => execFileSync(name, args, options);
  run('grov', 'init', 'claude', '--no-import');
  assert.match(box.read('.claude/skills/grove/SKILL.md'), /^---\nname: grove\n/);

  // The hooks run as the host would run them: by the command in its settings.
  const { hooks } = JSON.parse(box.read('.claude/settings.json'));
  const commandFor = (input) => hooks[JSON.parse(input).hook_event_name][0].hooks[0].command;
  const wired = {
    ...repo,
    run: (_name, _args, { input }) => spawnSync(commandFor(input), { ...options, env: box.env, shell: true, input }),
  };
  raiseTax(wired);
  assert.match(
    verifiedPart(hookedSession(wired).prompt('What is the tax rate in the cart?').context),
    /Raise the tax to 0.2/,
  );

  run('grpvn', '--as', 'reader', 'follow', '#dev');
  run('gv', '--as', 'writer', 's', '#dev', 'The build is green');
  assert.match(run('grpvn', '--as', 'reader', 'r'), /writer: The build is green/);

  const replies = [{ tools: [{ name: 'grep', input: { pattern: 'const tax' } }] }, { text: 'It is in the cart.' }];
  const provider = await startProvider(() => replies.shift());
  const env = { ...options.env, ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: provider.url };
  const { stdout } = await finished(spawn('gro', ['-p', 'Find the constant'], { ...options, env })).finally(
    provider.close,
  );
  assert.equal(stdout.trim(), 'It is in the cart.');
  assert.match(JSON.stringify(provider.requests.at(-1).body.messages.at(-1)), /export const tax = 0.2/);
}

for (const [how, args] of Object.entries({
  'a global install of the tarball': ['--global', tarball],
  'the same with no scripts': ['--global', '--ignore-scripts', tarball],
  'a global install from git': ['--global', '--install-links', gitUrl],
  'a local install from git': [gitUrl],
})) {
  test(`the main job runs after ${how}`, async (t) => {
    const box = createSandbox();
    t.after(box.remove);
    const app = box.at('app');
    app.write('package.json', { name: 'app', private: true });
    npm(box, app.dir, 'install', ...args);
    await mainJob(
      box,
      args.includes('--global') ? join(box.env.npm_config_prefix, 'bin') : app.path('node_modules/.bin'),
    );
  });
}

test('the package holds the dashboard, the licences, and a library whose types check', (t) => {
  const box = createSandbox();
  t.after(box.remove);
  const app = box.at('app');
  app.write('package.json', { name: 'app', private: true, type: 'module' });
  npm(box, app.dir, 'install', tarball);
  const files = readdirSync(app.path('node_modules/grove-agents'), { recursive: true });
  for (const file of ['LICENSE', 'dist/web.js', 'dist/web.css', 'dist/web.svg', 'docs/memory.md'])
    assert.ok(files.includes(file), file);
  assert.ok(!files.some((file) => /^dist\/[^/]+\/cache/.test(file)));
  assert.equal(files.filter((file) => /^dist\/chunks-\w+$/.test(file)).length, 1);
  assert.match(app.read('node_modules/grove-agents/dist/LICENSES.txt'), /^zod [\d.]+ \(MIT\)\n\nMIT License/m);

  app.write(
    'use.ts',
    `import { createAgent, type Memory } from 'grove-agents';\n// @ts-expect-error\nexport const status: Memory['status'] = 'unknown';\nconsole.log(typeof createAgent);\n`,
  );
  const flags = [
    '--strict',
    '--module',
    'nodenext',
    '--types',
    'node',
    '--typeRoots',
    join(packageRoot, 'node_modules/@types'),
  ];
  const node = (...args) => spawnSync(process.execPath, args, { cwd: app.dir, env: box.env, encoding: 'utf8' }).stdout;
  assert.equal(node(join(packageRoot, 'node_modules/ts7/bin/tsc'), ...flags, 'use.ts'), '');
  assert.equal(node('use.js'), 'function\n');
});
