// Memory from end to end: the real clients, wired by `grov init`, against the fake provider.
import { chmodSync, readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openStore, storePath } from '../../../src/session/store';
import { startProvider } from '../../fakes/provider.mjs';
import { CLIENTS, runClient, scripted } from '../../support/clients.mjs';
import { faults } from '../../support/faults.mjs';
import { HEADING, verifiedPart } from '../../support/hooked-session.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const HOSTS = ['claude', 'codex'];
const BEFORE = '  return Math.floor(total * taxRate);';
const AFTER = '  return Math.round(total * taxRate * 100) / 100;';
const FILES = { 'src/invoice.js': `export function invoiceTax(total, taxRate) {\n${BEFORE}\n}\n` };
const TASK = 'Fix the rounding of the invoice tax';
const ANSWER = 'The invoice tax is now rounded to whole cents, because flooring it undercharged customers.';
const RELATED = 'How is the invoice tax rounded?';

function wired() {
  const box = sandbox();
  box.grov('init', ...HOSTS);
  return { box, repo: box.repo('shop', FILES) };
}

/** Runs one turn, which must finish. `sent` is all the text of the last request that reached the provider. */
async function turn(host, folder, prompt, reply = () => ({ text: 'OK.' }), options = {}) {
  const provider = await startProvider(reply);
  const result = await runClient(host, folder, { url: provider.url, prompt, ...options }).finally(provider.close);
  expect(result.status, result.stderr).toBe(0);
  expect(provider.requests.flatMap(({ rejection }) => rejection ?? [])).toEqual([]);
  const sent = JSON.stringify(provider.requests.at(-1).body);
  expect(sent).toContain(prompt);
  return { ...result, sent };
}

function editSteps(host, repo) {
  const { read, edit } = CLIENTS[host].steps;
  return [read(repo.path('src/invoice.js')), edit(repo.path('src/invoice.js'), BEFORE, AFTER), { text: ANSWER }];
}

async function editTurn(host, repo, { reply = scripted(host, editSteps(host, repo)), ...options } = {}) {
  const result = await turn(host, repo, TASK, reply, options);
  expect(result.stdout).toContain(ANSWER);
  expect(repo.read('src/invoice.js')).toContain(AFTER);
  return result;
}

const memories = (repo) => JSON.parse(repo.grov('status', '--json'));

test('what Claude Code learned reaches the sessions that it concerns, and is verified while it holds', async () => {
  const { box, repo } = wired();
  await editTurn('claude', repo);
  const told = async (host, folder, prompt = RELATED) => (await turn(host, folder, prompt)).sent;

  for (const host of ['codex', 'claude']) {
    const verified = verifiedPart(await told(host, repo));
    expect(verified).toContain(`[Task: ${TASK}]`);
    expect(verified).toContain('src/invoice.js:2');
    expect(verified).toContain('flooring it undercharged customers');
  }

  const other = box.repo('blog', FILES);
  for (const host of HOSTS) {
    expect(await told(host, repo, 'Add a dark theme to the login page')).not.toContain('[Task: ');
    expect(await told(host, other)).not.toContain('[Task: ');
  }

  repo.commit('Work in progress');
  repo.git('worktree', 'add', '-q', '-b', 'second', box.path('shop-second'));
  for (const host of HOSTS) expect(verifiedPart(await told(host, box.at('shop-second')))).toContain(TASK);

  repo.write('src/invoice.js', FILES['src/invoice.js']);
  for (const host of HOSTS) {
    const sent = await told(host, repo);
    expect(sent).toContain(`[Task: ${TASK}]`);
    expect(sent).not.toContain(HEADING);
  }
  expect(faults(box)).toEqual([]);
});

