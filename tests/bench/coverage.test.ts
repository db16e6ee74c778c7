import { expect, test, vi } from 'vitest';
import { KINDS, UNTIMED } from '../../bench/interfaces/kinds.mjs';
import { FLAGS } from '../../src/cli/gro/flags';
import { runSlashCommand } from '../../src/cli/gro/slash-commands';
import { COMMANDS } from '../../src/cli/grov/commands';
import { VERBS } from '../../src/cli/grpvn/verbs';
import { DIALECTS } from '../../src/hosts/dialects/dialects';
import * as hookEntries from '../../src/hosts/install/hook-entries';
import * as opencodePlugin from '../../src/hosts/install/opencode-plugin';
import { HELLO_PATH } from '../../src/hosts/proxy/handshake';
import * as library from '../../src/index';
import { ENDPOINTS } from '../../src/proxy/endpoints';
import { localApp } from '../../src/server/dashboard/local-app';
import { teamApp } from '../../src/server/team/app';
import { CHAT_TOOLS } from '../../src/tools/chat-tools';
import { MEMORY_TOOLS } from '../../src/tools/memory-tools';
import { startProvider } from '../fakes/provider.mjs';
import { groAt, jobsDone } from '../support/gro.mjs';
import { createSandbox } from '../support/sandbox.mjs';

const NAMES = [...KINDS.flatMap(({ rows }) => rows.map(({ name }) => name)), ...Object.keys(UNTIMED)];
const TOOLS = [...MEMORY_TOOLS, ...CHAT_TOOLS].map(({ name }) => name);

/** A row's name goes on, if at all, with a flag or a variant. */
const matchesRow = (wanted) => (name) => name.startsWith(wanted) && /^($|,| -)/.test(name.slice(wanted.length));

function expectRows(prefix, names) {
  expect(names).not.toEqual([]);
  const missing = names.map((name) => prefix + name).filter((wanted) => !NAMES.some(matchesRow(wanted)));
  expect(missing, 'Add these to bench/interfaces/rows/').toEqual([]);
}

/** The lower-case words of a usage line are subcommands, and so is each row of a table of actions. */
async function withSubcommands(name, load) {
  const write = vi.spyOn(process.stdout, 'write').mockImplementation((_text, done) => done?.() ?? true);
  await (await load()).command('', ['--help']);
  const help = write.mock.calls.map(([text]) => text).join('');
  write.mockRestore();
  const usage = help.split('\n')[0].replace('[options]', '');
  const actions = usage.includes('ACTION') ? (help.match(/(?<=^ {2})[a-z]+/gm) ?? []) : [];
  const words = [...(usage.match(/(?<=[ [|])[a-z][a-z-]*(?=[ \]|])/g) ?? []), ...actions];
  const isWordNeeded = words.length > 0 && (actions.length > 0 || /^Usage: +[a-z]/.test(usage));
  return [...(isWordNeeded ? [] : [name]), ...words.map((word) => `${name} ${word}`)];
}

test('every command and subcommand of grov and grpvn has a row', async () => {
  const names = [];
  for (const [name, { load }] of COMMANDS) names.push(...(await withSubcommands(`grov ${name}`, load)));
  for (const verb of VERBS) names.push(...(await withSubcommands(`grpvn ${verb.names[0]}`, verb.load)));
  expect(names).toEqual(expect.arrayContaining(['grov team approve', 'grov project link', 'grpvn hook stop']));
  expectRows('', names);
});

test('every mode of gro has a row, and every one of its slash commands', async () => {
  // These only shape a run.
  const settings = `all model provider base-url system-prompt system-prompt-file append-system-prompt
    append-system-prompt-file context-tokens gro-memory summarizer-model no-prompt-caching max-turns max-cost network
    bash no-sandbox add-dir mcp-config no-mcp yes output-format json no-session-persistence join as allow lease`.split(
    /\s+/,
  );
  expectRows(
    'gro --',
    Object.keys(FLAGS).filter((flag) => !settings.includes(flag)),
  );
  expectRows('gro ', (await runSlashCommand({}, '/help')).match(/(?<=^ {2})\/[a-z]+/gm));
});

test('every export, every method of an agent and every tool has a row', async () => {
  expectRows('library ', Object.keys(library));
  expectRows('tool ', TOOLS);
  const [box, provider] = [createSandbox(), await startProvider()];
  try {
    const agent = await groAt(box.repo(), provider.url).createAgent({
      bash: true,
      sandbox: false,
      contextTokens: 50_000,
    });
    await agent.prompt('Hello');
    await agent.close();
    expectRows('library agent.', Object.keys(agent));
    const offered = provider.requests[0].body.tools.map(({ name }) => name);
    expectRows(
      "gro's tool ",
      offered.filter((name) => !TOOLS.includes(name)),
    );
    await jobsDone(box);
  } finally {
    provider.close();
    box.remove();
  }
});

test.each([...DIALECTS.keys()])('every hook that %s is given has a row', (host) => {
  const entries = new Map(Object.entries(hookEntries)).get(`${host}Hooks`)?.({ line: 'launch', server: 'grove' });
  // A command's last word may say what it is for, in place of the event.
  const hookEvent = ({ path, value }) => /^launch hook \w+ (\S+)/.exec(value.command)?.[1] ?? path[1];
  const told = () =>
    Object.values(opencodePlugin)
      .join()
      .match(/tell\(session, .*/g)
      .join()
      .match(/(?<=')[A-Z]\w+(?=')/g);
  expectRows(`hook ${host} `, entries?.map(hookEvent) ?? told());
});

test('every HTTP route has a row', () => {
  // Middleware takes a second argument.
  const listRoutes = ({ routes }) =>
    routes
      .filter(({ method, handler }) => method !== 'ALL' && handler.length < 2)
      .map(({ method, path }) => `${method} ${path}`);
  expectRows('dashboard ', listRoutes(localApp({}, '', {})));
  expectRows('server ', listRoutes(teamApp({ rate: 1 })));
  expectRows('proxy GET ', [HELLO_PATH]);
  const paths = NAMES.flatMap((name) => /^proxy POST (\S+)/.exec(name)?.[1] ?? []);
  expect(ENDPOINTS.filter(({ path }) => !paths.some((timed) => path.test(timed)))).toEqual([]);
});
