import { expect, onTestFinished, test } from 'vitest';
import { estimateTokens } from '../../src/base/text';
import { readClaudeTranscript } from '../../src/hosts/transcripts/claude';
import { listMemories } from '../../src/memory/memory-store';
import { openVerifier } from '../../src/memory/pins/verify';
import { openGrove } from '../../src/session/grove';
import { handleEvent } from '../../src/session/handle-event';
import { importRecords } from '../../src/session/import/records';
import { MEMORY_TOOLS } from '../../src/tools/memory-tools';
import { CART, hookedSession, storedMemories } from '../support/hooked-session.mjs';
import { CAPPED, stated } from '../support/limits.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const code = (lines) => times(lines, (n) => `export const amount${n} = ${n};\n`).join('');

/** A project with Grove in this process. Each turn is of a new session, unless it names one. */
function project(files = {}) {
  const repo = sandbox().repo('shop', files);
  const grove = openGrove({ ...repo.env, GROV_AUTHOR: 'author' }, undefined, { chat: false, drift: false });
  onTestFinished(grove.close);
  let count = 0;
  async function turn(prompt, answer, work = async () => {}, session = `session ${count}`) {
    const source = { host: 'test', session, turn: `turn ${count++}`, cwd: repo.dir };
    const send = (body) => handleEvent(grove, { ...source, at: Date.now(), ...body });
    const { context } = await send({ type: 'prompt', text: prompt, origin: 'human' });
    await work(async (tool) => (await send({ type: 'afterTool', tool: { name: 'tool', ...tool } })).context);
    await send({ type: 'stop', text: answer });
    return { context, memory: [...listMemories(grove.db, undefined, false)].find((one) => one.session === session) };
  }
  const call = (name, input) => MEMORY_TOOLS.find((tool) => tool.name === name).run({ grove, cwd: repo.dir }, input);
  const add = (rows) =>
    importRecords(
      grove,
      rows.map((row) => ({ row, where: 'here' })),
      repo.dir,
    );
  return { repo, grove, turn, call, add };
}

