// What hooks do while another process holds the store's write lock. No worker starts here, so a test says when the
// spool is replayed.
import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { readGoal } from '../../src/drift/drift-store';
import { answerHook } from '../../src/hosts/answer-hook';
import { forget } from '../../src/jobs/forget';
import { replaySpool } from '../../src/jobs/replay-spool';
import { listMemories } from '../../src/memory/memory-store';
import { openGrove } from '../../src/session/grove';
import { addEntry, listSpool, spoolFolder, spoolPath } from '../../src/session/spool/files';
import { replayWrites } from '../../src/session/spool/replay';
import { MAX_BYTES, MAX_ENTRIES } from '../../src/session/spool/spool-event';
import { openStore, storePath } from '../../src/session/store';
import { cursorTurn, fireCursor, prepareHook } from '../support/cursor-session.mjs';
import { faults } from '../support/faults.mjs';
import { CART, hookedSession, storedMemories } from '../support/hooked-session.mjs';
import { stated } from '../support/limits.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const TAX = {
  prompt: "Raise the tax to 0.2, and don't touch src/old.js",
  answer: 'Raised the tax because the rate changed in January.',
  file: 'src/cart.js',
  from: '0.1',
  to: '0.2',
};
const ROUNDING = { ...TAX, prompt: 'Round the cart total down', answer: 'It rounds down.', from: 'round', to: 'floor' };

function rig(env = {}) {
  const repo = sandbox().repo('shop', { 'src/cart.js': CART, 'payroll/rates.txt': 'forty\n' });
  const holder = openStore(repo.env);
  const grove = openGrove({ ...repo.env, ...env }, 1);
  const replayer = openGrove(repo.env);
  onTestFinished(() => void [holder, grove, replayer].map((open) => open.close()));
  async function fire(...payloads) {
    for (const payload of payloads) await answerHook(grove, 'cursor', JSON.parse(prepareHook(repo, payload).input));
  }
  return {
    repo,
    holder,
    grove,
    fire,
    turn: (script, conversation = 'c1') => cursorTurn(repo, conversation, script),
    lock: () => holder.exec('BEGIN IMMEDIATE'),
    unlock: () => holder.exec('COMMIT'),
    async memories() {
      await replaySpool(replayer);
      return [...listMemories(holder, undefined, false)].reverse();
    },
    spooledText: () =>
      readdirSync(spoolFolder(repo.env))
        .map((name) => readFileSync(spoolPath(repo.env, name), 'utf8'))
        .join(),
  };
}

async function outcome(isLockedAt) {
  const { repo, holder, fire, turn, lock, unlock, memories } = rig();
  for (const [index, payload] of turn(TAX).entries()) {
    if (isLockedAt(index)) lock();
    await fire(payload);
    if (isLockedAt(index)) unlock();
  }
  const lessons = (await memories()).map(({ id, project, created_at, updated_at, ...lesson }) => lesson);
  const { requests, bans } = readGoal(holder, { host: 'cursor', session: 'c1' });
  const counts = ['turn_steps', 'projects'].map((table) => holder.value(`SELECT count(*) FROM ${table}`));
  return {
    lessons,
    requests: requests.map(({ text }) => text),
    bans,
    counts,
    left: listSpool(repo.env),
    faults: faults(repo),
  };
}

test('a lock at any event of a Cursor turn, or at all of them, changes nothing of what is learned', async () => {
  const free = await outcome(() => false);
  expect(free).toMatchObject({
    lessons: [{ task: TAX.prompt, status: 'complete', pins: [{ path: TAX.file }], commands: [{}] }],
    bans: [{ path: 'src/old.js' }],
    counts: [5, 1],
    left: [],
    faults: [],
  });
  for (let event = 0; event < 6; event++) expect(await outcome((index) => index === event), `${event}`).toEqual(free);
  expect(await outcome(() => true)).toEqual(free);
});

