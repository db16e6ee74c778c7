import { expect, test } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { openGrove } from './grove';
import { openStore } from './store';

test('a write that was put off is made at the close, although it asks for the store again', () => {
  const { env } = sandbox();
  const other = openStore(env);
  const grove = openGrove(env, 0);
  other.write(() => grove.db.writeSoon(() => grove.db.run(`INSERT INTO forgotten VALUES ('late')`)));
  grove.close();
  expect(other.all('SELECT id FROM forgotten')).toEqual([{ id: 'late' }]);
});
