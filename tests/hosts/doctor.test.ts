// One fault for each of doctor's checks. tests/full/hosts/doctor.test.ts has their variants.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { logFault } from '../../src/base/fault-log';
import { enqueue } from '../../src/base/job-queue';
import { recordSpend } from '../../src/models/ledger';
import { startProvider } from '../fakes/provider.mjs';
import { home } from '../support/home-tree.mjs';
import { program } from '../support/sandbox.mjs';

import { change, editSettings, expectFinding, findings, replaceIn, wired } from './doctor-rig';

describe('grov doctor', () => {
  test('finds nothing after grov init, and before it creates nothing', () => {
    const box = home();
    expect(findings(box)).toEqual(['No host is wired to Grove. Run `grov init`.']);
    expect(existsSync(box.path('.grov'))).toBe(false);
    expect(wired().grov('doctor')).toContain('No problems found.');
  });

  test('finds a job that failed for good, until its fix is applied', () => {
    const box = wired();
    change(box, (db) => {
      enqueue(db, 'import', 'a', {}, 0);
      db.run("UPDATE jobs SET attempts = 5, error = 'disk full'");
    });
    expect(findings(box)).toEqual([expect.stringMatching(/1 import job failed for good: disk full.*`grov gc`/)]);
    box.grov('gc');
    expect(findings(box)).toEqual([]);
  });

  test('tries the server and a hook without touching the stores', () => {
    const box = wired();
    expect(box.grov('doctor')).toMatch(/Claude Code {2}The MCP server lists \d+ tools.\s+A hook answers/);
    expect([existsSync(box.path('.grpvn/grpvn.db')), readdirSync(box.env.TMPDIR)]).toEqual([false, []]);
  });

  test.each([
    [
      /due for over an hour.*`node (\S+)`/,
      (box) => change(box, (db) => enqueue(db, 'embed', 'a', {}, 0)),
      (path) => [path],
    ],
    [
      /@\S+ \(state.json, no project\) follows nothing.*`grpvn (.*) '#CHANNEL'`/,
      (box) => box.run('grpvn', ['init']),
      (words) => [program('grpvn'), ...words.split(' '), '#dev'],
    ],
  ])('finds %s, until its fix is applied', (expected, spoil, command) => {
    const box = wired();
    spoil(box);
    const found = findings(box);
    expect(found).toEqual([expect.stringMatching(expected)]);
    spawnSync(process.execPath, command(expected.exec(found[0])[1]), { env: box.env });
    expect(findings(box)).toEqual([]);
  });

  test('finds a spent cap', () => {
    const box = wired();
    const spend = { at: Date.now(), purpose: 'drift', model: 'm', cost: 0.6 };
    change(box, (db) => recordSpend(db, { ...spend, input: 1, cacheRead: 0, cacheWrite: 0, output: 1 }));
    expect(findings(box)).toEqual([expect.stringMatching(/spent today's cap.*grov config dailyCap/)]);
    box.grov('config', 'dailyCap', '1');
    expect(findings(box)).toEqual([]);
  });

  test('finds a base URL on this machine once nothing listens there', async () => {
    const box = wired();
    const { url, close } = await startProvider();
    editSettings(box, ({ env }) => Object.assign(env, { ANTHROPIC_BASE_URL: url }));
    const whileAlive = await box.runAsync('grov', ['doctor']).finally(close);
    expect(whileAlive.status).toBe(0);
    expect(findings(box)).toEqual([expect.stringContaining(`Claude Code sends its requests to ${url}, where nothing`)]);
  });

  test.each([
    [
      /Node has moved from \/gone/,
      replaceIn('.grov/bin/grove-launch', /^node=.*/m, `node=/gone\nnode=${process.execPath}`),
    ],
    [/gives no tools: .*Unknown command/, replaceIn('.claude.json', '"mcp"', '"pcm"')],
    [
      /SessionStart hook does not work: .*nocie/,
      replaceIn('.claude/settings.json', '"command": "', '"command": "nocie '),
    ],
    [/not a database.*grov repair/, (box) => box.write('.grov/memory.db', 'x'.repeat(5000))],
    [/"memroy" in .* is not a setting/, (box) => box.write('.grov/config.json', { memroy: false })],
    [/lacks the Stop hook.*grov init claude/, (box) => editSettings(box, ({ hooks }) => delete hooks.Stop)],
    [/disableAllHooks/, (box) => editSettings(box, (settings) => Object.assign(settings, { disableAllHooks: true }))],
    [/hook: 1 fault in the last day.*too late/, (box) => logFault(box.env, 'hook', new Error('too late'))],
  ])('finds %s', expectFinding);
});
