import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { goStore, ulidAt } from '../tests/support/chat.mjs';
import { createSandbox } from '../tests/support/sandbox.mjs';
import { timeOnce } from './measure.mjs';

const WORDS =
  `the a to of in on for with is was are not build test tests deploy failed passed merge branch review fix bug cache
  index query schema migration token session parser config release docs lint flaky timeout retry queue worker socket stream
  handler router model client server request response error warning please check done starting finished blocked waiting
  refactor rename update remove added database endpoint fixture snapshot coverage pipeline staging rollback`.split(
    /\s+/,
  );

export const CHANNELS = Array.from({ length: 10 }, (_, number) => `#channel-${number}`);

/** One message holds it. Each of its words is common, and so are all but a few of its three-letter runs. */
export const NEEDLE = 'rollback of migration 0042 failed';

/** A store as the Go program leaves it: ten channels, twenty senders, bodies near 105 bytes. */
function fillStore(box, size) {
  let seed = 1;
  const random = (below) => {
    seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
    return Math.floor((seed / 2 ** 32) * below);
  };
  const word = () => (random(12) === 0 ? random(2 ** 28).toString(16) : WORDS[random(WORDS.length)]);
  const go = goStore(box);
  const start = Date.now() - size * 1000;
  go.db.exec('PRAGMA cache_size = -200000; BEGIN');
  for (let count = 0; count < size; count++) {
    const at = start + count * 1000;
    const body = count === 10 ? NEEDLE : Array.from({ length: 16 }, word).join(' ');
    const id =
      ulidAt(at).slice(0, 10) +
      ulidAt(random(2 ** 32) * 2 ** 16)
        .slice(0, 10)
        .padEnd(16, '7');
    go.send(`agent-${random(20)}`, CHANNELS[count % 10], body, { at, id });
  }
  go.db.exec('COMMIT; PRAGMA wal_checkpoint(TRUNCATE)');
  go.db.close();
}

/**
 * Gives `box` an indexed store of `size` messages, and returns how long indexing took. That is over a minute for a
 * million, so a store is kept in the folder `cache`, if given. Returns undefined when it came from there.
 */
export async function installChatStore(box, size, cache) {
  // An earlier command may have left a store, whose log would not match the new file.
  rmSync(box.path('.grpvn'), { recursive: true, force: true });
  const kept = cache && join(cache, `chat-${size}`);
  if (kept && existsSync(kept)) {
    cpSync(kept, box.path('.grpvn'), { recursive: true });
    return undefined;
  }
  // Built elsewhere: copying a file drops this process's locks on it, so it must not be the one that a suite then opens.
  const builder = createSandbox();
  try {
    fillStore(builder, size);
    const indexingMs = await timeOnce(async () => {
      const { status, stderr } = await builder.runAsync('grpvn', ['index']);
      if (status !== 0 || stderr) throw new Error(`grpvn index exited with ${status}: ${stderr}`);
    });
    cpSync(builder.path('.grpvn'), box.path('.grpvn'), { recursive: true });
    if (kept) {
      cpSync(builder.path('.grpvn'), `${kept}.part`, { recursive: true });
      renameSync(`${kept}.part`, kept);
    }
    return indexingMs;
  } finally {
    builder.remove();
  }
}
