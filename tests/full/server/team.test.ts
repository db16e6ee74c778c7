// The team server with a real PostgreSQL and the real Claude Code.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { addProject } from '../../../src/base/project';
import { openChat } from '../../../src/chat/store';
import { newMemory } from '../../../src/memory/memory';
import { addMemories } from '../../../src/memory/memory-store';
import { openStore } from '../../../src/session/store';
import { createClient } from '../../../src/sync/client';
import { saveLink } from '../../../src/sync/links';
import { pull } from '../../../src/sync/pull';
import { pushMemories } from '../../../src/sync/push';
import { shareProject } from '../../../src/sync/sharing';
import { startProvider } from '../../fakes/provider.mjs';
import { CLIENTS, runClient, scripted } from '../../support/clients.mjs';
import { verifiedPart } from '../../support/hooked-session.mjs';
import { startPostgres } from '../../support/postgres.mjs';
import { eventually, finished, program } from '../../support/sandbox.mjs';
import { note, PROJECT, request } from '../../support/team.mjs';
import { serverRules } from '../../support/team-rules.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';
import { grov, memories, testServer, twoClones } from '../../support/test-team.mjs';

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.remove());

const onPostgres = async () => ({ DATABASE_URL: await postgres.database() });

describe('on PostgreSQL', () => serverRules(onPostgres));

test('a database that will not do is refused at the start, with the reason', async () => {
  const taken = await onPostgres();
  await postgres.query(taken.DATABASE_URL, 'CREATE TABLE users (email TEXT)');
  await expect(testServer({ env: taken })).rejects.toThrow("another program's database");
  await postgres.query(taken.DATABASE_URL, `CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0`);
  const DATABASE_URL = taken.DATABASE_URL.replace(/test\d+\?/, 'latin?');
  await expect(testServer({ env: { DATABASE_URL } })).rejects.toThrow('its encoding is LATIN1');
});

test('writers take turns also where transactions are serializable by default', async () => {
  const env = { ...(await onPostgres()), PGOPTIONS: '-c default_transaction_isolation=serializable' };
  const owner = await (await testServer({ env })).found('acme', 'Owner');
  await Promise.all(Array.from({ length: 20 }, (_, n) => owner.push(note(`Note ${n}`))));
  expect(await owner.pull()).toHaveLength(20);
});

async function claudeTurn(repo, prompt, steps) {
  const provider = await startProvider(scripted('claude', steps));
  const result = await runClient('claude', repo, { url: provider.url, prompt }).finally(provider.close);
  expect(result.status, result.stderr).toBe(0);
  return JSON.stringify(provider.requests.at(-1).body);
}

test.each([
  ['SQLite', async () => ({})],
  ['PostgreSQL', onPostgres],
])("on %s, a memory captured in one clone briefs Claude Code in a teammate's", async (_, environment) => {
  const { lead, peer } = await twoClones({ env: await environment() });
  for (const repo of [lead, peer]) await grov(repo, 'init', 'claude');
  const { read, edit } = CLIENTS.claude.steps;
  const file = lead.path('src/cart.js');
  const answer = { text: 'Raised the tax to 0.2 because the rate changed in January.' };
  await claudeTurn(lead, 'Raise the tax in the cart to 0.2', [read(file), edit(file, '0.1', '0.2'), answer]);
  peer.write('src/cart.js', lead.read('src/cart.js'));
  // The peer runs no command: a session is what starts the listening.
  await claudeTurn(peer, 'Hello', [{ text: 'Hello.' }]);
  await eventually(async () => (await memories(peer)).length > 0);
  const sent = await claudeTurn(peer, 'Why did we raise the tax in the cart?', [{ text: 'OK.' }]);
  expect(verifiedPart(sent)).toMatch(/the rate changed in January.*by Lead in claude/);
});

test('over HTTPS a client signs in only to a server that it can trust', async () => {
  const box = sandbox();
  const made = '-x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=grove -days 1'.split(' ');
  execFileSync('openssl', ['req', ...made, '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: box.dir,
    stdio: 'ignore',
  });
  const server = await testServer({ args: ['--tls-cert', 'cert.pem', '--tls-key', 'key.pem'] }, box);
  const login = ['login', (await server.invite('acme')).url, '--name', 'Lead'];
  expect((await box.runAsync('grov', login)).stderr).toMatch(/Cannot reach https:.*certificate/);
  const env = { NODE_EXTRA_CA_CERTS: box.path('cert.pem'), GROVE_NO_KEYCHAIN: '1' };
  expect((await box.runAsync('grov', login, { env })).stdout).toContain('Signed in to https://');
});

test.runIf(process.platform === 'linux')('the token goes in the keychain where there is one', async () => {
  const { url } = await (await testServer()).invite('acme');
  const box = sandbox();
  // A session bus and a keychain of the test's own, which end with the script.
  const steps = `echo -n pass | gnome-keyring-daemon --unlock --components=secrets > /dev/null
    node "$0" login "$1" --name Lead && node "$0" team`;
  const options = { cwd: box.dir, env: { ...box.env, XDG_RUNTIME_DIR: box.at('run').dir } };
  const { stdout, stderr } = await finished(
    spawn('dbus-run-session', ['sh', '-c', steps, program('grov'), url], options),
  );
  expect(stderr).toContain('The token is in the system keychain.');
  expect(stdout).toContain('Lead  member  @lead/');
  expect(box.read('.grov/login.json')).not.toContain('grove_');
});

