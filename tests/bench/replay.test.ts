// The replay benchmark, on a checkpoint branch that is small enough to score by hand.

import { expect, test } from 'vitest';
import { briefingsPage } from '../../bench/replay/briefings-page.mjs';
import { replay } from '../../bench/replay/play.mjs';
import { agreement, measures } from '../../bench/replay/score.mjs';
import { shop } from './replay-rig';

/** Stands in for Grove, so that the expected figures do not depend on its ranking. */
const scripted = (answer) => () => ({
  hook: async (payload) => answer(payload) ?? '',
  setClock() {},
  close() {},
});

test('each measure counts what its definition says', async () => {
  const clones = shop();
  expect(clones.map(({ name }) => name)).toEqual(['shop']);
  const said = {
    why: 'See (src/cart.js:1), docs/tax.md and src/gone.js',
    late: 'src/invoice.js',
    ok: 'Try src/email.js.',
  };
  const run = await replay(
    clones[0],
    scripted(({ hook_event_name: event, prompt = '', tool_input: input }) => {
      if (prompt.startsWith('Raise')) return 'docs/tax.md';
      if (prompt.startsWith('Why')) return said.why;
      if (prompt === 'ok') return said.ok;
      return event === 'PostToolUse' && input.file_path?.endsWith('invoice.js') ? said.late : undefined;
    }),
    Number.POSITIVE_INFINITY,
  );
  expect(run.turns.map(({ needed }) => needed)).toEqual([
    [{ path: 'src/cart.js', wasNamed: false }],
    [],
    // Not docs/tax.md, which the prompt names. Grove named the invoice only after the agent had opened it.
    [
      { path: 'src/cart.js', wasNamed: true },
      { path: 'src/invoice.js', wasNamed: false },
    ],
    [],
    [{ path: 'src/email.js', wasNamed: true }],
  ]);
  expect(measures(run)).toEqual({
    firstCoverage: 25,
    coverage: 50,
    precision: 100 * (2 / 3),
    tokens: ['docs/tax.md', ...Object.values(said)].join('').length / 5 / 4,
    idle: 50,
  });
  expect(briefingsPage('shop', run)).toContain(
    `Grove said, at UserPromptSubmit:\n\n    ${said.why}\n\nGrove said, at PostToolUse:`,
  );
  const firstTwo = await replay(
    clones[0],
    scripted(() => undefined),
    2,
  );
  expect(firstTwo.turns.map(({ prompt }) => prompt)).toEqual([expect.stringMatching(/^Raise/), 'thanks']);
  expect(agreement(run, firstTwo)).toBe(0);
});
