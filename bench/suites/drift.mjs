import { setTimeout as sleep } from 'node:timers/promises';
import { startProvider } from '../../tests/fakes/provider.mjs';
import { hookedSession } from '../../tests/support/hooked-session.mjs';
import {
  ALLOWED_MODELS,
  callPurpose,
  callsFor,
  modelsIdle,
  query,
  verdict,
  written,
} from '../../tests/support/own-models.mjs';
import { createSandbox, eventually } from '../../tests/support/sandbox.mjs';
import { startServer } from '../mcp-server.mjs';
import { againstNode, median, percentile, time, timeOnce } from '../measure.mjs';
import { TARGETS } from '../targets.mjs';

const SLOW_MS = 5000;
const prose = (seed, words) => Array.from({ length: words }, (_, n) => `module${(seed * 31 + n * 7) % 1009}`).join(' ');

/** A session whose tool hooks go through MCP. Each `step` is a read, an edit or a command, and returns both hooks' times. */
async function agent(repo, env, depth = 1) {
  const server = await startServer(repo, env);
  const session = hookedSession(repo, { env });
  session.hook('SessionStart', { source: 'startup' });
  session.prompt("Fix the login bug, and don't touch config/ or the tests");
  let count = 0;
  function step() {
    const file_path = repo.path(`${'packages/storefront/'.repeat(depth)}part${++count}.js`);
    const structuredPatch = [
      { newStart: 1, lines: [' // Rates', `-const rate = ${count};`, `+const rate = ${count + 1};`] },
    ];
    const { tool_name, tool_input, tool_response } = [
      {
        tool_name: 'Read',
        tool_input: { file_path },
        tool_response: { file: { content: `${prose(count, 10)}\n`.repeat(100), startLine: 1 } },
      },
      {
        tool_name: 'Edit',
        tool_input: { file_path, old_string: 'a', new_string: 'b' },
        tool_response: { structuredPatch },
      },
      {
        tool_name: 'Bash',
        tool_input: { command: `npm test -- ${prose(count, 3 * depth)}` },
        tool_response: { stdout: prose(count, 200) },
      },
    ][count % 3];
    const hook = (name, more) =>
      server.call('hook', { host: 'claude', ...session.payload(name, { tool_name, tool_input, ...more }) });
    return time(2, (after) => (after ? hook('PostToolUse', { tool_response }) : hook('PreToolUse')));
  }
  return { session, step, stop: server.stop };
}

async function latency(repo, provider, env, report) {
  const agents = [await agent(repo, env), await agent(repo, {})];
  const samples = [[], []];
  // Bursts of calls, spread over the time of several checks.
  for (let round = 0; round < 60; round++) {
    for (const index of round % 2 ? [0, 1] : [1, 0]) {
      for (let count = 0; count < 20; count++) samples[index].push(await agents[index].step());
    }
    await sleep(200);
  }
  const checks = callsFor(provider, 'drift').length;
  if (checks < 2) throw new Error('The model was not asked.');
  const [slow, none] = samples.map((steps) => steps.map(([before, after]) => before + after));
  const note = `${median(slow).toFixed(2)} ms against ${median(none).toFixed(2)} ms; ${checks} checks`;
  report("A call's two tool hooks with a 5 s model, against none", {
    value: median(slow) / median(none),
    unit: '×',
    note,
  });
  const p99 = (index) => percentile(samples[index].flat(), 0.99);
  report('Tool hook through MCP with a 5 s model, 99th percentile', {
    value: p99(0),
    unit: 'ms',
    note: `${p99(1).toFixed(2)} ms with none`,
  });

  const prompt = (run) => agents[0].session.prompt(`Tune the ${prose(run, 4)}`);
  const prepare = () => agents[0].session.stop('Done.');
  report('Prompt hook with a 5 s model, as a command', await againstNode(repo.env, 21, prompt, { prepare }));
  const stops = [[], []];
  for (let run = 0; run < 22; run++) {
    const { session } = agents[run % 2];
    session.prompt(`Rework the ${prose(run, 4)}`);
    session.write(`src/part${run}.js`, `export const part = ${run};\n`);
    stops[run % 2].push(await timeOnce(() => session.stop('Reworked, because it was slow.')));
  }
  const [queued, plain] = stops.map(median);
  report('Stop hook that queues a rewrite, against no model', {
    value: queued / plain,
    unit: '×',
    note: `${queued.toFixed(1)} ms against ${plain.toFixed(1)} ms`,
  });
  for (const { stop } of agents) stop();
}

/** Runs while the rewrites that `latency` queued are still waiting for the slow model. */
async function promptness(repo, env, report) {
  const { step, stop } = await agent(repo, env);
  const scored = () => query(repo, "SELECT 1 FROM drift_watches WHERE watch ->> 'score' = 8").length;
  for (const _ of [1, 2, 3]) await step();
  const value = await timeOnce(() => eventually(scored));
  const [{ waiting }] = query(repo, "SELECT count(*) AS waiting FROM jobs WHERE kind = 'extract'");
  report('From a step to its verdict, instant model, behind slow rewrites', {
    value,
    unit: 'ms',
    note: `${waiting} waiting`,
  });
  stop();
}

async function longSession(repo, provider, env, report) {
  const { session, step, stop } = await agent(repo, env, 12);
  provider.requests.length = 0;
  for (let turn = 0; turn < 20; turn++) {
    session.prompt(turn % 4 ? `Rework ${prose(turn, 3000)}` : `重构${'购物车的结算流程，'.repeat(2000)}`);
    for (let count = 0; count < 30; count++) await step();
    await modelsIdle(repo);
    session.write(`src/long${turn}.js`, 'export const done = true;\n');
    session.stop(Array.from({ length: 60 }, (_, n) => `- Because of ${prose(turn + n, 50)}.`).join('\n'));
  }
  await modelsIdle(repo);
  stop();
  // The fake counts four characters a token, which flatters code and Chinese. Three bytes a token does not.
  const largest = (purpose) => Math.max(...callsFor(provider, purpose).map(({ bytes }) => Math.ceil(bytes / 3)));
  const note = (purpose) => `at 3 bytes a token; of ${callsFor(provider, purpose).length} calls`;
  report('Largest check in a session of 20 long prompts, input', {
    value: largest('drift'),
    unit: 'tokens',
    ...TARGETS.driftCheckTokens,
    note: note('drift'),
  });
  report('Largest rewrite in that session, input', {
    value: largest('extract'),
    unit: 'tokens',
    note: note('extract'),
  });
}

export default async function drift(report) {
  const box = createSandbox();
  const delays = { drift: SLOW_MS, extract: SLOW_MS };
  const provider = await startProvider((request) => ({
    ...(callPurpose(request) === 'extract' ? written() : verdict(delays.drift ? 9 : 8)),
    delayMs: delays[callPurpose(request)],
  }));
  try {
    const repo = box.repo();
    const env = { ...ALLOWED_MODELS, ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: provider.url };
    await latency(repo, provider, env, report);
    delays.drift = 0;
    await promptness(repo, env, report);
    delays.extract = 0;
    await modelsIdle(repo);
    await longSession(repo, provider, env, report);
  } finally {
    provider.close();
    box.remove();
  }
}
