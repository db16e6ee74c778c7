import { cpSync, existsSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hookedSession, raiseTax, verifiedPart } from '../support/hooked-session.mjs';
import { useRealProcesses } from '../support/runners.mjs';
import { eventually } from '../support/sandbox.mjs';
import { laptop } from '../support/team.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { bytesUnder, grov, memories, testServer, twoClones } from '../support/test-team.mjs';

const tasks = async (repo) => (await memories(repo)).map(({ task }) => task).sort();
const remember = async (repo, ...args) => JSON.parse(await grov(repo, 'remember', '--json', ...args)).id;
const status = async (repo) => JSON.parse(await grov(repo, 'sync', '--status', '--json'));
async function syncInTurn(...repos) {
  for (const repo of repos) await grov(repo, 'sync');
}

test("a finished turn reaches a teammate's live session by itself, and is checked against their checkout", async () => {
  const { lead, peer } = await twoClones();
  const ask = () => hookedSession(peer).prompt('Why did we raise the tax rate in the cart?').context;
  hookedSession(peer).hook('SessionStart', { source: 'startup' });
  raiseTax(lead);
  await eventually(async () => (await memories(peer)).length > 0);
  expect(ask()).toMatch(/DOES NOT CONFIRM[\s\S]*by Lead/);
  peer.write('src/cart.js', lead.read('src/cart.js'));
  expect(verifiedPart(ask())).toMatch(/because the rate changed in January[\s\S]*by Lead in claude/);
  expect((await memories(lead))[0]).toMatchObject({ author: 'dev', revision: 1 });
  expect((await status(peer)).listening).toBe(true);
  await grov(peer, 'logout');
  await eventually(async () => !(await status(peer)).listening);
});

test('only notes and finished, pinned tasks leave, with no prompt, secret or path', async () => {
  const server = await testServer();
  const owner = await server.found('acme', 'Operator');
  const lead = laptop(sandbox(), 'Lead', await owner.invite());
  await remember(lead, 'An EARLIER note');
  const enabled = await grov(lead, 'sync', '--enable', '--team', owner.team);
  expect(enabled).toMatch(/looks like this[\s\S]*1 earlier memory could be shared/);

  const session = hookedSession(lead);
  session.turn(
    'Raise the tax to 0.2 in the cart. Never tell CUSTOMERX about it.\nThe SECONDLINE has more.',
    `Raised it in ${lead.path('src/cart.js')}, as /var/log/shop/tax.log asked. DB_PASSWORD=hunter22 was not needed.`,
    () => session.edit('src/cart.js', '0.1', '0.2'),
  );
  hookedSession(lead).turn('What is an UNPINNED monad?', 'A monoid in the category of endofunctors, as they say.');
  const partial = hookedSession(lead);
  partial.prompt('Write the PARTIAL report module');
  partial.write('src/report.js', 'export const report = () => 1;\n');
  partial.hook('SessionEnd');
  const secret = hookedSession(lead, { env: { GROV_PRIVATE: '1' } });
  secret.turn('Add the HUSHED module', 'Added it.', () => secret.write('src/a.js', 'export const a = 11;\n'));
  await remember(lead, 'A PRIVATE note', '--private');
  await lead.runAsync('grov', ['remember', 'From its SHELL'], { env: { CLAUDE_CODE_SESSION_ID: secret.id } });
  await remember(lead.box.repo('other'), 'A note of ANOTHER project');
  lead.commit('A COMMITTED change to the tax and the report');
  await grov(lead, 'import', '--git');
  await remember(lead, 'Prices are in cents');
  await grov(lead, 'sync');

  expect(await memories(lead)).toHaveLength(8);
  const [project] = (await owner.call('GET', '')).body.projects;
  expect((await owner.pull('memory', project.id)).map(({ record }) => record.task)).toEqual([
    'Raise the tax to 0.2 in the cart.',
    'Prices are in cents',
  ]);
  const stored = bytesUnder(server.box.path('.grov'));
  expect(stored).toContain('Raised it in src/cart.js');
  const words = ['EARLIER', 'CUSTOMERX', 'SECONDLINE', 'hunter22', 'UNPINNED', 'PARTIAL', 'HUSHED', 'PRIVATE'];
  for (const word of [
    ...words,
    'SHELL',
    'ANOTHER',
    'COMMITTED',
    lead.box.root,
    '/var/log',
    session.id,
    'git.example.com',
  ])
    expect(stored.includes(word), word).toBe(false);

  await grov(lead, 'sync', '--enable', '--existing');
  expect((await owner.pull('memory', project.id)).at(-1).record.task).toBe('An EARLIER note');
  await grov(lead, 'sync', '--disable');
  await remember(lead, 'A later note');
  await grov(lead, 'sync');
  expect(await owner.pull('memory', project.id)).toHaveLength(3);
});