describe.each(HOSTS)('%s', (host) => {
  const delegated = (repo) =>
    scripted(host, [...CLIENTS[host].steps.delegate('Round it to cents'), { text: ANSWER }], editSteps(host, repo));

  const rewritten = () =>
    scripted(host, [
      CLIENTS[host].steps.shell(`sed -i '2s|.*|${AFTER}|' src/invoice.js && git diff --stat`),
      { text: ANSWER },
    ]);

  test.each([
    ['an edit', () => undefined],
    ['an edit through the shell', rewritten],
    ["a subagent's edit", delegated],
  ])('%s is captured and pinned, and importing the transcripts adds nothing', async (_, replyFor) => {
    const { box, repo } = wired();
    await editTurn(host, repo, { reply: replyFor(repo) });
    const live = memories(repo);
    expect(live).toMatchObject([
      { task: TASK, host, status: 'complete', files_touched: ['src/invoice.js'], freshness: 'current' },
    ]);

    const transcripts = box.path(host === 'claude' ? '.claude/projects' : '.codex/sessions');
    expect(repo.grov('import', transcripts)).toMatch(/^Imported 0 new memories from [12] file/);
    expect(memories(repo)).toEqual(live);

    repo.git('checkout', '.');
    expect(memories(repo)[0].freshness).toBe('changed');
    expect(faults(box)).toEqual([]);
  });

  test('neither a search that reaches an excluded folder nor a disabled session is kept, also by an import', async () => {
    const { box, repo } = wired();
    await editTurn(host, repo, { env: { GROV_DISABLE: '1' } });
    repo.write('payroll/rates.txt', 'Overtime is 40\n');
    repo.grov('exclude', 'payroll');
    const search = scripted(host, [CLIENTS[host].steps.shell('grep -rn Overtime .'), { text: 'It pays forty.' }]);
    expect((await turn(host, repo, 'What does overtime pay?', search)).sent).toContain('Overtime is 40');
    const transcripts = box.path(host === 'claude' ? '.claude/projects' : '.codex/sessions');
    expect(repo.grov('import', transcripts)).toMatch(/^Imported 0 new memories from 2 files/);
    expect(memories(repo)).toEqual([]);
  });

  test('a forked session does not repeat the turns that it inherits', async () => {
    const { box, repo } = wired();
    await editTurn(host, repo);
    const args = host === 'claude' ? ['--continue', '--fork-session'] : ['fork', memories(repo)[0].session];
    const prompt = 'Explain the licence of the shop';
    await turn(host, repo, prompt, () => ({ text: 'It has no licence file, so all rights are reserved.' }), { args });
    repo.grov('import', box.path(host === 'claude' ? '.claude/projects' : '.codex/sessions'));
    expect(memories(repo).map(({ goal }) => goal)).toEqual([prompt, TASK]);
  });

  test('a session from before grov init is imported by it', async () => {
    const repo = sandbox().repo('shop', FILES);
    await editTurn(host, repo);
    expect(repo.grov('init')).toContain('Imported 1 new memory');
    expect(verifiedPart((await turn(host, repo, RELATED)).sent)).toContain(TASK);
  });

  test('tool hooks and tools are served over MCP, unless GROV_DISABLE is set for the session', async () => {
    const { repo } = wired();
    repo.grov('remember', 'Never floor an amount here: auditors compare cents.', '--file', 'src/invoice.js');
    const { read, mcp } = CLIENTS[host].steps;
    const look = () => scripted(host, [read(repo.path('src/invoice.js')), { text: 'OK.' }]);
    expect((await turn(host, repo, 'Look around', look())).sent).toContain('auditors compare cents');
    const off = await turn(host, repo, 'Look around', look(), { env: { GROV_DISABLE: '1' } });
    expect(off.sent).not.toContain('auditors');

    const remember = mcp('grove', 'memory_remember', { text: 'Deploys happen on Tuesdays.' });
    await turn(host, repo, 'Go on', scripted(host, [remember, { text: 'OK.' }]));
    expect(memories(repo)).toContainEqual(
      expect.objectContaining({ kind: 'note', task: expect.stringMatching(/Tues/) }),
    );
  });

  describe('finishes its turn', () => {
    const BOTH = [{ task: TASK, freshness: 'current' }, { kind: 'note' }];

    function withStore() {
      const { box, repo } = wired();
      repo.grov('remember', 'Deploys happen on Tuesdays.');
      // Empties the write-ahead log, so that the one file is the whole store.
      box.grov('gc');
      return { box, repo, store: storePath(box.env) };
    }

    test('with the store corrupt, which is left as it is', async () => {
      const { box, repo, store } = withStore();
      const before = readFileSync(store).fill(0x55, 0, 6000);
      box.write(store, before);
      await editTurn(host, repo);
      expect(readFileSync(store).equals(before)).toBe(true);
      expect(box.run('grov', ['doctor']).stdout).toMatch(/FAIL {2}Memory store.*FAIL {2}Recent faults/s);
    });

    test('with the store read-only, which is left as it is until it can be written', async () => {
      const { box, repo, store } = withStore();
      const before = readFileSync(store);
      chmodSync(store, 0o400);
      // Root writes whatever the mode says, unless it gives up that right.
      const wrapper = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--'] : [];
      await editTurn(host, repo, { wrapper });
      expect(faults(box).join()).toContain('readonly');
      expect(readFileSync(store).equals(before)).toBe(true);
      chmodSync(store, 0o600);
      await eventually(() => memories(repo).length === 2);
      expect(memories(repo)).toMatchObject(BOTH);
    });

    test('with the store locked, and the turn is remembered once it is free', async () => {
      const { box, repo } = withStore();
      const db = openStore(box.env);
      onTestFinished(() => db.close());
      db.exec('BEGIN IMMEDIATE');
      await editTurn(host, repo);
      db.exec('ROLLBACK');
      await eventually(() => memories(repo).length === 2);
      expect(memories(repo)).toMatchObject(BOTH);
    });

    test('with the MCP server killed, and the turn is remembered', async () => {
      const { box, repo } = withStore();
      // The launcher becomes the server, so its process id is the server's.
      const launcher = '.grov/bin/grove-launch';
      const [first, ...rest] = box.read(launcher).split('\n');
      box.write(launcher, [first, '[ "$1" = mcp ] && echo $$ > "$HOME/server.pid"', ...rest].join('\n'));
      const steps = scripted(host, editSteps(host, repo));
      let requests = 0;
      const reply = (request) => {
        if (++requests === 2) process.kill(Number(box.read('server.pid')), 'SIGKILL');
        return steps(request);
      };
      await editTurn(host, repo, { reply });
      expect(requests).toBe(3);
      expect(memories(repo)).toMatchObject(BOTH);
    });
  });
});

test('what Claude Code edits in a worktree is verified on main once it is merged, and not before', async () => {
  const { box, repo } = wired();
  repo.git('worktree', 'add', '-q', '-b', 'fix', '.worktrees/fix');
  const worktree = box.at(repo.path('.worktrees/fix'));
  await turn('claude', repo, TASK, scripted('claude', editSteps('claude', worktree)));
  const verified = async () => verifiedPart((await turn('claude', repo, RELATED)).sent);
  expect(await verified()).not.toContain(TASK);

  worktree.commit('Round to cents');
  repo.git('merge', '-q', 'fix');
  repo.git('worktree', 'remove', worktree.dir);
  expect(await verified()).toContain(`[Task: ${TASK}]`);
  expect(memories(repo).find(({ task }) => task === TASK).files_touched).toEqual(['src/invoice.js']);
});
