// A row times one call in both worlds. Its name begins with the interface, and any variant follows a comma or a flag.
//
//   before(world)               untimed, ahead of each call; what it returns is `given` to the others
//   run(world, given)           the call
//   check(output, world, given) whether it did its work; or a pattern that the output must match
//   after(world, given, output) untimed
//   grows                       how much longer it may take in the large world; FLAT by default
//   runs                        how often, for a call that is too slow for its kind's usual count
import { once } from 'node:events';
import { finished } from '../../tests/support/sandbox.mjs';
import { SIZES } from './build-world.mjs';

const count = (things) => SIZES.large[things].toLocaleString('en-US');

/** Deeper trees and colder caches, and no more. */
export const FLAT = { label: 'flat', ms: (small) => small / 4 + 1 };

/** A ranked search reads more postings where there is more text. */
export const SEARCH = { label: 'a search', ms: (small) => FLAT.ms(small) + 30 };

/** The long session's context is full and the short one's nearly empty. Its budget bounds the difference. */
export const CONTEXT = { label: 'a full context', ms: (small) => FLAT.ms(small) + 40 };

/** For a job that is about each of these things, or a share of them: microseconds for each, by its name in SIZES. */
export const per = (budgets) => ({
  label: Object.entries(budgets)
    .map(([things, micros]) => `${micros} µs × ${count(things)} ${things}`)
    .join(' + '),
  ms: (small) =>
    Object.entries(budgets).reduce(
      (ms, [things, micros]) => ms + (SIZES.large[things] * micros) / 1000,
      FLAT.ms(small),
    ),
});

/** For what counts the memories, from an index. */
export const COUNTS = per({ memories: 0.2 });

/** For a page of memories. For each whose code has gone git is asked where to, and reads its whole index first. */
export const VERIFIES = per({ files: 2 });

/** A field of a row may be a value, or be made from the world and what was given. */
export const made = (field, world, given) => (typeof field === 'function' ? field(world, given) : field);

/** Checks that the output holds a text that is made from what was given. */
export const holds =
  (textOf = (given) => given) =>
  (output, world, given) =>
    (typeof output === 'string' ? output : JSON.stringify(output)).includes(textOf(given, world));

export const sample = (world) => world.sample();
export const namesIt = holds(({ short }) => short);

function start(world, given, line, { args = [], env, cwd }) {
  const [name, ...words] = line.split(',')[0].split(' ');
  const options = { env: { ...world.asMe, ...made(env, world, given) }, cwd: made(cwd, world, given) };
  return world.repo.start(name, [...words, ...made(args, world, given)], options);
}

/** Runs the row's name, up to a comma, with `args`, `env`, `cwd` and `input`. Its output is both streams. */
export const command = (name, check, { status = 0, ...row } = {}) => ({
  name,
  check,
  ...row,
  async run(world, given) {
    const result = await finished(start(world, given, name, row), made(row.input, world, given));
    if (result.status !== status) throw new Error(`It exited with ${result.status}: ${result.stderr}${result.stdout}`);
    return result.stdout + result.stderr;
  },
});

/** For a command that stays: the time until it prints `ready`. */
export const resident = (name, ready, row = {}) => ({
  name,
  ...row,
  run: (world, given) =>
    new Promise((resolve, reject) => {
      const child = start(world, given, name, row);
      let output = '';
      for (const stream of [child.stdout, child.stderr])
        stream.on('data', (chunk) => {
          output += chunk;
          if (ready.test(output)) resolve({ child, output });
        });
      child.on('close', () => reject(new Error(`It ended: ${output}`))).stdin.write(row.input ?? '');
    }),
  check: ({ output }) => ready.test(output),
  after: (_world, _given, { child }) => child.kill() && once(child, 'close'),
});
