import { expect, test } from 'vitest';
import { formatHookAnswer } from '../../src/hosts/dialects/hook-payload';
import { stated } from '../support/limits.mjs';

test('the context that one hook adds', () => {
  const [most] = stated('The context that one hook adds');
  const given = (length) =>
    formatHookAnswer({ hook_event_name: 'SessionStart' }, { context: 'x'.repeat(length) }).hookSpecificOutput
      .additionalContext;
  expect([given(most), given(most + 1)]).toEqual(['x'.repeat(most), `${'x'.repeat(most - 1)}…`]);
});
