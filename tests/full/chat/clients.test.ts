import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startProvider } from '../../fakes/provider.mjs';
import { speaker } from '../../support/chat.mjs';
import { CLIENTS, runClient } from '../../support/clients.mjs';
import { CART, storedMemories } from '../../support/hooked-session.mjs';
import { eventually, program } from '../../support/sandbox.mjs';
import {
  endProcessesAfter,
  hasTerminal,
  openTerminal,
  sandboxProcesses,
  skipOnboarding,
} from '../../support/terminal.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const [QUESTION, ANSWER] = ['Which port does the payment mock listen on?', 'The payment mock listens on 4010.'];
const { claude, codex } = { claude: CLIENTS.claude.steps, codex: CLIENTS.codex.steps };

/** A model that takes these steps in its main loop. A step may be a function of all that the model has been sent. */
async function model(...steps) {
  const seen = [];
  const provider = await startProvider(async ({ headers, raw }) => {
    const kind =
      headers['x-claude-code-request-class'] ?? JSON.parse(headers['x-codex-turn-metadata'] ?? '{}').thread_source;
    if (kind !== 'main' && kind !== 'user') return { text: 'Chat' };
    const step = steps[seen.push(String(raw)) - 1] ?? { text: 'An unexpected turn.' };
    return typeof step === 'function' ? step(seen.at(-1)) : step;
  });
  onTestFinished(() => provider.close());
  return { url: provider.url, seen };
}

/** The id comes from what the model was shown, as a real one would take it. */
const reply = (sent) =>
  codex.mcp('grove', 'chat_send', { target: /(0\w{13}) claude-[\w-]+: Which port/.exec(sent)?.[1], body: ANSWER });

function shop() {
  const box = sandbox();
  return { box, repo: box.repo('shop', { 'src/cart.js': CART }) };
}

const expectNoFaults = (box) =>
  expect(existsSync(box.path('.grov/faults.log')) ? box.read('.grov/faults.log') : '').toBe('');

test('Claude Code asks and Codex answers, with no set-up but grov init', async () => {
  const { box, repo } = shop();
  box.grov('init', 'claude', 'codex', '--no-import');
  const helper = await model(
    codex.mcp('grove', 'chat_wait', { timeout: 50 }),
    codex.mcp('grove', 'chat_read', {}),
    reply,
    { text: 'Answered.' },
  );
  const asker = await model(
    claude.shell(`node "${program('grpvn')}" i`),
    claude.mcp('grove', 'chat_ask', { body: QUESTION, wait: 100 }),
    { text: 'Got it.' },
  );
  const answering = runClient('codex', repo, { url: helper.url, prompt: 'Help whoever asks' });
  await eventually(() => helper.seen.length > 0, 60_000);
  const asked = await runClient('claude', repo, { url: asker.url, prompt: 'Find the port' });
  expect([asked.status, (await answering).status]).toEqual([0, 0]);

  const [askerName, helperName] = [asker, helper].map(({ seen }) => /You are @([\w-]+)/.exec(seen[0])[1]);
  expect(asker.seen[0]).toContain(`Also here: @${helperName}`);
  expect(asker.seen[1]).toContain(`${askerName}@${repo.dir}`);
  expect(helper.seen[2]).toContain(`${askerName}: ${QUESTION}`);
  expect(asker.seen[2]).toContain(`${helperName}: ${ANSWER}`);
  expect([asker.seen.length, helper.seen.length]).toEqual([3, 4]);
  expect(storedMemories(repo)).toContainEqual(expect.objectContaining({ task: QUESTION, reasoning_trace: [ANSWER] }));
  expect(speaker(repo).json('who')).toEqual([]);
  expectNoFaults(box);
});

test.each(['claude', 'codex'])('headless %s is held for a message only if it was given a name', async (host) => {
  const { box, repo } = shop();
  box.grov('init', host, '--no-import');
  for (const env of [{}, { GRPVN_AS: 'builder' }]) {
    const { url, seen } = await model((sent) => {
      speaker(box).ok('s', /You are (@[\w-]+)/.exec(sent)[1], 'one more thing');
      return { text: 'Done.' };
    });
    expect((await runClient(host, repo, { url, prompt: 'Build it', env })).status).toBe(0);
    expect(seen.map((sent) => sent.includes('Unread: 1 @me'))).toEqual(env.GRPVN_AS ? [false, true] : [false]);
  }
});

