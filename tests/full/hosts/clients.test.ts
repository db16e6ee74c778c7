// The four real clients, wired by one `grov init`, against the fake provider.
import { describe, expect, onTestFinished, test } from 'vitest';
import { startProvider } from '../../fakes/provider.mjs';
import { speaker } from '../../support/chat.mjs';
import { chatSession } from '../../support/chat-session.mjs';
import { CLIENTS, runClient, scripted } from '../../support/clients.mjs';
import { faults } from '../../support/faults.mjs';
import { verifiedPart } from '../../support/hooked-session.mjs';
import { eventually, program } from '../../support/sandbox.mjs';
import { endProcessesAfter, hasTerminal, openTerminal, sandboxProcesses } from '../../support/terminal.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const HOSTS = ['claude', 'opencode', 'gemini', 'codex'];
const BEFORE = '  return Math.floor(total * taxRate);';
const AFTER = '  return Math.round(total * taxRate * 100) / 100;';
const TASK = 'Fix the rounding of the invoice tax';
const ANSWER = 'The invoice tax is now rounded to whole cents, because flooring it undercharged customers.';

function wired(...hosts) {
  const box = sandbox();
  speaker(box).ok('follow', '#ops');
  box.grov('init', ...hosts);
  return {
    box,
    repo: box.repo('shop', { 'src/invoice.js': `export function invoiceTax(total, taxRate) {\n${BEFORE}\n}\n` }),
  };
}

/** The text of each request of a turn, which must finish. An answer may be a function of the request's text. */
async function turn(host, repo, prompt, answers = [{ text: 'OK.' }], { subagent, ...options } = {}) {
  const next = scripted(host, answers, subagent);
  const provider = await startProvider((request) => {
    const answer = next(request);
    return typeof answer === 'function' ? answer(JSON.stringify(request.body)) : answer;
  });
  const result = await runClient(host, repo, { url: provider.url, prompt, ...options }).finally(provider.close);
  expect(result.status, result.stderr).toBe(0);
  expect(provider.requests.flatMap(({ rejection }) => rejection ?? [])).toEqual([]);
  return provider.requests.flatMap(({ body, usage }) => (usage ? JSON.stringify(body) : []));
}

const memories = (repo) => JSON.parse(repo.grov('status', '--json'));
const nameIn = (sent) => /You are @([\w-]+)/.exec(sent)[1];

test.each(HOSTS.map((host, at) => [host, HOSTS.at(at - 1)]))(
  '%s is briefed with what %s learned, and is told of chat and reads it as itself',
  async (host, teacher) => {
    const { box, repo } = wired(host, teacher);
    const [file, { read, edit }] = [repo.path('src/invoice.js'), CLIENTS[teacher].steps];
    await turn(teacher, repo, TASK, [read(file), edit(file, BEFORE, AFTER), { text: ANSWER }]);
    expect(memories(repo)).toMatchObject([{ task: TASK }]);

    const { steps } = CLIENTS[host];
    const sent = await turn(host, repo, 'How is the invoice tax rounded?', [
      () => speaker(box).ok('--as', 'ops-bot', 's', '#ops', 'The deploy is frozen.') || steps.read(file),
      steps.mcp('grove', 'chat_read', {}),
      steps.mcp('grove', 'chat_send', { target: '#ops', body: 'Noted.' }),
      { text: 'To whole cents.' },
    ]);
    expect(verifiedPart(sent[0])).toContain(`[Task: ${TASK}]`);
    expect(verifiedPart(sent[0])).toContain('src/invoice.js:2');
    expect(verifiedPart(sent[0])).toContain('flooring it undercharged customers');
    expect(sent[0].split('Grove keeps what earlier sessions learned')).toHaveLength(2);
    expect(sent[0]).toContain('You follow #ops, #shop');
    expect(sent[1]).toContain('Unread: 1 #ops, from ops-bot');
    expect([sent[1], sent[2]].map((text) => text.includes('The deploy is frozen.'))).toEqual([false, true]);
    expect(sent.at(-1)).not.toContain('grove_session');
    expect(speaker(box).json('log', '#ops').at(-1)).toMatchObject({ sender: nameIn(sent[0]), body: 'Noted.' });
    expect(speaker(repo).json('who')).toEqual([]);
    expect(faults(box)).toEqual([]);
  },
);

