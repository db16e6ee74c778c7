// How long each large job keeps the write lock from the hooks, at 100,000 memories, and what a forget leaves behind.
import { readdirSync, readFileSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { cursorTurn, prepareHook } from '../../tests/support/cursor-session.mjs';
import { jobsDone } from '../../tests/support/gro.mjs';
import { CART, hookedSession } from '../../tests/support/hooked-session.mjs';
import { createSandbox, eventually } from '../../tests/support/sandbox.mjs';
import { laptop, note, startServer } from '../../tests/support/team.mjs';
import { multiply } from '../interfaces/records.mjs';
import { createLanguage, sourcePath } from '../made-up.mjs';
import { timeOnce } from '../measure.mjs';
import { jsonLines } from '../recall/data.mjs';
import { TARGETS } from '../targets.mjs';

const MEMORIES = 100_000;
const OLD_SESSIONS = 10_000;
const FORGETS = 10;
const TEAM_MEMORIES = 2000;
const SESSIONS = 20;
const TURNS = 3;
const PROBE_MS = 2;

async function grov(repo, ...args) {
  const { status, stderr } = await repo.runAsync('grov', args);
  if (status !== 0) throw new Error(`grov ${args.join(' ')}: ${stderr}`);
}

/** The longest time for which another writer could not begin. Transactions with no pause between them count as one. */
async function longestLock(box, work) {
  const db = new DatabaseSync(box.path('.grov/memory.db'));
  let longest = 0;
  let since;
  function probe() {
    try {
      db.exec('BEGIN IMMEDIATE; ROLLBACK');
      longest = Math.max(longest, performance.now() - (since ?? performance.now()));
      since = undefined;
    } catch {
      since ??= performance.now();
    }
  }
  const timer = setInterval(probe, PROBE_MS);
  try {
    const ms = await timeOnce(work);
    probe();
    return { value: longest, unit: 'ms', ...TARGETS.longestLockAt100kMs, note: `in ${(ms / 1000).toFixed(1)} s` };
  } finally {
    clearInterval(timer);
    db.close();
  }
}

const marker = (n) => `wombat${n}x`;
const memoryId = (n) => `memory-${String(n).padStart(6, '0')}`;

function records({ words, skewed }) {
  return Array.from({ length: MEMORIES }, (_, n) => ({
    id: memoryId(n),
    task: `${words(8)} ${marker(n)}`,
    // One in twenty is too long for one page.
    reasoning_trace: [words(20), words(20), words(n % 20 ? 40 : 500)],
    files: [{ path: sourcePath(skewed(5000)), action: 'changed', lines: [[10, 20]] }],
    ...(n < 500 && { host: 'claude', session: 'long-session' }),
  }));
}

async function addOldSessions(box, repo, prompt) {
  const session = hookedSession(repo, { transcript: false });
  session.hook('SessionStart', { source: 'startup' });
  session.turn(prompt, 'Done, because it was asked for.', (agent) => agent.run('npm test'));
  await jobsDone(box);
  const db = new DatabaseSync(box.path('.grov/memory.db'), { timeout: 20_000 });
  const old = { id: 'NULL', session: "'old-' || n", at: '1', seen_at: '1' };
  for (const table of ['live_sessions', 'turn_steps', 'briefings', 'captures', 'drift_goals', 'drift_watches'])
    multiply(db, table, `session = '${session.id}'`, OLD_SESSIONS, old);
  db.close();
}

const storedBytes = (box) =>
  readdirSync(box.path('.grov'))
    .filter((name) => name.startsWith('memory.db'))
    .map((name) => readFileSync(box.path(`.grov/${name}`)));

async function forgets(box, repo, report) {
  const chosen = Array.from({ length: FORGETS }, (_, n) => 1000 + n * 9010);
  const times = [];
  const lock = await longestLock(box, async () => {
    for (const n of chosen) times.push(await timeOnce(() => grov(repo, 'forget', memoryId(n))));
  });
  report(`grov forget, the slowest of ${FORGETS}`, {
    value: Math.max(...times),
    unit: 'ms',
    ...TARGETS.forgetAt100kMs,
  });
  report('Longest lock: grov forget', lock);
  const files = storedBytes(box);
  const isStored = (n) => files.some((bytes) => bytes.includes(marker(n)));
  if (!isStored(1001)) throw new Error('The search for traces finds nothing, not even a stored memory.');
  report('Forgotten memories with a trace in the files', {
    value: chosen.filter(isStored).length,
    unit: '',
    ...TARGETS.tracesAfterForget,
  });
}

async function teamWork(box, repo, owner, { words }, report) {
  await grov(repo, 'sync', '--enable');
  // The server learns of a project with its first memory.
  await grov(repo, 'remember', 'Prices are whole cents');
  await grov(repo, 'sync');
  const [project] = (await owner.call('GET', '')).body.projects;
  const notes = Array.from({ length: TEAM_MEMORIES }, () => note(words(8), { reasoning_trace: [words(60)] }, project));
  // The listener may get there before the command does, so the pushes are part of what is watched.
  const receive = (changes, isStored) =>
    longestLock(box, async () => {
      for (let at = 0; at < changes.length; at += 500) await owner.push(...changes.slice(at, at + 500));
      await grov(repo, 'sync');
      const shown = await repo.runAsync('grov', ['show', notes[199].record.id]);
      if ((shown.status === 0) !== isStored) throw new Error('The changes did not arrive.');
    });
  const retractions = notes.slice(0, 200).map(({ record }) => ({ kind: 'retract', id: record.id }));
  report('Longest lock: pulling 2,000 memories', await receive(notes, true));
  report('Longest lock: pulling 200 retractions, with their scrub', await receive(retractions, false));
  await grov(repo, 'logout');
}

async function busySessions(box, report) {
  const sessions = Array.from({ length: SESSIONS }, (_, n) => n);
  const repo = box.repo('busy', Object.fromEntries(sessions.map((n) => [`cart${n}.js`, CART])));
  async function work(n) {
    for (let turn = 1; turn <= TURNS; turn++) {
      const change = { file: `cart${n}.js`, from: `0.${turn}`, to: `0.${turn + 1}` };
      const script = { prompt: `Raise the tax of cart ${n} to ${change.to}`, answer: 'Raised it.', ...change };
      for (const payload of cursorTurn(repo, `c${n}`, script))
        await repo.runAsync('hook', ['cursor'], prepareHook(repo, payload));
    }
  }
  await Promise.all(sessions.map(work));
  await eventually(() => !readdirSync(box.at('.grov/spool').dir).length);
  const whole = JSON.parse(repo.grov('status', '--json', '-n', '1000')).filter(
    ({ status, freshness }) => status === 'complete' && freshness !== 'unpinned',
  );
  report(`Turns lost of ${SESSIONS * TURNS}, in ${SESSIONS} busy Cursor sessions`, {
    value: SESSIONS * TURNS - whole.length,
    unit: '',
    ...TARGETS.turnsLostToLocks,
  });
}

export default async function locks(report) {
  const [box, serverBox] = [createSandbox(), createSandbox()];
  const server = await startServer(serverBox);
  try {
    const owner = await server.found('acme', 'Owner');
    const repo = laptop(box, 'Dev', await owner.invite());
    const language = createLanguage(5);
    const memories = records(language);
    const file = box.write('records.jsonl', jsonLines(memories));
    repo.grov('status');
    const measure = async (name, ...args) =>
      report(`Longest lock: ${name}`, await longestLock(box, () => grov(repo, ...args)));
    await measure('importing 100,000 memories', 'import', file);
    await addOldSessions(box, repo, `${memories[777].task} ${memories[777].reasoning_trace[0]}`);
    await forgets(box, repo, report);
    await measure('grov private, for a session of 500 memories', 'private', '--session', 'long-session');
    await measure('grov reindex', 'reindex');
    await measure('grov gc, with 10,000 old sessions and an old index', 'gc');
    await teamWork(box, repo, owner, language, report);
    await busySessions(box, report);
  } finally {
    await server.stop('SIGKILL');
    for (const { remove } of [box, serverBox]) remove();
  }
}
