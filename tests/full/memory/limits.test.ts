// The limits that take megabytes to reach.
import { appendFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { openGrove } from '../../../src/session/grove';
import { importRecords } from '../../../src/session/import/records';
import { CART, hookedSession, storedMemories } from '../../support/hooked-session.mjs';
import { CAPPED, stated } from '../../support/limits.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

test('what a hook reads of a transcript', () => {
  const [bytes] = stated('What a hook reads of a transcript');
  const repo = sandbox().repo('shop', { 'a.js': CART, 'b.js': CART });
  hookedSession(repo, { env: CAPPED.env }).turn('Raise the tax', 'Raised it.', (agent) => {
    const pad = (size) => appendFileSync(agent.path, `{"type":"other","pad":"${' '.repeat(size - 26)}"}\n`);
    agent.edit('a.js', '0.1', '0.2');
    pad(8192);
    agent.edit('b.js', '0.1', '0.2');
    for (let n = 0; n < 64; n++) pad((bytes - 4096) / 64);
  });
  expect(storedMemories(repo)).toMatchObject([{ task: 'Raise the tax', files_touched: ['b.js'] }]);
});

test('an import', async () => {
  const [[line], [document], [id]] = [
    'A line of an import',
    'An import as one JSON document',
    "An imported record's id",
  ].map(stated);
  const repo = sandbox().repo();
  const grove = openGrove(repo.env);
  onTestFinished(grove.close);
  const importing = (text) => repo.run('grov', ['import', '--json', repo.write('../in.json', text)], CAPPED);
  const lines = `${'{"task":"Fits"}'.padEnd(line)}\n${'{"task":"Too long"}'.padEnd(line + 1)}\n{"task":"After"}\n`;
  expect(JSON.parse(importing(lines).stdout)).toMatchObject({ added: 2, torn: 1 });
  expect(JSON.parse(importing('[{"task":"Whole"}]'.padEnd(document)).stdout)).toMatchObject({ added: 1 });
  expect(importing('[{"task":"Too large"}]'.padEnd(document + 1)).stderr).toMatch(/MB at most. Give one record a line/);
  const rows = [id, id + 1].map((length) => ({ row: { task: 'Named', id: 'i'.repeat(length) }, where: 'here' }));
  const { added, refused } = await importRecords(grove, rows, repo.dir);
  expect([added.length, refused]).toEqual([1, [expect.stringContaining(`1 to ${id}`)]]);
});