test('turns that wait together stay apart, and a follow-up joins a task that the store has', async () => {
  const { fire, turn, lock, unlock, memories } = rig();
  await fire(...turn(TAX));
  lock();
  await fire(...turn({ ...TAX, prompt: 'yes, do that too', answer: 'Made it 0.3.', from: '0.2', to: '0.3' }));
  await fire(...turn(ROUNDING));
  unlock();
  expect(await memories()).toMatchObject([
    { task: TAX.prompt, reasoning_trace: ['Made it 0.3.', TAX.answer] },
    { task: ROUNDING.prompt, reasoning_trace: [ROUNDING.answer] },
  ]);
});

test("each waiting turn takes its own part of the host's transcript", async () => {
  const { repo, grove, lock, unlock, memories } = rig();
  const session = hookedSession(repo, { hooks: false });
  lock();
  for (const { prompt, answer, file, from, to } of [TAX, ROUNDING]) {
    session.prompt(prompt);
    await answerHook(grove, 'claude', session.payload('UserPromptSubmit', { prompt }));
    session.edit(file, from, to);
    session.say(answer);
    await answerHook(grove, 'claude', session.payload('Stop', { last_assistant_message: answer }));
  }
  unlock();
  expect((await memories()).map(({ task, pins }) => [task, pins[0].blocks[0].lines[0]])).toEqual([
    [TAX.prompt, 1],
    [ROUNDING.prompt, 5],
  ]);
});

test('the spool is private, and holds no secret, code, output or private text', async () => {
  const { repo, fire, turn, lock, unlock, memories, spooledText } = rig();
  const key = `ghp_${randomUUID().replaceAll('-', '')}Ab3d`;
  repo.grov('exclude', 'payroll');
  lock();
  const secrets = `${key} <private>wombat</private>\n\`\`\`\nconst quokka = 1;\n\`\`\``;
  await fire(...turn({ ...TAX, prompt: `Raise the tax with ${secrets}`, answer: `Used ${secrets}`, to: 'numbatRate' }));
  await fire(...turn({ ...ROUNDING, prompt: '<private>Ask the wombat</private>', answer: 'The wombat agrees.' }));
  const payroll = { file: 'payroll/rates.txt', from: 'forty', to: 'fifty', answer: 'A wombat earns fifty.' };
  await fire(...turn({ ...payroll, prompt: 'Give everyone a raise this year' }));
  expect(spooledText()).toContain('Raise the tax with');
  expect(spooledText()).not.toMatch(new RegExp(`${key}|wombat|quokka|numbat|fifty|rates\\.txt`));
  const paths = [spoolFolder(repo.env), ...listSpool(repo.env).map(({ name }) => spoolPath(repo.env, name))];
  if (process.platform !== 'win32') expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  unlock();
  expect(await memories()).toMatchObject([{ task: expect.stringContaining('Raise the tax with') }]);
});

test('pauses, exclusions, privacy and the author count as they were when the event happened', async () => {
  const { repo, fire, turn, lock, unlock, memories, spooledText } = rig({ GROV_PRIVATE: '1', GROV_AUTHOR: 'ops' });
  const configure = (settings) => repo.write('../.grov/config.json', settings);
  lock();
  for (const settings of [{ paused: true }, { exclude: [repo.dir] }]) {
    configure(settings);
    await fire(...turn({ ...ROUNDING, prompt: 'Count the wombats in the cart' }, 'c2'));
  }
  configure({});
  await fire(...turn(TAX));
  expect(spooledText()).not.toContain('wombat');
  configure({ paused: true });
  unlock();
  expect(await memories()).toMatchObject([{ task: TAX.prompt, visibility: 'private', author: 'ops' }]);
});

test('an entry whose file outlives its replay is not replayed again, and a damaged one blocks no other', async () => {
  const { repo, holder, grove, fire, turn, lock, unlock, memories } = rig();
  lock();
  await fire(...turn(TAX));
  unlock();
  const [first, second] = listSpool(repo.env);
  const path = spoolPath(repo.env, first.name);
  cpSync(path, `${path}.draft`);
  const text = readFileSync(path);
  replayWrites({ grove, settings: grove.settings() }, first);
  writeFileSync(path, text);
  writeFileSync(spoolPath(repo.env, second.name), '');
  expect(await memories()).toMatchObject([{ task: TAX.prompt, commands: [] }]);
  expect([holder.value('SELECT count(*) FROM turn_steps'), readdirSync(spoolFolder(repo.env))]).toEqual([4, []]);
  expect(faults(repo)).toEqual(['A damaged event was left out.']);
});

