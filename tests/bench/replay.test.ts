// The replay benchmark, on a checkpoint branch that is small enough to score by hand.
import { expect, test } from 'vitest';
import { briefingsPage } from '../../bench/replay/briefings-page.mjs';
import { findClones } from '../../bench/replay/clones.mjs';
import { openInProcess } from '../../bench/replay/in-process.mjs';
import { openInstalledHooks } from '../../bench/replay/installed-hooks.mjs';
import { replay } from '../../bench/replay/play.mjs';
import { agreement, measures } from '../../bench/replay/score.mjs';
import { checkpointBranch, claudeSession } from '../support/checkpoint-branch.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const FILES = {
  'src/cart.js': 'export const salesTaxRate = 0.2;\n',
  'src/invoice.js': 'export const footer = "Thanks";\n',
  'src/email.js': 'export const sender = "shop";\n',
  'docs/tax.md': '# Tax\n',
};

function shop() {
  const box = sandbox();
  const repo = box.repo('clones/shop', FILES);
  const first = claudeSession('/Users/ann/shop', '2026-03-01T10:00Z');
  first.prompt('Raise the sales tax rate to twenty percent');
  first.edit('src/cart.js', 'export const salesTaxRate = 0.1;', 'export const salesTaxRate = 0.2;');
  first.say('The sales tax rate is now twenty percent.');
  const shorterCopy = first.text();
  first.prompt('thanks');
  first.say('You are welcome.');

  const second = claudeSession('/home/bo/src/shop', '2026-03-02T10:00Z');
  second.prompt('Why is the sales tax rate twenty percent? See tax.md');
  for (const file of ['docs/tax.md', 'src/cart.js', 'src/invoice.js', 'src/cart.js', '/etc/hosts'])
    second.read(file, '');
  second.say('It was raised yesterday.');
  second.prompt('ok');
  second.say('Anything else?');
  second.prompt('Who sends our mail?');
  second.subagent((agent) => agent.read('src/email.js', ''));
  second.say('The shop does.');

  checkpointBranch(repo, [{ session: first, text: shorterCopy }, { session: second }, { session: first }]);
  box.repo('clones/no-checkpoints');
  return findClones(box.path('clones'));
}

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

test('the installed hooks and the in-process mode tell sessions the same, at the time of the session', async () => {
  const [clone] = shop();
  const [hooks, inProcess] = await Promise.all([replay(clone, openInstalledHooks, 3), replay(clone, openInProcess, 3)]);
  expect(hooks.turns[2].needed).toContainEqual({ path: 'src/cart.js', wasNamed: true });
  expect(JSON.stringify(hooks.turns[2].said)).toMatch(/(23 hours|1 day) ago/);
  expect(inProcess.faults).toEqual([]);
  expect(agreement(hooks, inProcess)).toBe(100);
  expect(measures(inProcess)).toEqual({ ...measures(hooks), tokens: expect.closeTo(measures(hooks).tokens, -1) });
  expect(hooks.timings.prompt).toHaveLength(3);
});
