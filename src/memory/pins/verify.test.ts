import { renameSync, rmSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { sandbox } from '../../../tests/support/test-sandbox.mjs';
import { hunkBetween } from '../../base/hunks';
import { newMemory } from '../memory';
import { applyEdits, finishPins, pinHunks } from './pin-changes';
import { openVerifier } from './verify';
import { workingFiles } from './working-files';

const BEFORE = `import { rates } from './rates';

export function shipping(weight, region) {
  if (weight <= 0) {
    return 0;
  }
  logRequest(region);
  return weight * rates[region];
}

export function label(order) {
  return order.id.split(';');
}
`;

/** Makes the edits in `a.js` one after another, as one task, and returns how to ask for its freshness. */
function task(folder, ...versions) {
  folder.write('a.js', versions.at(-1));
  const today = workingFiles(folder.dir)('a.js');
  const edits = versions
    .slice(1)
    .map((after, index) => pinHunks('a.js', [hunkBetween(versions[index], after, 1)], { text: today }));
  const blocks = edits.reduce(applyEdits, []);
  const pins = JSON.parse(JSON.stringify(finishPins(blocks.length > 0 ? [{ path: 'a.js', blocks }] : [])));
  const memory = newMemory({
    id: 'm',
    project: 'p',
    kind: 'turn',
    task: 't',
    created_at: new Date().toISOString(),
    pins,
  });
  const verdict = () => openVerifier(folder.dir, folder.env)(memory);
  const freshness = async (text?) => {
    if (text !== undefined) folder.write('a.js', text);
    return (await verdict()).freshness;
  };
  return { verdict, freshness };
}

const CAP = `  const capped = Math.min(weight, limitFor(region, 'parcel'));
  if (capped !== weight) {
    return null;
  }
`;
const WITH_CAP = BEFORE.replace('  logRequest', `${CAP}  logRequest`);

describe('a change holds', () => {
  test.each([
    ['as it is', (text) => text],
    ['below new lines', (text) => `// Shipping\n\n${text}`],
    [
      'with CRLF, tabs and a byte-order mark',
      (text) => `\ufeff${text.replaceAll('  ', '\t').replaceAll('\n', '\r\n')}`,
    ],
    ['with other quotes and no semicolons', (text) => text.replaceAll("'parcel'", '"parcel"').replaceAll(';\n', '\n')],
    [
      'wrapped, with a trailing comma',
      (text) =>
        text.replace("(weight, limitFor(region, 'parcel'))", "(\n    weight,\n    limitFor(region, 'parcel'),\n  )"),
    ],
    ['joined into one line', (text) => text.replace('{\n    return null;\n  }', '{ return null; }')],
    ['with a comment after it', (text) => text.replace("'parcel'));", "'parcel')); // heavy")],
    ['with a line put between its lines', (text) => text.replace('  if (capped', '  audit(capped);\n  if (capped')],
    ['in a renamed function', (text) => text.replace('shipping(weight, region)', 'postage(weight, region, day)')],
  ])('%s', async (_, alter) => {
    expect(await task(sandbox().at('shop'), BEFORE, WITH_CAP).freshness(alter(WITH_CAP))).toBe('current');
  });
});

describe('a change no longer holds', () => {
  test.each([
    ['reverted', () => BEFORE],
    ['moved to another function', () => BEFORE.replace('  return order', `${CAP}  return order`)],
    ['with one word changed', (text) => text.replace('min', 'max')],
    ['with only a keyword changed', (text) => text.replace('return null', 'return false')],
    ['commented out', (text) => text.replace('const capped', '// const capped')],
    ['extended', (text) => text.replace("'parcel'))", "'parcel')) * 2")],
  ])('%s', async (_, alter) => {
    expect(await task(sandbox().at('shop'), BEFORE, WITH_CAP).freshness(alter(WITH_CAP))).toMatch(/changed|gone/);
  });
});

test.each([
  ['a lone bracket', BEFORE.replace('  }\n', '  }\n  }\n')],
  ['a common line', BEFORE.replace('  return order', '  return 0;\n  return order')],
  ['the twin of another line', BEFORE.replace('  return order', '  logRequest(region);\n  return order')],
  ['a separator in a string', BEFORE.replace("';'", "','")],
  ['a longer number', BEFORE.replace('<= 0', '<= 0.5')],
  ['a deleted line', BEFORE.replace('  logRequest(region);\n', '')],
  ['a deleted keyword line', BEFORE.replace('    return 0;\n', '')],
  ['two lines swapped', BEFORE.replace(/( {2}logRequest.*\n)(.*\n)/, '$2$1')],
])('%s is current until it is reverted', async (_, after) => {
  const { freshness } = task(sandbox().at('shop'), BEFORE, after);
  expect([await freshness(), await freshness(BEFORE)]).toEqual(['current', 'changed']);
});

test('a deleted line that comes back anywhere ends the deletion', async () => {
  const after = BEFORE.replace('  logRequest(region);\n', '');
  expect(await task(sandbox().at('shop'), BEFORE, after).freshness(`${after}logRequest(region);\n`)).toBe('changed');
});

test('a change of layout alone is unpinned', async () => {
  expect(await task(sandbox().at('shop'), BEFORE, BEFORE.replaceAll('  ', '    ')).freshness()).toBe('unpinned');
});

test('the verdict gives the lines where they are now', async () => {
  const folder = sandbox().at('shop');
  const { verdict } = task(folder, BEFORE, WITH_CAP);
  folder.write('a.js', `\n\n\n${WITH_CAP}`);
  expect((await verdict()).findings).toEqual([{ path: 'a.js', lines: [[10, 13]], state: 'holds' }]);
});

test('a renamed file is followed, before and after commits, and a deleted one is gone', async () => {
  const repo = sandbox().repo('shop', { 'a.js': BEFORE });
  const { verdict, freshness } = task(repo, BEFORE, WITH_CAP);
  repo.commit('Cap the weight');
  renameSync(repo.path('a.js'), repo.path('-b c.js'));
  expect(await verdict()).toMatchObject({ freshness: 'current', findings: [{ path: '-b c.js' }] });
  repo.commit('Rename');
  repo.git('mv', '--', '-b c.js', 'é.js');
  repo.commit('Rename again');
  expect(await verdict()).toMatchObject({ freshness: 'current', findings: [{ path: 'é.js' }] });
  rmSync(repo.path('é.js'));
  expect(await freshness()).toBe('gone');
});

test('a function that moved to another file is followed, also outside git', async () => {
  const folder = sandbox().at('shop');
  const { verdict } = task(folder, BEFORE, WITH_CAP);
  folder.write('a.js', BEFORE);
  folder.write('lib/cap.js', `function cap(weight, region) {\n${CAP}}\n`);
  expect((await verdict()).freshness).not.toBe('current');
  folder.write('lib/cap.js', `function shipping(weight, region) {\n${CAP}}\n`);
  expect(await verdict()).toMatchObject({ freshness: 'current', findings: [{ path: 'lib/cap.js', lines: [[2, 5]] }] });
});

test.each([
  ['merge', (repo) => repo.git('merge', '-q', '--no-edit', 'feature')],
  ['squash', (repo) => repo.git('merge', '-q', '--squash', 'feature')],
  ['rebase', (repo) => repo.git('rebase', '-q', 'feature')],
])('work on another branch becomes current with a %s', async (_, bringIn) => {
  const repo = sandbox().repo('shop', { 'a.js': BEFORE });
  repo.git('checkout', '-q', '-b', 'feature');
  const { freshness } = task(repo, BEFORE, WITH_CAP);
  repo.commit('Cap the weight');
  repo.git('checkout', '-q', 'main');
  repo.write('a.js', `// Rates\n${BEFORE}`);
  repo.commit('Comment');
  expect(await freshness()).not.toBe('current');
  bringIn(repo);
  expect(await freshness()).toBe('current');
});

describe('for any edits', () => {
  const line = fc.oneof(
    fc.constantFrom('}', '', 'return null;', 'else {', 'flushQueue(session);', 'count += 1;'),
    fc.nat(30).map((n) => `const amount${n} = convert(price, ${n});`),
  );
  const edit = fc.record({ at: fc.nat(), remove: fc.nat(3), add: fc.array(line, { maxLength: 4 }) });
  const history = fc
    .tuple(fc.array(line, { minLength: 4, maxLength: 25 }), fc.array(edit, { minLength: 1, maxLength: 4 }))
    .map(([first, edits]) => {
      const versions = [first];
      for (const { at, remove, add } of edits)
        versions.push(versions.at(-1).toSpliced(at % (versions.at(-1).length + 1), remove, ...add));
      return versions.map((lines) => `${lines.join('\n')}\n`);
    });

  test('a task is never stale straight after its own work, however reindented', async () => {
    const folder = sandbox().at('shop');
    const property = fc.asyncProperty(history, async (versions) => {
      const { freshness } = task(folder, ...versions);
      expect(await freshness(versions.at(-1).replaceAll('\n', '\r\n    '))).toMatch(/current|unpinned/);
    });
    await fc.assert(property, { numRuns: 500 });
  });

  test('an edit is never current once it is reverted', async () => {
    const folder = sandbox().at('shop');
    const property = fc.asyncProperty(history, async ([before, after]) => {
      expect(await task(folder, before, after).freshness(before)).not.toBe('current');
    });
    await fc.assert(property, { numRuns: 500 });
  });
});

test('the brackets around the parameter of an arrow function are layout', async () => {
  const after = `${BEFORE}export const ids = (orders) => orders.map(async (order) => order.id);\n`;
  const { freshness } = task(sandbox().at('shop'), BEFORE, after);
  expect(await freshness(after.replace('(orders) =>', 'orders =>').replace('(order) =>', 'order =>'))).toBe('current');
});

test('a file that had the same lines all along does not stand in for a revert', async () => {
  const repo = sandbox().repo('shop', { 'a.js': BEFORE, 'b.js': CAP });
  repo.env.GIT_COMMITTER_DATE = '2020-01-01T00:00:00Z';
  repo.git('commit', '-q', '--amend', '--no-edit');
  const { freshness } = task(repo, BEFORE, WITH_CAP);
  repo.write('b.js', `// Caps\n${CAP}`);
  expect(await freshness(BEFORE)).not.toBe('current');
});

test('a table of thousands of lines is pinned line by line', async () => {
  const rows = Array.from({ length: 3000 }, (_, row) => `region${row}: [${'1, '.repeat(row % 60)}0],\n`).join('');
  const { freshness } = task(sandbox().at('shop'), '', rows);
  expect(await freshness(rows.replace('region1500', '// Islands\nregion1500'))).toBe('current');
  expect(await freshness(rows.replace('region2999: [1', 'region2999: [2'))).toBe('changed');
});
