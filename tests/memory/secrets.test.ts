// A release that knew fewer secrets may have stored one. It must not leave now.
import { expect, onTestFinished, test } from 'vitest';
import { wordVector } from '../fakes/embeddings.mjs';
import { startProvider } from '../fakes/provider.mjs';
import { raiseTax } from '../support/hooked-session.mjs';
import { query, written } from '../support/own-models.mjs';
import { laptop } from '../support/team.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { bytesUnder, grov, testServer } from '../support/test-team.mjs';

const PASSWORD = 'qzkvhxwpjrtm';

test('a secret in a stored memory reaches no team, model or embedder, nor a store that imports it', async () => {
  const server = await testServer();
  const owner = await server.found('acme', 'Operator');
  const repo = laptop(sandbox(), 'Lead', await owner.invite());
  raiseTax(repo);
  const sql = "UPDATE memories SET record = replace(record, 'in January', ?) RETURNING record";
  expect(query(repo, sql, `in January, says mongosh -p ${PASSWORD}`)[0].record).toContain(PASSWORD);

  await grov(repo, 'sync', '--enable', '--existing', '--team', owner.team);
  // An export is a backup, so it is whole.
  const exported = await grov(repo, 'export');
  expect(exported).toContain(`says mongosh -p ${PASSWORD}`);
  const other = sandbox().repo();
  await grov(other, 'import', other.write('../memories.jsonl', exported));
  const answer = written({ goal: 'Charge the new tax.', reasoning_trace: ['The rate is higher.'] });
  const provider = await startProvider(() => answer, { embed: wordVector });
  onTestFinished(provider.close);
  const local = { LOCAL_BASE_URL: provider.url, LOCAL_API_KEY: 'dummy' };
  await repo.runAsync('grov', ['reindex'], { env: { ...local, GROV_EMBED_MODEL: 'nomic-embed-text' } });
  await repo.runAsync('grov', ['extract', '--yes'], { env: { ...local, GROV_EXTRACT_MODEL: 'local/qwen3' } });

  const asked = provider.requests.map(({ raw }) => raw.toString());
  expect(asked).toHaveLength(2);
  for (const sent of [bytesUnder(server.box.path('.grov')), await grov(other, 'export', '--all'), ...asked])
    expect([sent.includes('says mongosh -p [redacted]'), sent.includes(PASSWORD)]).toEqual([true, false]);
});
