import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { addEntries, findEntry, removeEntries } from './entries';
import { claude, codex } from './hosts';
import { jsonc } from './jsonc';
import { toml } from './toml';

const env = { HOME: '/home/dev' };
const settings = claude.files(env)[1].entries;
const server = codex.files(env)[0].entries;
const theirs = { type: 'command', command: 'say done' };

function roundTrip(format, text, entries) {
  const added = addEntries(format, text, entries);
  const document = format.parse(added.text);
  for (const entry of entries) expect(findEntry(document, entry)?.value).toEqual(entry.value);
  expect(addEntries(format, added.text, entries, added.receipt)).toMatchObject({ text: added.text, changes: [] });
  expect(removeEntries(format, added.text, entries, added.receipt).text).toBe(text);
  return added.text;
}

/** Wires `start`, lets the user change the result, and unwires that. */
function afterUser(start, change) {
  const { text, receipt } = addEntries(jsonc, JSON.stringify(start), settings);
  const document = jsonc.parse(text);
  change(document);
  const edited = JSON.stringify(document, null, 2);
  const removal = removeEntries(jsonc, edited, settings, receipt);
  return { edited, receipt, removal, left: jsonc.parse(removal.text) };
}

describe('JSON', () => {
  const gap = fc.constantFrom('', '', ' ', '\n', '\n  ', '\n\n\t', ' // a, "b" }\n', ' /* ] , */ ', '\n// c\n  ');
  const container = (open, close, members) =>
    fc.tuple(members, fc.infiniteStream(gap), fc.boolean()).map(([items, gaps, trailing]) => {
      const next = () => gaps.next().value;
      const body = items.map((item) => next() + item + next()).join(',');
      return open + body + (trailing && items.length > 0 ? ',' : '') + next() + close;
    });
  const list = (item) => container('[', ']', fc.array(item, { maxLength: 2 }));
  const members = (fields) => Object.entries(fields).map(([key, text]) => `"${key}": ${text}`);
  const object = (fields) => container('{', '}', fc.record(fields, { requiredKeys: [] }).map(members));
  const groups = list(object({ matcher: fc.constant('"Bash"'), hooks: list(fc.constant(JSON.stringify(theirs))) }));
  const document = object({
    model: fc.constant('"opus // é"'),
    permissions: object({ allow: list(fc.constant('"Read"')), deny: fc.constant('[]') }),
    hooks: object({ Stop: groups, PreToolUse: groups, Notification: groups }),
    big: fc.constant('12345678901234567890.0'),
  });

  test('any layout comes back byte for byte', () => {
    fc.assert(
      fc.property(gap, fc.oneof({ weight: 9, arbitrary: document }, fc.constant('')), gap, fc.boolean(), (...parts) => {
        const text = parts.slice(0, 3).join('');
        const isCrlf = parts[3] && text.includes('\n');
        const wired = roundTrip(jsonc, isCrlf ? text.replaceAll('\n', '\r\n') : text, settings);
        if (isCrlf) expect(wired).not.toMatch(/[^\r]\n/);
      }),
      { numRuns: 200 },
    );
  });

  test.each([2, 4, '\t'])('a file indented by %j looks as if the host had written it', (indent) => {
    const text = `${JSON.stringify({ permissions: { allow: ['Read'] }, hooks: {} }, null, indent)}\n`;
    const wired = roundTrip(jsonc, text, settings);
    expect(wired).toBe(`${JSON.stringify(JSON.parse(wired), null, indent)}\n`);
  });

  test("Grove's hooks go after the user's", () => {
    const wired = roundTrip(jsonc, JSON.stringify({ hooks: { Stop: [{ hooks: [theirs] }] } }), settings);
    expect(JSON.parse(wired).hooks.Stop.map(({ hooks }) => hooks[0].command)).toEqual([
      'say done',
      '/home/dev/.grov/bin/grove-launch hook claude',
      '/home/dev/.grov/bin/grove-launch hook claude wake',
    ]);
  });

  test('of two equal keys, the one that counts is edited', () => {
    expect(roundTrip(jsonc, '{"hooks": {}, "hooks": {}}', settings)).toMatch(/^{"hooks": {}, "hooks": {\n/);
  });

  test('removal keeps what the user added meanwhile, and says when their hooks moved', () => {
    const { left, removal } = afterUser({}, ({ hooks, permissions }) => {
      hooks.Stop.push({ hooks: [theirs] });
      hooks.SessionEnd[0].hooks.unshift(theirs);
      hooks.PreToolUse[0].matcher = 'Edit';
      hooks.Interrupt.push(hooks.Interrupt[0]);
      permissions.allow.push('Read');
    });
    const group = [{ hooks: [theirs] }];
    expect(left).toEqual({ permissions: { allow: ['Read'] }, hooks: { Stop: group, SessionEnd: group } });
    expect(removal.shifted).toBe(true);
  });

  test('a permission that the user had given stays', () => {
    const start = { permissions: { allow: ['mcp__grove'] } };
    expect(afterUser(start, () => {}).left).toEqual(start);
  });

  test('without a receipt, everything is still found', () => {
    const { text } = addEntries(jsonc, '{\n  "model": "opus"\n}\n', settings);
    expect(removeEntries(jsonc, text, settings).text).toBe('{\n  "model": "opus"\n}\n');
  });

  test('what follows a removed member is not drawn into a comment', () => {
    expect(jsonc.parse(jsonc.remove('{ "a": 1, // note\n "b": 2, "c": 3 }', ['b']))).toEqual({ a: 1, c: 3 });
  });

  test("an upgrade changes Grove's own values and leaves the user's", () => {
    const { edited, receipt } = afterUser({}, ({ hooks }) => {
      hooks.Stop[0].hooks[0].timeout = 60;
      hooks.SessionEnd[0].hooks[0].command += ' 2>/dev/null';
      hooks.Interrupt[0].hooks[0].command = '/elsewhere/bin/grove-launch hook claude';
    });
    const newer = settings.map((entry) => (entry.needs ? { ...entry, value: { ...entry.value, timeout: 7 } } : entry));
    const { hooks } = jsonc.parse(addEntries(jsonc, edited, newer, receipt).text);
    const command = '/home/dev/.grov/bin/grove-launch hook claude';
    expect(hooks.Stop).toEqual([
      { hooks: [{ type: 'command', command, timeout: 60 }] },
      { hooks: [expect.objectContaining({ command: `${command} wake`, asyncRewake: true, timeout: 7 })] },
    ]);
    expect(hooks.SessionEnd).toEqual([{ hooks: [{ type: 'command', command: `${command} 2>/dev/null`, timeout: 7 }] }]);
    expect(hooks.Interrupt).toEqual([{ hooks: [{ type: 'command', command, timeout: 7 }] }]);
  });

  test.each([
    ['{"hooks": []}', '"hooks" is not an object'],
    ['{"hooks": {"Stop": null}}', '"hooks.Stop" is not a list'],
    ['[]', 'it is not an object'],
    ['null', 'it is not an object'],
    ['{\n"a": 1\n"b": 2}', 'line 3 is not valid JSON'],
  ])('%j is refused', (text, message) => {
    expect(() => addEntries(jsonc, text, settings)).toThrow(message);
  });
});

describe('TOML', () => {
  const top = fc.subarray(['# mine', 'model = "x"   # why', '', 'n = 9007199254740993', 'day = 2024-01-15', 'f = 1.0']);
  const servers = fc.constantFrom(
    '',
    '[mcp_servers]',
    '[mcp_servers.docs]\ncommand=\'d\'\n\n  [mcp_servers.docs.env]\n  A = "1"',
    'mcp_servers = { docs = {command="d"} }',
    'mcp_servers.docs.command = "d"',
  );
  const rest = fc.subarray(['', '[projects."/a b"]\ntrust_level = "trusted"', '[[x]]\ny = """\nz"""', '# end', '']);

  test('any layout comes back byte for byte', () => {
    fc.assert(
      fc.property(top, servers, rest, fc.constantFrom('\n', '\r\n'), (first, middle, last, eol) => {
        roundTrip(toml, [...first, middle, ...last].join('\n').replaceAll('\n', eol), server);
      }),
    );
  });

  test('the server is a table of its own, and goes even after Codex has added to the file', () => {
    const { text, receipt } = addEntries(toml, 'model = "x"\n', server);
    expect(text).toContain('model = "x"\n\n[mcp_servers.grove]\ncommand = ');
    const trust = '\n[hooks.state."a:stop:0:0"]\ntrusted_hash = "sha256:1"\n';
    for (const extra of ['', 'startup_timeout_sec = 20.0 # slow\n\n[mcp_servers.grove.env]\nA = "1"\n']) {
      expect(removeEntries(toml, text + extra + trust, server, receipt).text).toBe(`model = "x"\n${trust}`);
    }
  });

  test('an upgrade adds the variables that a newer Grove reads', () => {
    const older = [{ ...server[0], value: { command: server[0].value.command, env_vars: ['GROV_HOME'] } }];
    const { text, receipt } = addEntries(toml, '', older);
    const upgraded = addEntries(toml, `${text}\n[tui]\ntheme = "dark" # mine\n`, server, receipt).text;
    expect(toml.parse(upgraded)).toEqual({ mcp_servers: { grove: server[0].value }, tui: { theme: 'dark' } });
    expect(upgraded).toContain('# mine');
  });

  test("a server named grove is kept if the user wired Grove by hand, and refused if it is another program's", () => {
    const byHand = '[mcp_servers.grove]\ncommand = "grov"\nargs = ["mcp"]\n';
    const { text, receipt } = addEntries(toml, byHand, server);
    expect([text, removeEntries(toml, text, server, receipt).text]).toEqual([byHand, byHand]);
    expect(() => addEntries(toml, '[mcp_servers.grove]\ncommand = "grove"\n', server)).toThrow('another program');
  });
});
