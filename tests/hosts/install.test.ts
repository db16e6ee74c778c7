import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { everything, home, tree } from '../support/home-tree.mjs';
import { hookedSession } from '../support/hooked-session.mjs';
import { useRealProcesses } from '../support/runners.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

describe('grov init and grov disable', () => {
  test('wire the hosts that are installed, once, and give back the same bytes', () => {
    const box = home();
    box.write('.claude/settings.json', '\ufeff{\r\n\t// mine\r\n\t"permissions": { "allow": ["Read",], },\r\n}');
    box.write('.claude.json', '{"numStartups":3}');
    chmodSync(box.write('.codex/config.toml', '\ufeff# mine\r\nmodel = "x"'), 0o664);
    const before = everything(box);

    expect(box.grov('init', '--dry-run')).toContain('~/.codex/config.toml: would add the MCP server');
    expect(everything(box)).toEqual(before);
    const { stdout: said, stderr } = box.run('grov', ['init']);
    expect(stderr).toMatch(/^Claude Code ignores all of .*settings.json, since it has a comment/);
    expect(said).toContain("~/.claude/settings.json: added permission for Grove's tools, GRPVN_SCOPE, 9 rules and");
    expect(said).toContain('Codex will ask you to trust');
    expect(box.read('.claude/settings.json')).toMatch(/^\ufeff{\r\n\t\/\/ mine\r\n/);

    const wired = everything(box);
    expect(box.grov('init')).toBe('Claude Code: already wired\nCodex: already wired\n');
    expect(box.grov('disable', '--dry-run')).toContain('would remove');
    expect(everything(box)).toEqual(wired);

    box.write('.grov/memory.db', 'data');
    box.grov('disable');
    expect(tree(box)).toEqual(before);
    expect(box.read('.grov/memory.db')).toBe('data');
    expect(box.grov('disable')).toBe('No host is wired.\n');
  });

  test('leave alone a host that is not installed, and remove the folders that they made', () => {
    const box = home();
    const before = everything(box);
    expect(box.grov('init')).toContain('Found no host');
    expect(everything(box)).toEqual(before);
    box.write('empty/codex', '');
    box.grov('init');
    expect([existsSync(box.path('.codex/hooks.json')), existsSync(box.path('.claude'))]).toEqual([true, false]);
    rmSync(box.path('empty'), { recursive: true });
    box.grov('init', 'claude');
    box.grov('disable');
    expect(tree(box)).toEqual(before);
    expect(box.run('grov', ['init', 'cladue']).stderr).toContain('Did you mean claude?');
  });

  test('honour CLAUDE_CONFIG_DIR, CODEX_HOME and GROV_HOME', () => {
    const box = home();
    const env = {
      CLAUDE_CONFIG_DIR: box.at('work').dir,
      CODEX_HOME: box.at('x y').dir,
      GROV_HOME: box.path("it's $here"),
    };
    box.run('grov', ['init'], { env });
    expect(readdirSync(box.dir).sort()).toEqual(['.gitconfig', '.grpvn', "it's $here", 'work', 'x y']);
    expect(readdirSync(box.path('work')).sort()).toEqual(['.claude.json', 'CLAUDE.md', 'settings.json', 'skills']);
    const { command } = JSON.parse(box.read('x y/hooks.json')).hooks.Stop[0].hooks[0];
    const line = command.replace('hook codex', 'config author dev');
    spawnSync('/bin/sh', ['-c', line], { env: box.env });
    expect(box.read("it's $here/config.json")).toContain('"dev"');

    const { stdout } = box.run('grov', ['disable'], { env: { GROV_HOME: env.GROV_HOME } });
    expect(stdout).toContain('~/work/settings.json is still wired');
  });

  test('write through a symbolic link, also one whose file does not exist yet', () => {
    const box = home();
    symlinkSync(box.write('dotfiles/claude.json', '{}\n'), box.at('.claude').path('settings.json'));
    symlinkSync('../dotfiles/hooks.json', box.at('.codex').path('hooks.json'));
    box.grov('init');
    expect(box.read('dotfiles/claude.json') + box.read('dotfiles/hooks.json')).toMatch(/hook claude.*hook codex/s);
    box.grov('disable');
    expect(readdirSync(box.path('dotfiles'))).toEqual(['claude.json']);
    expect(box.read('dotfiles/claude.json')).toBe('{}\n');
    for (const link of ['.claude/settings.json', '.codex/hooks.json']) {
      expect(lstatSync(box.path(link)).isSymbolicLink()).toBe(true);
    }
  });

  test.each([
    ['{\n  "hooks": {', 0o644, 'line 2 is not valid JSON'],
    [Buffer.from('\ufeff{}', 'utf16le'), 0o644, 'not saved as UTF-8'],
    [Buffer.from('{ "name": "Zoë" }', 'latin1'), 0o644, 'not saved as UTF-8'],
    [`{ "a": ${'['.repeat(50_000)}${']'.repeat(50_000)} }`, 0o644, 'nested too deeply'],
    ['{}', 0o444, 'read-only'],
  ])('refuse a config that they cannot edit, and wire the other host (%#)', (content, mode, reason) => {
    const box = home();
    box.at('.codex');
    const file = box.write('.claude/settings.json', content);
    chmodSync(file, mode);
    const { status, stderr } = box.run('grov', ['init']);
    expect(status).toBe(1);
    expect(stderr).toContain(file);
    expect(stderr).toContain(reason);
    expect(readFileSync(file)).toEqual(Buffer.from(content));
    expect([existsSync(box.path('.claude.json')), existsSync(box.path('.codex/hooks.json'))]).toEqual([false, true]);
  });
});

test('with no terminal, grov init imports the past sessions of the current project, once', () => {
  useRealProcesses();
  const box = sandbox();
  const [shop, blog] = ['shop', 'blog'].map((name) => box.repo(name, { 'tax.js': 'export const taxRate = 0.1;\n' }));
  const work = (repo, task) =>
    hookedSession(repo, { hooks: false }).turn(task, 'Done, because the law changed.', (session) =>
      session.write('tax.js', `export const taxRate = lookUp('${task}');\n`),
    );
  const tasks = () => JSON.parse(box.grov('status', '--all', '--json')).map(({ task }) => task);
  work(shop, 'Raise the tax rate');
  work(blog, 'Lower the tax rate');

  shop.grov('init', 'claude', '--dry-run');
  shop.grov('init', 'claude', '--no-import');
  expect(tasks()).toEqual([]);
  const { stdout, stderr } = shop.run('grov', ['init', 'claude']);
  expect(stdout).toContain('~/shop: Imported 1 new memory');
  expect(stderr).toContain('Not imported: past sessions of 1 project.');
  expect(tasks()).toEqual(['Raise the tax rate']);

  const before = everything(box);
  expect(shop.grov('init', 'claude')).toBe('Claude Code: already wired\n');
  expect(everything(box)).toEqual(before);
  work(shop, 'Exempt books from the tax');
  expect(shop.grov('init', 'claude')).toContain('Imported 1 new memory from 1 file');
});
