// Erasure with several nodes on one PostgreSQL, each with replicas of its own.
import { expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../support/postgres.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { note, request } from '../../support/team.mjs';
import { bytesUnder, testServer } from '../../support/test-team.mjs';

const holdsSecret = ({ box }) => bytesUnder(box.path('.grov')).includes('zebrafish');

test('the node that answers erases first, and the others as they run, stop or start again', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const env = { DATABASE_URL: await postgres.database() };
  const nodes = await Promise.all(Array.from({ length: 4 }, () => testServer({ env })));
  const [answering, running, stopping, down] = nodes;
  const owner = await answering.found('acme', 'Owner');
  const doomed = note('The password is zebrafish');
  await owner.push(doomed);
  const fetchFrom = ({ url }) =>
    request(url, owner.token, 'GET', `/api/teams/${owner.team}/memories/${doomed.record.id}`);
  for (const node of nodes) expect([(await fetchFrom(node)).status, holdsSecret(node)]).toEqual([200, true]);
  await down.stop();

  await owner.push({ kind: 'retract', id: doomed.record.id });
  await Promise.all([answering.stop('SIGKILL'), stopping.stop()]);
  expect([answering, stopping, down].map(holdsSecret)).toEqual([false, false, true]);
  expect(await postgres.query(env.DATABASE_URL, "SELECT 1 FROM entries WHERE body LIKE '%zebrafish%'")).toEqual([]);
  expect((await fetchFrom(running)).status).toBe(404);
  await testServer({ env }, down.box);
  await eventually(() => !holdsSecret(running) && !holdsSecret(down));
});
