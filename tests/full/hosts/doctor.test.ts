import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { change, expectFinding, findings, replaceIn, wired } from '../../hosts/doctor-rig';

describe('grov doctor', () => {
  test('finds a store that stays locked', () => {
    const box = wired();
    change(box, (db) => db.write(() => expect(findings(box)).toEqual([expect.stringMatching(/locked.*lsof/)])));
  });

  test.each([
    [/lacks permission for Grove's tools/, replaceIn('.claude/settings.json', 'mcp__grove', 'Read')],
    [/"permissions.deny" .* denies/, replaceIn('.claude/settings.json', '"allow"', '"deny": ["mcp__grove"], "allow"')],
    [/runs.db.*not a database/, (box) => chmodSync(box.write('.grov/runs.db', 'x'.repeat(5000)), 0o600)],
    [
      /(damaged|malformed).*grov repair/,
      (box) => box.write('.grov/memory.db', readFileSync(box.path('.grov/memory.db')).fill(255, 4096, 8192)),
    ],
    [/newer Grove.*Upgrade/, (box) => change(box, (db) => db.exec('PRAGMA user_version = 999'))],
    [/cannot be written.*chmod 600/, (box) => chmodSync(box.path('.grov/memory.db'), 0o400)],
    [/open to other users.*chmod 600/, (box) => chmodSync(box.path('.grov/memory.db'), 0o644)],
    [/"memory" in .* must be on or off/, (box) => box.write('.grov/config.json', { memory: 'maybe' })],
    [/lacks the MCP server/, (box) => box.write('.claude.json', {})],
    [/settings.json: line 1 is not valid JSON/, (box) => box.write('.claude/settings.json', '{')],
    [
      /ignores all of.*plain JSON/,
      (box) => box.write('.claude/settings.json', `// a\n${box.read('.claude/settings.json')}`),
    ],
    [/grove-launch is missing.*grov init/, (box) => rmSync(box.path('.grov/bin'), { recursive: true })],
    [/cannot start Grove.*EACCES/, (box) => chmodSync(box.path('.grov/bin/grove-launch'), 0o600)],
  ])('finds %s', expectFinding);
});