test('a briefing, and all that a session is told', async () => {
  const [memories, commits, tokens] = stated('Briefing');
  const [total] = stated('Briefings and file notes between compactions');
  const { turn, add } = project();
  const record = (topic, n, length) => ({
    task: `Tune the ${topic} batch ${'abcdefghij'[n % 10]}${n}x`,
    reasoning_trace: [times(length, (word) => `w${n}v${word}`).join(' ')],
    constraints: [`Never ${times(length, (word) => `c${n}v${word}`).join(' ')}`],
  });
  await add(times(10, (n) => record('quokka', n, 2)));
  await add(times(10, (n) => ({ ...record('wombat', n, 2), kind: 'commit', commit: `${n}` })));
  await add(times(60, (n) => record('numbat', n, 80)));
  const told = async (topic, session) => (await turn(`Tune the ${topic} batch`, '', undefined, session)).context ?? '';
  expect((await told('quokka')).match(/\[Task: Tune the quokka/g)).toHaveLength(memories);
  expect((await told('wombat')).match(/^Done: commit/gm)).toHaveLength(commits);
  const sizes = [];
  for (let n = 0; n < 10; n++) sizes.push(estimateTokens(await told('numbat', 'long')));
  expect(Math.max(...sizes)).toBeLessThanOrEqual(tokens);
  const sum = sizes.reduce((a, b) => a + b);
  expect([sum <= total, sum > total - tokens, sizes.at(-1)]).toEqual([true, true, 0]);
});

test('file notes', async () => {
  const [notes, lines] = stated('File notes');
  const { turn, add } = project();
  const paths = times(notes + 1, (n) => `part${n}.js`);
  await add(
    paths.flatMap((path) => times(lines + 1, (n) => ({ task: `Rule ${n}`, kind: 'note', files_touched: [path] }))),
  );
  const counts = [];
  const touch = (some) => async (tool) => {
    for (const path of some) counts.push((await tool({ reads: [{ path }] }))?.split('\n').length);
  };
  await turn('hello', '', touch(paths), 'one');
  await turn('hello', '', touch(paths.slice(-1)), 'one');
  expect(counts).toEqual([...times(notes, () => lines), undefined, lines]);
});

test('a captured request and answer', async () => {
  const [[request], [answer]] = [stated('A captured request'), stated('A captured answer')];
  const { turn } = project();
  const ending = (length) => `Explain the ${'lengthy '.repeat(length)}`.slice(0, length - 5).concat('. End');
  expect((await turn(ending(request), 'It is a long story, which I will spare you now.')).memory.goal).toBe(
    ending(request),
  );
  expect((await turn(ending(request + 1), 'It is a long story, which I will spare you now.')).memory.goal).not.toMatch(
    /End$/,
  );
  const trace = async (length) => (await turn('Explain the cart', ending(length))).memory.reasoning_trace;
  expect(await trace(answer)).toContain('End');
  expect(await trace(answer + 1)).not.toContain('End');
});

test('a captured task', async () => {
  const limits = stated('A captured task');
  const answer = times(50, (n) => `- I chose option ${n} because it fits.`).join('\n');
  const { memory } = await project().turn('Survey the options', answer, async (tool) => {
    for (let n = 0; n < 50; n++) await tool({ command: `check ${n}`, failed: true, error: 'Error' });
    await tool({ reads: times(50, (n) => ({ path: `part${n}.js` })) });
  });
  expect([memory.reasoning_trace, memory.decisions, memory.commands, memory.files].map(({ length }) => length)).toEqual(
    limits,
  );
});

test("a turn's edits through the shell", async () => {
  const [files, lines, bytes] = stated("A turn's edits through the shell");
  async function pinned(count, content) {
    const { repo, turn } = project();
    const { memory } = await turn('Generate the amounts', 'Generated them.', (tool) => {
      for (let n = 0; n < count; n++) repo.write(`part${n}.js`, content);
      return tool({ command: './generate.sh', failed: false });
    });
    return memory.pins.length;
  }
  expect([await pinned(files, code(1)), await pinned(files + 1, code(1))]).toEqual([files, 0]);
  expect([await pinned(1, code(lines)), await pinned(1, code(lines + 1))]).toEqual([1, 0]);
  expect([await pinned(1, code(1).padEnd(bytes)), await pinned(1, code(1).padEnd(bytes + 1))]).toEqual([1, 0]);
});

test('a file that an answer names without a line', async () => {
  const [lines] = stated('A file that an answer names without a line');
  const { turn } = project();
  const pinned = async (text) =>
    (
      await turn('Where are the amounts?', 'They are in amounts.js.', (tool) =>
        tool({ reads: [{ path: 'amounts.js', text }] }),
      )
    ).memory.pins.length;
  expect([await pinned(code(lines)), await pinned(code(lines + 1))]).toEqual([1, 0]);
});

test('subagents of subagents', async () => {
  const [depth] = stated('Subagents of subagents');
  const repo = sandbox().at('shop');
  const session = hookedSession(repo, { hooks: false });
  session.tool('Agent', {}, { agentId: 'self', status: 'completed' });
  // Its own file calls it again.
  repo.write(session.path.replace('.jsonl', '/subagents/agent-self.jsonl'), repo.read(session.path));
  let calls = 0;
  for await (const { type, agent } of readClaudeTranscript(session.path, { offset: 0, torn: 0 }))
    calls += Number(type === 'beforeTool' && !!agent);
  expect(calls).toBe(depth);
});

test('a note, its files, and a pinned file', async () => {
  const [[length], [files], [bytes]] = ['A note or correction', "Files of an agent's note", 'A pinned file'].map(
    stated,
  );
  const { repo, grove, call } = project({ 'a.js': CART.padEnd(bytes) });
  const note = (text, count = 0) => call('memory_remember', { text, files: times(count, () => 'a.js:1') });
  await note('Prices are in cents', 1);
  const [memory] = listMemories(grove.db, undefined, false);
  const freshness = async () => (await openVerifier(repo.dir, repo.env)(memory)).freshness;
  expect(await freshness()).toBe('current');
  repo.write('a.js', CART.padEnd(bytes + 1));
  expect(await freshness()).not.toBe('current');
  await expect(note('Prices are in cents', 1)).rejects.toThrow('too large to pin');

  repo.write('a.js', CART);
  expect(await note('a '.repeat(length / 2), files)).toMatch(/^Remembered/);
  await expect(note('a'.repeat(length + 1))).rejects.toThrow(`${length} characters at most`);
  await expect(call('memory_correct', { id: memory.id, text: 'a'.repeat(length + 1) })).rejects.toThrow('at most');
  await expect(note('Prices', files + 1)).rejects.toThrow(`${files} items`);
});

test('a commit', () => {
  const [files, lines] = stated('A commit');
  const repo = sandbox().repo();
  for (const count of [files, files + 1]) {
    for (let n = 0; n < count; n++) repo.write(`${count}/part${n}.js`, code(1));
    repo.commit(`Add ${count} files`);
  }
  for (const count of [lines, lines + 1]) {
    repo.write(`${count}.js`, code(count));
    repo.commit(`Add ${count} lines`);
  }
  expect(repo.run('grov', ['import', '--git'], CAPPED).status).toBe(0);
  expect(
    storedMemories(repo, '--commits')
      .map(({ task }) => task)
      .sort(),
  ).toEqual([`Add ${files} files`, `Add ${lines} lines`]);
});

test('`grov recall --limit`', () => {
  const [most] = stated('`grov recall --limit`');
  const repo = sandbox().repo();
  const [at, past] = [most, most + 1].map((limit) =>
    repo.run('grov', ['recall', 'tax', '--limit', `${limit}`], CAPPED),
  );
  expect([at.status, past.status, past.stderr]).toEqual([0, 1, expect.stringContaining(`1 to ${most}`)]);
});