test('a write that commits late is not skipped, and a removal on one node ends a stream on another', async () => {
  const env = await onPostgres();
  const [one, two] = await Promise.all([testServer({ env }), testServer({ env })]);
  const lead = await one.found('acme', 'Lead');
  const peer = await lead.add('Peer');
  const onTwo = (method, path, body?) => request(two.url, peer.token, method, `/api/teams/${peer.team}${path}`, body);
  const listen = ({ seq, at }) => onTwo('GET', `/log?seq=${seq}&at=${at}&wait=25&topic=${PROJECT.id}`);
  let { next } = (await onTwo('GET', '/log')).body;

  // The first write is held at its commit, with its entry numbered and written.
  const gate = new pg.Client(env.DATABASE_URL);
  await gate.connect();
  onTestFinished(() => gate.end());
  await gate.query(`SELECT pg_advisory_lock(1);
    CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON entries INITIALLY DEFERRED
      FOR EACH ROW WHEN (new.body LIKE '%Late%') EXECUTE FUNCTION hold()`);
  const late = lead.push(note('Late'));
  await eventually(async () => (await gate.query('SELECT 1 FROM pg_locks WHERE NOT granted')).rowCount);
  const early = onTwo('POST', '/log', { changes: [note('Early')], now: Date.now() });
  const opened = sleep(1000).then(() => gate.query('SELECT pg_advisory_unlock(1)'));
  const seen = [];
  while (!seen.includes('Early')) {
    const { body } = await listen(next);
    seen.push(...body.entries.map(([, { record }]) => record.task));
    next = body.next;
  }
  await Promise.all([late, early, opened]);
  expect(seen).toEqual(['Late', 'Early']);

  const waiting = listen(next);
  await sleep(200);
  await lead.call('DELETE', `/members/${peer.id}`);
  expect((await waiting).status).toBe(403);
});

test('with 200 clients writing to two nodes, a killed node and a crashed database lose and double nothing', async () => {
  const [CLIENT_COUNT, ROUNDS] = [200, 3];
  const env = await onPostgres();
  const nodes = await Promise.all([testServer({ env }), testServer({ env })]);
  const owner = await nodes[0].found('acme', 'Owner');
  const { team } = owner;
  const box = sandbox();
  const chat = openChat(box.env);
  const clients = [];
  onTestFinished(() => [chat, ...clients.map(({ replica }) => replica.db)].forEach((db) => void db.close()));
  let [acknowledged, failures, lostAnswers] = [0, 0, 0];
  for (let n = 0; n < CLIENT_COUNT; n++) {
    const user = await owner.add(`Member ${n}`);
    const db = openStore({ GROV_HOME: box.path(`store${n}`) });
    addProject(db, { id: 'shop', name: 'shop' }, ['remote:example.com/shop']);
    saveLink(db, { id: team, name: 'acme' });
    shareProject(db, team, 'remote:example.com/shop', 0);
    // As a load balancer would: another node after a failure. Some answers are lost on their way back, too.
    let turn = n;
    async function call(...args) {
      try {
        const answer = await createClient({ server: nodes[turn % 2].url, token: user.token })(...args);
        if (args[0] === 'POST' && ++lostAnswers % 10 === 0) throw new Error('The answer was lost.');
        return answer;
      } catch (error) {
        if (!/was lost/.test(error.message)) failures++;
        turn++;
        throw error;
      }
    }
    clients.push({ replica: { env: box.env, db, chat, exclude: () => [], isInUse: () => true }, user, call });
  }
  const persist = (work) => eventually(() => work().then(Array.of, () => sleep(300)), 400_000);

  const written = [];
  async function write(client, n) {
    for (let round = 0; round < ROUNDS; round++) {
      const [id, created_at] = [randomUUID(), new Date().toISOString()];
      written.push(id);
      const fields = { project: 'shop', kind: 'note', host: 'grov', task: `Note ${round} of ${n}` };
      addMemories(client.replica.db, [newMemory({ id, created_at, ...fields })]);
      await persist(() => pushMemories(client, team));
      acknowledged++;
      if (round === n % 10) await persist(() => pull(client, team));
    }
  }
  async function disturb() {
    await eventually(() => acknowledged >= 100, 200_000);
    await nodes[0].stop('SIGKILL');
    await eventually(() => acknowledged >= 250, 200_000);
    await postgres.crash();
    expect(acknowledged).toBeLessThan(CLIENT_COUNT * ROUNDS);
    expect((await request(nodes[1].url, undefined, 'GET', '/health')).status).toBe(503);
    await postgres.start();
  }
  await Promise.all([disturb(), ...clients.map(write)]);
  expect(failures).toBeGreaterThan(0);

  const log = await postgres.query(env.DATABASE_URL, 'SELECT seq::int, kind, subject FROM entries ORDER BY seq');
  expect(log.map(({ seq }) => seq)).toEqual(log.map((_, at) => at + 1));
  written.sort();
  expect(log.flatMap(({ kind, subject }) => (kind === 'memory' ? subject : [])).sort()).toEqual(written);
  const readTasks = (db) => db.all(`SELECT id, record ->> 'task' AS task FROM memories ORDER BY id`);
  for (const client of clients) {
    await persist(() => pull(client, team));
    expect(JSON.stringify(readTasks(client.replica.db))).toBe(JSON.stringify(readTasks(clients[0].replica.db)));
  }
  expect(readTasks(clients[0].replica.db).map(({ id }) => id)).toEqual(written);
  const copy = openStore({ GROV_HOME: nodes[1].box.path(`.grov/server/replicas/${team}`) });
  onTestFinished(() => copy.close());
  await eventually(() => readTasks(copy).length === written.length);
}, 600_000);