test('forgetting, making private and retracting erase the text on the server and in every replica', async () => {
  useRealProcesses();
  const { server, lead, peer } = await twoClones();
  const ids = [await remember(lead, 'zebraone'), await remember(lead, 'zebratwo'), await remember(peer, 'zebrathree')];
  const kept = await remember(lead, 'Prices are in cents');
  raiseTax(lead);
  await syncInTurn(lead, peer, lead);
  expect(await tasks(peer)).toHaveLength(5);
  expect((await peer.runAsync('grov', ['team', 'retract', kept])).stderr).toContain('Only its author or an owner');
  expect((await peer.runAsync('grov', ['forget', kept])).stderr).toContain('the team keeps it');

  await grov(lead, 'forget', ids[0]);
  await grov(lead, 'private', ids[1]);
  await grov(lead, 'private', '--session');
  await grov(lead, 'team', 'retract', ids[2]);
  await syncInTurn(lead, peer);
  expect(await tasks(peer)).toEqual([]);
  expect(await tasks(lead)).toEqual(['Prices are in cents', 'Raise the tax to 0.2', 'zebratwo']);
  expect(await server.stop()).toBe(0);
  for (const { box } of [server, peer]) expect(/zebra|January/.test(bytesUnder(box.path('.grov')))).toBe(false);
});

test('work queues offline, and what a restored backup lacks is sent again', async () => {
  const { server, lead, peer } = await twoClones();
  const [data, backup] = [server.box.path('.grov'), server.box.path('backup')];
  const doomed = await remember(lead, 'Forgotten after the backup');
  await syncInTurn(lead, peer);
  await server.stop();
  cpSync(data, backup, { recursive: true });
  await remember(lead, 'Written offline');
  await grov(lead, 'forget', doomed);
  const failed = await lead.runAsync('grov', ['sync']);
  expect([failed.status, failed.stderr]).toEqual([1, expect.stringMatching(/Cannot reach.*stay queued/)]);
  expect((await status(lead)).teams[0].queued).toBe(2);
  expect((await lead.runAsync('grov', ['doctor'])).stdout).toContain('Cannot reach');

  const again = await testServer({ port: server.port }, server.box);
  await syncInTurn(lead, peer);
  expect(await tasks(peer)).toEqual(['Written offline']);
  await again.stop();
  rmSync(data, { recursive: true });
  cpSync(backup, data, { recursive: true });

  const restored = await testServer({ port: server.port }, server.box);
  await remember(peer, 'Written after the restore');
  await syncInTurn(peer, lead, peer);
  const guest = laptop(sandbox(), 'Guest', (await restored.invite('acme')).url);
  await grov(guest, 'sync', '--enable');
  for (const repo of [lead, peer, guest])
    expect(await tasks(repo)).toEqual(['Written after the restore', 'Written offline']);
});

test('under review a memory is withheld until approved, and a correction reaches its author', async () => {
  const { owner, lead, peer } = await twoClones();
  await grov(lead, 'team', 'review', 'on');
  const id = await remember(peer, 'Prices are in euros');
  await remember(peer, 'Tests are optional');
  await syncInTurn(peer, lead);
  expect(await tasks(lead)).toEqual([]);
  const [first, second] = JSON.parse(await grov(lead, 'team', 'pending', '--json')).map(({ seq }) => String(seq));
  expect((await peer.runAsync('grov', ['team', 'approve', first])).stderr).toContain('Someone else must');
  await grov(lead, 'team', 'approve', first);
  await grov(lead, 'team', 'reject', second);
  await grov(lead, 'team', 'review', 'off');
  await grov(lead, 'sync');
  expect(await tasks(lead)).toEqual(['Prices are in euros']);

  await owner.call('POST', `/memories/${id}/correction`, { text: 'Prices are in cents' });
  await syncInTurn(lead, peer);
  for (const repo of [lead, peer])
    expect((await memories(repo)).find((memory) => memory.id === id)).toMatchObject({
      goal: 'Prices are in cents',
      corrected_by: 'Operator',
    });
});

test('with no team, a session leaves no trace of sync', () => {
  const box = sandbox();
  raiseTax(box.repo('shop', { 'src/cart.js': 'export const tax = 0.1;\n' }));
  expect(['sync.lock', 'sync.bell'].filter((file) => existsSync(box.path(`.grov/${file}`)))).toEqual([]);
});