describe.each(['opencode', 'gemini'])('%s', (host) => {
  const { steps } = CLIENTS[host];

  test('is corrected when it repeats a failing command, and keeps what it was told when resumed', async () => {
    const { box, repo } = wired(host);
    const failing = steps.shell('cat src/missing.js');
    const sent = await turn(host, repo, TASK, [failing, failing, failing, failing, { text: 'It fails.' }]);
    expect([sent[1], sent.at(-1)].map((text) => text.includes('grove-drift'))).toEqual([false, true]);
    const args = host === 'gemini' ? ['--resume=latest'] : ['--continue'];
    const [resumed] = await turn(host, repo, 'Carry on', undefined, { args });
    expect(resumed).toContain('grove-drift');
    expect(new Set(resumed.match(/You are @[\w-]+/g))).toEqual(new Set([`You are @${nameIn(sent[0])}`]));
    expect(faults(box)).toEqual([]);
  });

  test("is kept from overwriting another session's edit, once", async () => {
    const { box, repo } = wired(host);
    chatSession(repo).edit('src/invoice.js', BEFORE, AFTER);
    const file = repo.path('src/invoice.js');
    const overwrite = steps.edit(file, AFTER, '  return 0;');
    const sent = await turn(host, repo, 'Drop the tax', [steps.read(file), overwrite, overwrite, { text: 'Dropped.' }]);
    expect(sent[2]).toMatch(/would overwrite line 2 of .{0,40}, which @claude-/);
    expect(repo.read('src/invoice.js')).toContain('return 0;');
    expect(faults(box)).toEqual([]);
  });

  test("has a memory written by the small model at the session's own endpoint", async () => {
    const { repo } = wired(host);
    const file = repo.path('src/invoice.js');
    const next = scripted(host, [steps.read(file), steps.edit(file, BEFORE, AFTER), { text: ANSWER }]);
    const isOwn = ({ headers }) => 'x-grov-own-call' in headers;
    const provider = await startProvider((request) => (isOwn(request) ? { text: '{}' } : next(request)));
    onTestFinished(provider.close);
    await runClient(host, repo, { url: provider.url, prompt: TASK, env: { GROV_EXTRACT_MODEL: '', GROV_SPEND: 'on' } });
    expect(await eventually(() => provider.requests.find(isOwn), 60_000)).toMatchObject({
      key: 'dummy',
      model: expect.stringMatching(/haiku|flash-lite/),
    });
  });
});

test("in OpenCode a subagent's edit belongs to the task, and the shell speaks as the session", async () => {
  const { box, repo } = wired('opencode');
  const [file, { steps }] = [repo.path('src/invoice.js'), CLIENTS.opencode];
  const send = steps.shell(`node ${program('grpvn')} s '#ops' 'Tax is done.'`);
  const subagent = [steps.read(file), steps.edit(file, BEFORE, AFTER), send, { text: 'Edited.' }];
  const sent = await turn('opencode', repo, TASK, [...steps.delegate('Round it'), { text: ANSWER }], { subagent });
  expect(memories(repo)).toMatchObject([{ task: TASK }]);
  expect(repo.grov('recall', 'invoice tax rounding')).toContain('src/invoice.js:2');
  expect(speaker(box).json('log', '#ops')).toMatchObject([{ sender: nameIn(sent[0]) }]);
});

test.skipIf(!hasTerminal)(
  "a message wakes OpenCode's idle terminal, and one that comes mid-turn holds it",
  async () => {
    const { box, repo } = wired('opencode');
    endProcessesAfter(box);
    const sent = [];
    const read = CLIENTS.opencode.steps.mcp('grove', 'chat_read', {});
    const answers = [{ text: 'Standing by.' }, read, { text: 'Awake.' }, read, { text: 'Held.' }];
    const provider = await startProvider(({ body }) => {
      if (sent.push(JSON.stringify(body)) === 3) speaker(box).ok('s', '#ops', 'One more thing.');
      return answers[sent.length - 1];
    });
    onTestFinished(provider.close);
    const ui = await openTerminal('opencode', repo, provider.url);
    await ui.enter('Stand by for questions about the mocks');
    await ui.shows('Standing by.');
    await eventually(() => speaker(repo).json('who')[0]?.status === 'idle');
    speaker(box).ok('s', `@${nameIn(sent[0])}`, 'Which port?');
    await ui.shows('Held.');
    expect(sent[1]).toMatch(/automatic wake-up.{0,80}Unread: 1 @me/);
    expect([sent[1], sent[2]].map((text) => text.includes('Which port?'))).toEqual([false, true]);
    expect(sent[3]).toMatch(/Unread: 1 #ops.{0,120}before you stop/);
    expect(speaker(repo).json('who')).toMatchObject([{ task: 'Stand by for questions about the mocks' }]);
    ui.close();
    await eventually(() => !sandboxProcesses(box).some(({ command }) => command.includes('hook.js opencode')), 90_000);
    expect(faults(box)).toEqual([]);
  },
);

test.skipIf(!hasTerminal)(
  "Gemini CLI's turn is remembered at the next prompt, and the last when its terminal closes",
  async () => {
    const { box, repo } = wired('gemini');
    endProcessesAfter(box);
    const { edit } = CLIENTS.gemini.steps;
    const second = 'Document the currency of shipping prices in the readme';
    const answers = [
      edit(repo.path('src/invoice.js'), BEFORE, AFTER),
      { text: ANSWER },
      edit(repo.write('README.md', 'Prices\n'), 'Prices', 'Shipping prices are in euros.'),
      { text: 'The readme names euros, because carriers bill in them.' },
    ];
    const provider = await startProvider(scripted('gemini', answers));
    onTestFinished(provider.close);
    const ui = await openTerminal('gemini', repo, provider.url);
    await ui.enter(TASK);
    await ui.shows('undercharged');
    await ui.enter(second);
    await ui.shows('carriers bill');
    expect(repo.grov('recall', 'invoice tax rounding')).toContain('undercharged');
    ui.close();
    await eventually(() => repo.grov('recall', 'currency of shipping prices').includes('carriers bill'));
    expect(
      memories(repo)
        .map(({ task }) => task)
        .sort(),
    ).toEqual([second, TASK]);
    expect(faults(box)).toEqual([]);
  },
);
