// A fault test proves nothing unless its fault really happens.
import { execFileSync } from 'node:child_process';
import { openSync, writeSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jumpingClock, YEAR } from '../../support/jumping-clock.mjs';
import { countSteps, damagedStores, killAt, seededPoints } from '../../support/kills.mjs';
import { canMount, smallDisk } from '../../support/small-disk.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

test.runIf(canMount)('the small disk fills, and has room again', () => {
  const box = sandbox();
  box.write('.grov/kept', 'kept');
  const disk = smallDisk(box);
  disk.fill();
  expect(() => box.write('.grpvn/file', 'text')).toThrow('ENOSPC');
  disk.free();
  box.write('.grpvn/file', 'text');
  expect(box.read('.grov/kept')).toBe('kept');
});

test('the clock moves dates, and the times of files that are written after the jump', () => {
  const box = sandbox();
  const clock = jumpingClock(box);
  clock.jump(-3 * YEAR);
  const script = `[Date.now(), +new Date(), fs.statSync('.gitconfig').mtimeMs,
    (fs.writeFileSync('new', ''), fs.statSync('new').mtimeMs)].join()`;
  const times = execFileSync(process.execPath, ['-p', script], { env: box.env, cwd: box.dir, encoding: 'utf8' });
  expect(times.split(',').map((time) => Math.round((Date.now() - Number(time)) / YEAR + 0.1))).toEqual([3, 3, 0, 3]);
});

test('a program dies at the chosen step, and a damaged store is found', async () => {
  const box = sandbox();
  const send = (env) => box.run('grpvn', ['--as', 'ann', 's', '#dev', 'hello'], { env });
  send();
  const steps = await countSteps(box, send);
  expect(steps).toBeGreaterThan(3);
  expect(seededPoints(2, 3).map((step) => send(killAt(box, step)).signal)).toEqual(['SIGKILL', 'SIGKILL']);
  expect(damagedStores(box)).toEqual([]);
  writeSync(openSync(box.path('.grpvn/grpvn.db'), 'r+'), Buffer.from([0, 0, 0, 9]), 0, 4, 36);
  expect(damagedStores(box)).toEqual([['.grpvn/grpvn.db', expect.stringContaining('Freelist')]]);
});
