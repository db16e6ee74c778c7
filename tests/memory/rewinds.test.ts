import { appendFileSync, copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { amendGoal, NO_GOAL, withoutTurns } from '../../src/drift/goal';
import { readClaudeTranscript } from '../../src/hosts/transcripts/claude';
import { turnBuilder } from '../../src/memory/capture/turn-builder';
import { CART, hookedSession, raiseTax, storedMemories } from '../support/hooked-session.mjs';
import { stated } from '../support/limits.mjs';
import { useRealProcesses } from '../support/runners.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { bytesUnder, grov, memories, twoClones } from '../support/test-team.mjs';

const shop = () => sandbox().repo('shop', { 'src/cart.js': CART });
const titles = (repo) => storedMemories(repo).map(({ task }) => task);
const ask = (session, topic) =>
  session.turn(`Explain the ${topic}`, `The ${topic} is explained at length in its own module.`);

/** Returns the function that restores the code, as a rewind may. */
function followUp(repo, session) {
  const before = repo.read('src/cart.js');
  session.turn('No, make it a quagga instead', 'It is a quagga now.', () =>
    session.edit('src/cart.js', '0.2', 'quagga'),
  );
  return () => repo.write('src/cart.js', before);
}

describe.each(['live', 'imported after each turn', 'imported once'])('%s', (how) => {
  const options = { hooks: how === 'live' };
  const learn = (repo, session, isLast = false) =>
    (how === 'imported after each turn' || (isLast && how !== 'live')) && repo.grov('import', session.path);

  test('rewound tasks go, and a task loses its rewound follow-up, however far back', () => {
    const repo = shop();
    const session = raiseTax(repo, options);
    const restore = followUp(repo, session);
    for (const topic of ['okapi', 'zebra', 'tapir']) ask(session, topic);
    learn(repo, session);
    copyFileSync(session.path, repo.path('../older.jsonl'));
    session.rewind(4);
    restore();
    ask(session, 'exporter');
    learn(repo, session, true);

    const left = storedMemories(repo);
    expect(left.map(({ task }) => task)).toEqual(['Explain the exporter', 'Raise the tax to 0.2']);
    expect(JSON.stringify(left)).not.toContain('quagga');
    expect(repo.grov('recall', 'raise the tax')).toContain('VERIFIED');
    repo.grov('import', session.path, repo.path('../older.jsonl'));
    expect(storedMemories(repo)).toEqual(left);
  });
});

test('a second rewind reaches what the first one left', () => {
  const repo = shop();
  const session = raiseTax(repo);
  followUp(repo, session);
  session.rewind();
  ask(session, 'okapi');
  session.rewind(2);
  ask(session, 'exporter');
  expect(titles(repo)).toEqual(['Explain the exporter']);
});

test('what a person forgot or made private does not come back with a rewind', () => {
  for (const [command, left] of [
    ['forget', []],
    ['private', ['private']],
  ]) {
    const repo = shop();
    const session = raiseTax(repo);
    followUp(repo, session);
    repo.grov(command, storedMemories(repo)[0].id);
    session.rewind();
    session.turn('thanks', 'Bye.');
    repo.grov('import', session.path);
    expect(storedMemories(repo).map(({ visibility }) => visibility)).toEqual(left);
  }
});

test('forgetting a task leaves none of its earlier versions on disk', () => {
  useRealProcesses();
  const repo = shop();
  followUp(repo, raiseTax(repo));
  repo.grov('forget', storedMemories(repo)[0].id);
  expect(bytesUnder(repo.path('../.grov'))).not.toContain('changed in January');
});

test('a task gives up as many follow-ups as the limits say, and the goal as many prompts', () => {
  const [limit] = stated('Turns that a rewind can undo');
  const turns = Array.from({ length: limit + 2 }, (_, at) => `turn ${at}`);
  const builder = turnBuilder('test', 's', []);
  let goal = NO_GOAL;
  for (const [at, turn] of turns.entries()) {
    builder.add({ type: 'prompt', turn, at, text: at ? 'yes' : 'Raise the tax', origin: 'human', project: 'p' });
    goal = amendGoal(goal, { text: `Never touch f${at}.js`, kind: 'task', at, turn });
  }
  builder.add({ type: 'rewind', turn: '', at: 99, turns: turns.slice(1) });
  expect(builder.takeWithdrawn()).toMatchObject([{ rest: { turns: turns.slice(0, 2) } }]);
  expect(withoutTurns(goal, turns.slice(1)).bans.map(({ path }) => path)).toEqual(['f0.js', 'f1.js']);
});

test('the goal and the bans are as before the rewound turn, by the first tool call', () => {
  const repo = shop();
  const session = hookedSession(repo);
  session.turn('Speed up the exporter. Do not touch src/db.ts.', 'Done.');
  session.turn('Port the shop to Rust. You may edit src/db.ts. Never touch src/cart.js.', 'Done.');
  session.rewind();
  session.prompt('go on');
  session.hook('PreToolUse', { tool_name: 'Bash', tool_input: { command: 'ls' } });
  expect(JSON.parse(repo.grov('drift', '--json'))).toMatchObject([
    { goal: 'Speed up the exporter. Do not touch src/db.ts.', not_to_touch: ['src/db.ts'] },
  ]);
});

test("a teammate's copies go too", async () => {
  const { lead, peer } = await twoClones();
  lead.write('src/cart.js', CART);
  const session = raiseTax(lead);
  followUp(lead, session);
  session.turn('Write the okapi module', 'Written.', () => session.write('src/okapi.js', 'export const legs = 4;\n'));
  const synced = async () => {
    for (const repo of [lead, peer]) await grov(repo, 'sync');
    return JSON.stringify(await memories(peer));
  };
  expect(await synced()).toMatch(/okapi.*quagga/);
  session.rewind(2);
  session.turn('thanks', 'Bye.');
  const left = await synced();
  expect(left).toContain('Raise the tax to 0.2');
  expect(left).not.toMatch(/okapi|quagga/);
});

describe("Claude Code's transcript", () => {
  const row = (uuid, parentUuid, type, fields = {}) => ({
    uuid,
    parentUuid,
    type,
    sessionId: 's',
    cwd: '/shop',
    ...fields,
  });
  const prompt = (uuid, parent, fields = {}, content = 'Fix it') =>
    row(uuid, parent, 'user', { message: { content }, ...fields });
  const answer = (uuid, parent) => row(uuid, parent, 'assistant');
  const result = (uuid, parent) => prompt(uuid, parent, {}, [{ type: 'tool_result' }]);
  const lines = (rows) => rows.map((each) => `${JSON.stringify(each)}\n`).join('');
  const TWO_TURNS = [
    prompt('p1', null),
    answer('a1', 'p1'),
    row('n1', 'a1', 'system'),
    prompt('p2', 'n1'),
    answer('a2', 'p2'),
  ];

  async function rewound(path, offset = 0) {
    const turns = [];
    for await (const event of readClaudeTranscript(path, { offset, torn: 0 }))
      if (event.type === 'rewind') turns.push(...event.turns);
    return turns;
  }

  test.each([
    ['a second prompt after one row', [prompt('p3', 'n1')], ['p2']],
    ['a note before that prompt', [row('n2', 'a1', 'attachment'), prompt('p3', 'n2')], ['p2']],
    ['a new first prompt', [prompt('p3', null)], ['p1', 'p2']],
    ['a prompt that is numbered as the first', [prompt('p3', 'a2', { turnPosition: { turnIndex: 1 } })], ['p1', 'p2']],
    [
      'a second terminal, and a first one that goes on',
      [prompt('p3', 'n1'), answer('a3', 'p3'), row('n2', 'a2', 'system'), prompt('p4', 'n2')],
      [],
    ],
    ['a late answer to the rewound turn', [prompt('p3', 'n1'), answer('late', 'a2')], ['p2']],
    ['parallel tool calls', [answer('a3', 'a2'), result('r3', 'a3'), result('r2', 'a2'), prompt('p3', 'r3')], []],
    ['a compaction', [row('c', null, 'system'), prompt('s', 'c', { isCompactSummary: true }), prompt('p3', 's')], []],
    [
      'a resume after /exit',
      [prompt('x', 'a2', { promptId: 'p2' }, '<command-name>/exit</command-name>'), prompt('p3', 'a2')],
      [],
    ],
    ['a sidechain', [prompt('s1', null, { isSidechain: true }), prompt('s2', 'n1', { isSidechain: true })], []],
    ['a late row of progress', [row('g', 'a1', 'progress'), prompt('p3', 'g')], []],
    ['a missing row', [prompt('p3', 'lost')], []],
    ['an accepted plan', [prompt('p3', null, { planContent: 'A plan' })], []],
    ['rows that are written again', [...TWO_TURNS, prompt('p3', 'a2')], []],
  ])('with %s, these turns are rewound', async (_, rows, turns) => {
    const path = sandbox().write('session.jsonl', lines([...TWO_TURNS, ...rows]));
    expect(await rewound(path)).toEqual(turns);
    expect(await rewound(path, lines(TWO_TURNS).length)).toEqual(turns);
  });

  test('whatever is rewound, reading turn by turn finds what reading the whole does', async () => {
    const path = sandbox().path('session.jsonl');
    await fc.assert(
      fc.asyncProperty(fc.array(fc.nat(3), { maxLength: 8 }), async (steps) => {
        writeFileSync(path, lines([row('root', null, 'attachment')]));
        const [standing, expected, found] = [[], [], []];
        for (const [at, back] of steps.entries()) {
          const offset = readFileSync(path).length;
          expected.push(...standing.splice(Math.max(0, standing.length - back)));
          const parent = standing.length > 0 ? `end ${standing.at(-1)}` : 'root';
          appendFileSync(path, lines([prompt(`p${at}`, parent), answer(`end p${at}`, `p${at}`)]));
          standing.push(`p${at}`);
          found.push(...(await rewound(path, offset)));
        }
        expect([found, await rewound(path)]).toEqual([expected, expected]);
      }),
      { numRuns: 25 },
    );
  });
});
