// A row times one call in both worlds. Its name begins with the interface, and any variant follows a comma or a flag.
//
//   before(world)               untimed, ahead of each call; what it returns is `given` to the others
//   run(world, given)           the call
//   check(output, world, given) whether it did its work; or a pattern that the output must match
//   after(world, given, output) untimed
//   runs                        how often, for a call that is too slow for its kind's usual count
import { once } from 'node:events';
import { finished } from '../../tests/support/sandbox.mjs';

/** A field of a row may be a value, or be made from the world and what was given. */
export const resolveField = (field, world, given) => (typeof field === 'function' ? field(world, given) : field);

/** Checks that the output holds a text that is made from what was given. */
export const contains =
  (expected = (given) => given) =>
  (output, world, given) =>
    (typeof output === 'string' ? output : JSON.stringify(output)).includes(expected(given, world));

export const sample = (world) => world.sample();
export const mentionsMemory = contains(({ short }) => short);

function start(world, given, line, { args = [], env, cwd }) {
  const [name, ...words] = line.split(',')[0].split(' ');
  const options = { env: { ...world.asMe, ...resolveField(env, world, given) }, cwd: resolveField(cwd, world, given) };
  return world.repo.start(name, [...words, ...resolveField(args, world, given)], options);
}

/** Runs the row's name, up to a comma, with `args`, `env`, `cwd` and `input`. Its output is both streams. */
export const command = (name, check, { status = 0, ...row } = {}) => ({
  name,
  check,
  ...row,
  async run(world, given) {
    const result = await finished(start(world, given, name, row), resolveField(row.input, world, given));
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