test('a process that lives on stores a step once the lock is gone, with no further event', async () => {
  const { holder, fire, turn, lock, unlock } = rig();
  lock();
  await fire(...turn(TAX).slice(0, 3));
  unlock();
  await eventually(() => holder.value('SELECT count(*) FROM turn_steps') === 3);
});

test('a full spool drops the task whose event it has no room for, and says so', async () => {
  expect(stated('Events that wait in the spool')).toEqual([MAX_ENTRIES, MAX_BYTES]);
  const { repo, fire, turn, lock, unlock, memories } = rig();
  await fire(...turn(TAX));
  lock();
  // A file's name gives its size.
  const name = addEntry(repo.env, { event: { host: 'cursor', session: 'c2' }, writes: [] }, 'event');
  cpSync(spoolPath(repo.env, name), spoolPath(repo.env, name.replace(/\.\d+\./, `.${MAX_BYTES}.`)));
  const payloads = turn({ ...ROUNDING, prompt: '<private>Ask the wombat</private>', answer: 'The wombat agrees.' });
  await fire(...payloads.slice(0, 3));
  expect(listSpool(repo.env).map(({ kind }) => kind)).toEqual(['event', 'event', 'gap']);
  unlock();
  await fire(...payloads.slice(3));
  expect(await memories()).toMatchObject([{ task: TAX.prompt, reasoning_trace: [TAX.answer] }]);
  expect(faults(repo)).toEqual([expect.stringContaining('The spool is full')]);
});

test('forgetting a memory takes its words from the spool, and from what the spool then stores', async () => {
  const { repo, holder, grove, fire, turn, lock, unlock, memories, spooledText } = rig();
  await fire(...turn({ ...TAX, prompt: 'Rename the wombat constant', answer: 'The wombat has a better name now.' }));
  const forgotten = await memories();
  lock();
  await fire(...turn({ ...ROUNDING, prompt: 'yes, do that too', answer: 'Rounded the wombat.' }));
  await fire(turn({ prompt: 'Who did the rename of the cart constant?', file: TAX.file }, 'c2')[0]);
  expect(spooledText()).toMatch(/Rounded the wombat.*Rename the wombat/);
  unlock();
  await forget(grove, forgotten, Date.now());
  const files = ['', '-wal'].map((ending) => readFileSync(holder.path + ending, 'latin1'));
  expect([spooledText(), /wombat/.test(files.join()), await memories()]).toEqual(['', false, []]);
  expect(faults(repo)).toEqual([]);
});

test('a turn outlasts a store that cannot be opened, and a command stores it', () => {
  const repo = sandbox().repo('shop', { 'src/cart.js': CART });
  repo.write(storePath(repo.env), 'This is not a database. '.repeat(500));
  for (const payload of cursorTurn(repo, 'c1', TAX)) fireCursor(repo, payload);
  expect(existsSync(spoolFolder(repo.env))).toBe(true);
  repo.write(storePath(repo.env), '');
  expect(storedMemories(repo)).toMatchObject([{ task: TAX.prompt, status: 'complete', freshness: 'current' }]);
});

test('what the end of a turn could not store is stored by a worker, also with no turn to capture', async () => {
  const { repo, holder, turn, lock, unlock } = rig();
  repo.grov('config', 'memory', 'off');
  const payloads = turn(TAX);
  const stop = payloads.findIndex(({ hook_event_name: name }) => name === 'stop');
  for (const payload of payloads.slice(0, stop)) fireCursor(repo, payload);
  lock();
  fireCursor(repo, payloads[stop]);
  expect(listSpool(repo.env)).toMatchObject([{ kind: 'event' }]);
  unlock();
  await eventually(() => listSpool(repo.env).length === 0);
  expect(holder.value('SELECT count(*) FROM live_sessions')).toBe(1);
});
