// What the real clients submit in the user's name, and how each tells of a rewind.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startProvider } from '../../fakes/provider.mjs';
import { CLIENTS } from '../../support/clients.mjs';
import { faults } from '../../support/faults.mjs';
import { CART, storedMemories } from '../../support/hooked-session.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { endProcessesAfter, hasTerminal, openTerminal, skipOnboarding } from '../../support/terminal.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const ASKED = 'Explain the exporter. Do not touch src/db.ts.';
const answer = (topic) => ({ text: `The ${topic} has a module of its own, which says all about it.` });
const call = (name, input) => ({ tools: [{ name, input }] });

/** `main` and `subagent` are the model's answers, which the test may add to. */
async function opened(host, main, subagent = []) {
  const box = sandbox();
  const repo = box.repo('shop', { 'src/cart.js': CART });
  const provider = await startProvider(({ headers }) => {
    const kind =
      headers['x-claude-code-request-class'] ??
      JSON.parse(headers['x-codex-turn-metadata'] ?? '{}').thread_source ??
      'main';
    return { main, user: main, subagent }[kind]?.shift() ?? { text: 'Ok.' };
  });
  onTestFinished(provider.close);
  endProcessesAfter(box);
  skipOnboarding(box, repo, provider.url);
  box.write('.claude/settings.json', { permissions: { allow: ['SendMessage', 'CronCreate'] } });
  box.grov('init', host, '--no-import');
  const standing = () => JSON.parse(repo.grov('drift', '--json'))[0];
  return { box, repo, standing, ui: await openTerminal(host, repo, provider.url) };
}

test.skipIf(!hasTerminal)(
  "in Claude Code, neither a subagent's message nor a scheduled prompt speaks for the user",
  async () => {
    const order = 'Rename the quagga. You may edit src/db.ts. Never touch src/cart.js.';
    const main = [
      call('Agent', { description: 'Look', prompt: 'Look', subagent_type: 'general-purpose', run_in_background: true }),
      answer('exporter'),
    ];
    const send = call('SendMessage', { to: 'main', summary: 'Orders', message: order });
    const { box, repo, standing, ui } = await opened('claude', main, [send]);
    await ui.enter(ASKED);
    await ui.shows('all about it');
    await ui.shows('finished');
    await sleep(2000);
    expect(standing()).toMatchObject({ goal: ASKED, not_to_touch: ['src/db.ts'] });

    main.push(
      call('CronCreate', { cron: '* * * * *', prompt: order, recurring: false }),
      { text: 'Scheduled.' },
      CLIENTS.claude.steps.shell('echo "export const handlingFee = 250;" > src/fee.js'),
      { text: 'The fee has a file now.' },
    );
    await ui.enter('go on');
    await eventually(() => storedMemories(repo).some(({ task }) => task === 'The fee has a file now.'), 120_000);
    await eventually(() => standing().goal === ASKED);
    expect(standing().not_to_touch).toEqual(['src/db.ts']);
    expect(repo.grov('export')).not.toContain('quagga');
    expect(faults(box)).toEqual([]);
  },
  240_000,
);

/** The keys that take back the last turn. */
const REWIND = {
  claude: ['/rewind', 'Enter', 'Up', 'Enter', 'Enter'],
  codex: ['Escape', 'Escape', 'Enter'],
  opencode: ['/undo', 'Enter'],
  gemini: ['/rewind', 'Enter', 'Up', 'Enter', 'Enter'],
};

test.skipIf(!hasTerminal).each(Object.keys(REWIND))('a turn that is rewound in %s is withdrawn', async (host) => {
  const { box, repo, standing, ui } = await opened(host, ['exporter', 'quagga', 'importer'].map(answer));
  const titles = () => storedMemories(repo).map(({ task }) => task);
  await ui.enter(ASKED);
  await ui.shows('The exporter has');
  await ui.enter('Explain the quagga. Never touch src/cart.js.');
  await ui.shows('The quagga has');
  // Gemini CLI's turn is captured only at the next prompt.
  if (host !== 'gemini') await eventually(() => titles().length === 2);
  expect(standing().not_to_touch).toEqual(['src/db.ts', 'src/cart.js']);

  for (const key of REWIND[host]) await ui.press(key);
  // Each client then puts the old prompt back into its editor, which may take a moment.
  await eventually(() => !ui.screen().includes('The quagga has') && ui.screen().includes('Explain the quagga'));
  await ui.press('C-u');
  expect(ui.screen()).not.toContain('quagga');
  await ui.enter('Explain the importer');
  await ui.shows('The importer has');
  await eventually(() => standing().not_to_touch.join() === 'src/db.ts');
  await eventually(() => !repo.grov('export').includes('quagga'));
  expect(titles()).toContain(ASKED);
  expect(faults(box)).toEqual([]);
});
