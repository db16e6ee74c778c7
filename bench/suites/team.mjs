import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { hookedSession } from '../../tests/support/hooked-session.mjs';
import { postgresFolder, startPostgres } from '../../tests/support/postgres.mjs';
import { createSandbox, eventually, finished } from '../../tests/support/sandbox.mjs';
import { laptop, note, startServer } from '../../tests/support/team.mjs';
import { againstNode, median, percentile, timeOnce } from '../measure.mjs';

const MEMORIES = 20_000;
const BATCH = 500;
const DELIVERIES = 40;

const SYLLABLES = 'ba ce di fo gu ha je ki lo mu na pe qui ro su ta ve wi xo zu'.split(' ');
/** One of 8,000 words, a few of them common and most rare. */
const word = () =>
  [...Math.floor(8000 ** Math.random()).toString(20)].map((digit) => SYLLABLES[Number.parseInt(digit, 20)]).join('');
const words = (count) => Array.from({ length: count }, word).join(' ');
const span = () => [9, Math.floor(Math.random() * 2 ** 32), 1];

/** A finished task of about 1 KB, pinned to one file. */
function task(project) {
  const path = `src/${word()}/${word()}.ts`;
  const block = {
    lines: [10, 14],
    whole: span(),
    parts: [span(), span(), span(), span()],
    absent: [span()],
    removed: [1],
  };
  const fields = { kind: 'turn', host: 'claude', reasoning_trace: [words(20), words(20), words(15)] };
  const code = { files: [{ path, action: 'changed', lines: [[10, 14]] }], pins: [{ path, blocks: [block] }] };
  return note(words(8), { ...fields, ...code }, project);
}

async function grov(repo, ...args) {
  const { status, stderr } = await repo.runAsync('grov', args);
  if (status !== 0) throw new Error(stderr);
}

const openStore = (folder) => new DatabaseSync(`${folder}/memory.db`, { timeout: 20_000 });
const countMemories = (db) => db.prepare('SELECT coalesce(max(key), 0) AS count FROM memories').get().count;

/** From the start of the process that captures a turn until the memory is in a teammate's store. */
async function deliveries(lead, peer) {
  for (const repo of [lead, peer]) hookedSession(repo).hook('SessionStart', { source: 'startup' });
  const store = openStore(peer.box.path('.grov'));
  const samples = [];
  for (let run = 0; run < DELIVERIES + 3; run++) {
    const session = hookedSession(lead);
    const name = `f${randomUUID().slice(0, 8)}`;
    session.prompt(`Add the function ${name} to the cart`);
    session.write(`src/${name}.js`, `export const ${name} = () => ${run};\n`);
    session.say(`Added ${name}, because the cart needs it.`);
    const before = countMemories(store);
    const stop = JSON.stringify(session.payload('Stop', { last_assistant_message: 'Added.' }));
    samples.push(
      await timeOnce(async () => {
        finished(lead.start('hook', ['claude']), stop);
        for (const deadline = Date.now() + 30_000; countMemories(store) === before; await sleep(2))
          if (Date.now() > deadline) throw new Error('The memory did not arrive.');
      }),
    );
    await sleep(100);
  }
  store.close();
  return samples.slice(3);
}

async function promptHook(repo) {
  const session = hookedSession(repo);
  return againstNode(repo.env, 21, () => session.prompt('Which colour has the sky above the harbour?'));
}

async function measure(report, database, env, timesPromptHook) {
  const boxes = [];
  const box = () => boxes[boxes.push(createSandbox()) - 1];
  const home = box();
  const server = await startServer(home, { env });
  try {
    const owner = await server.found('acme', 'Owner');
    const lead = laptop(box(), 'Lead', await owner.invite());
    const peer = laptop(box(), 'Peer', await owner.invite());
    if (timesPromptHook) report('Prompt hook, before the project is shared', await promptHook(lead));
    for (const repo of [lead, peer]) await grov(repo, 'sync', '--enable');
    const samples = await deliveries(lead, peer);
    const delivery = {
      value: percentile(samples, 0.95),
      unit: 'ms',
      note: `median ${median(samples).toFixed(0)} ms`,
    };
    report(`${database}: from a turn's end to a teammate's store, p95`, delivery);
    if (timesPromptHook) report('Prompt hook, with the project shared', await promptHook(lead));
    for (const repo of [lead, peer]) await grov(repo, 'logout');

    const [project] = (await owner.call('GET', '')).body.projects;
    for (let sent = 0; sent < MEMORIES; sent += BATCH)
      await owner.push(...Array.from({ length: BATCH }, () => task(project)));
    const replica = openStore(home.path(`.grov/server/replicas/${owner.team}`));
    await eventually(() => countMemories(replica) >= MEMORIES + DELIVERIES + 3, 600_000).finally(() => replica.close());
    const guest = laptop(box(), 'Guest', await owner.invite());
    const ms = await timeOnce(() => finished(guest.start('grov', ['sync', '--enable'])));
    const store = openStore(guest.box.path('.grov'));
    if (countMemories(store) < MEMORIES) throw new Error(`Only ${countMemories(store)} memories arrived.`);
    store.close();
    report(`${database}: a new member pulls and indexes 20,000 memories`, { value: ms / 1000, unit: 's' });
  } finally {
    await server.stop('SIGKILL');
    for (const { remove } of boxes) remove();
  }
}

export default async function team(report) {
  await measure(report, 'SQLite', {}, true);
  if (!postgresFolder()) return console.log('  PostgreSQL is not installed, so it is not measured.');
  const postgres = await startPostgres();
  try {
    await measure(report, 'PostgreSQL', { DATABASE_URL: await postgres.database() }, false);
  } finally {
    await postgres.remove();
  }
}
