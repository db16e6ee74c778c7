import { expect, test } from 'vitest';
import { note } from '../../support/team.mjs';
import { grov, twoClones } from '../../support/test-team.mjs';

test('a log of several pages arrives whole, also when two commands pull it at once', async () => {
  const { owner, lead, peer } = await twoClones();
  await grov(lead, 'remember', 'The first note');
  await grov(lead, 'sync');
  const [project] = (await owner.call('GET', '')).body.projects;
  for (let batch = 0; batch < 3; batch++)
    await owner.push(...Array.from({ length: 400 }, (_, n) => note(`Note ${batch}-${n}`, {}, project)));
  await Promise.all([grov(peer, 'sync'), grov(peer, 'sync')]);
  expect((await grov(peer, 'export')).trim().split('\n')).toHaveLength(1201);
  expect(await grov(peer, 'sync')).toBe('acme: sent 0, received 0.\n');
});
