import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

test.each([
  ["import { a } from '../base/a';", 0],
  ["import type { A } from '../session/a';", 1],
  ["await import('../chat/a');", 1],
  ["import { a } from '../older/stores/a';", 0],
  ["import { a } from '../older/a';", 1],
])('the row check, given %s in memory/, exits with %i', (line, status) => {
  const box = sandbox();
  box.write('src/memory/a.ts', line);
  expect(spawnSync(process.execPath, [join(packageRoot, 'scripts/check-imports.mjs'), box.path('src')]).status).toBe(
    status,
  );
});
