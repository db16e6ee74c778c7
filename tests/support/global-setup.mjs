import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Makes the folder that setup.mjs gives every test process as its home. */
export default function setup(project) {
  const home = mkdtempSync(join(tmpdir(), 'grove-home-'));
  project.provide('scratchHome', home);
  return () => rmSync(home, { recursive: true, force: true, maxRetries: 3 });
}