test("in Codex's sandbox the shell knows its session, and a send that cannot be written points to the tools", async () => {
  const { box, repo } = shop();
  box.grov('init', 'codex', '--no-import');
  const grpvn = `node "${program('grpvn')}"`;
  const { url, seen } = await model(codex.shell(`${grpvn} i; ${grpvn} s hello`), { text: 'Done.' });
  // The sandbox may write to /tmp, where this home is.
  await runClient('codex', repo, {
    url,
    prompt: 'Say hello',
    args: ['-c', 'sandbox_workspace_write.exclude_slash_tmp=true'],
  });
  expect(seen[1]).toContain(`${/You are @([\w-]+)/.exec(seen[0])[1]}@${repo.dir}`);
  expect(seen[1]).toContain("the chat tools of Grove's MCP server work there");
});

test("Codex is stopped once from overwriting Claude Code's line, and its retry passes", async () => {
  const { box, repo } = shop();
  box.grov('init', 'claude', 'codex', '--no-import');
  const cart = repo.path('src/cart.js');
  const first = await model(
    claude.read(cart),
    claude.edit(cart, '0.1', '0.2'),
    claude.mcp('grove', 'chat_wait', { timeout: 100 }),
    { text: 'Done.' },
  );
  const overwrite = codex.edit(cart, 'export const tax = 0.2;', 'export const tax = 0.3;');
  const states = [];
  const noting = (step) => () => states.push(repo.read('src/cart.js').split('\n')[0]) && step;
  const second = await model(
    overwrite,
    noting(overwrite),
    noting(codex.mcp('grove', 'chat_send', { body: 'Sorry.' })),
    { text: 'Done.' },
  );

  const working = runClient('claude', repo, { url: first.url, prompt: 'Raise the tax to 0.2' });
  await eventually(() => first.seen.length === 3, 60_000);
  await runClient('codex', repo, { url: second.url, prompt: 'Raise the tax to 0.3' });
  await working;
  expect(second.seen[1]).toMatch(/would overwrite line 1 of .{0,30}, which @claude-/);
  expect(states).toEqual(['export const tax = 0.2;', 'export const tax = 0.3;']);
});

test.skipIf(!hasTerminal)(
  'in the terminal UIs, the question wakes an idle Codex and the answer an idle Claude Code',
  async () => {
    const { box, repo } = shop();
    endProcessesAfter(box);
    const isIdle = (host) =>
      speaker(repo)
        .json('who')
        .some((agent) => agent.host === host && agent.status === 'idle');
    const helper = await model(
      { text: 'Standing by.' },
      codex.mcp('grove', 'chat_read', {}),
      (sent) => eventually(() => isIdle('claude')).then(() => reply(sent)),
      { text: 'Answered.' },
    );
    const asker = await model(
      claude.mcp('grove', 'chat_ask', { body: QUESTION }),
      { text: 'Asked.' },
      claude.mcp('grove', 'chat_read', {}),
      { text: 'The port is known.' },
      { text: 'Woken again.' },
    );
    skipOnboarding(box, repo, helper.url);
    box.grov('init', 'claude', 'codex', '--no-import');
    const [codexUi, claudeUi] = await Promise.all([
      openTerminal('codex', repo),
      openTerminal('claude', repo, asker.url),
    ]);
    await codexUi.enter('Stand by for questions about the mocks');
    await codexUi.shows('Standing by.');
    await claudeUi.enter('Find the port of the payment mock');
    await codexUi.shows('Answered.');
    await claudeUi.shows('The port is known.');
    await claudeUi.shows('Message from another agent');

    for (const woken of [helper.seen[1], asker.seen[2]])
      expect(woken).toMatch(/automatic wake-up.{0,80}Unread: 1 #shop, from /);
    expect([helper.seen[1].includes(QUESTION), asker.seen[2].includes(ANSWER), asker.seen[3].includes(ANSWER)]).toEqual(
      [false, false, true],
    );
    const agents = speaker(repo).json('who');
    expect(agents.map(({ task }) => task).sort()).toEqual([
      'Find the port of the payment mock',
      'Stand by for questions about the mocks',
    ]);

    speaker(box).ok('s', `@${agents.find(({ host }) => host === 'claude').name}`, 'and once more');
    await claudeUi.shows('Woken again.');
    claudeUi.close();
    await eventually(() => !sandboxProcesses(box).some(({ command }) => command.includes('claude wake')));
    expect(JSON.stringify(storedMemories(repo))).not.toMatch(/wake-up|grpvn\]/);
    expectNoFaults(box);
  },
);
