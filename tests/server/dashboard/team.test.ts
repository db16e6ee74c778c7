import { expect, onTestFinished, test } from 'vitest';
import { startDashboard } from '../../support/dashboard.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { laptop, note } from '../../support/team.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';
import { grov, testServer } from '../../support/test-team.mjs';

test('a team searches its own memories alone, and hears of changes', async () => {
  const server = await testServer();
  const [dev, outsider] = [await server.found('acme', 'dev'), await server.found('other', 'guest')];
  const ops = await dev.add('ops');
  const { version } = (await dev.call('GET', '/changes')).body;
  const waiting = dev.call('GET', `/changes?version=${version}`);
  const change = note('Invoices are numbered without gaps');
  await ops.push(change);
  expect((await waiting).body.version).not.toBe(version);

  const found = async (person, query) => (await person.call('GET', `/memories?${query}`)).body.memories;
  expect(await found(dev, 'q=invoice&author=ops')).toMatchObject([{ id: change.record.id, project_name: 'shop' }]);
  expect(await found(dev, 'q=invoice&author=dev')).toEqual([]);
  expect(await found(outsider, 'q=invoice')).toEqual([]);
  expect((await outsider.call('GET', `/memories/${change.record.id}`)).status).toBe(404);
  expect((await dev.call('GET', '/memories?freshness=current')).body.error).toContain('no checkout');
});

test("what is written on a member's own dashboard reaches the team unasked, unless it is private", async () => {
  const owner = await (await testServer()).found('acme', 'ops');
  const shop = laptop(sandbox(), 'dev', await owner.invite());
  await grov(shop, 'sync', '--enable', '--team', 'acme');
  const [open, secretive] = [await startDashboard(shop), await startDashboard(shop, { env: { GROV_PRIVATE: '1' } })];
  onTestFinished(() => Promise.all([open.stop(), secretive.stop()]));
  const teamHolds = (...tasks) =>
    eventually(
      async () => `${(await owner.call('GET', '/memories')).body.memories.map(({ task }) => task)}` === `${tasks}`,
    );
  const path = shop.path('src/cart.js');
  expect((await secretive.call('POST', '/memories', { text: 'Only for me', path })).status).toBe(200);
  const { id } = (await open.call('POST', '/memories', { text: 'Tax is a tenth', path })).body;
  await teamHolds('Tax is a tenth');
  await eventually(async () => (await open.get(`/memories/${id}`)).shared === 'mine');
  await open.call('POST', `/memories/${id}/correction`, { text: 'Tax is a fifth' });
  await teamHolds('Tax is a fifth');
  await open.call('DELETE', `/memories/${id}`);
  await teamHolds();
});
