import { startProvider } from '../../tests/fakes/provider.mjs';
import { groAt, isSummary, jobsDone, promptSize, readAgain, withSummaries } from '../../tests/support/gro.mjs';
import { createWriter, echo, recallPlanted } from '../../tests/support/long-session.mjs';
import { createSandbox } from '../../tests/support/sandbox.mjs';
import { startInstant } from '../instant-provider.mjs';
import { againstNode, median, time, timeOnce } from '../measure.mjs';
import { TARGETS } from '../targets.mjs';

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

async function succeed(running) {
  const { status, stderr } = await running;
  if (status !== 0) throw new Error(`gro exited with ${status}: ${stderr}`);
}

async function speed(report, box) {
  const instant = await startInstant();
  const files = { 'a.txt': createWriter().filler(300) };
  const [fresh, long] = ['fresh', 'long'].map((name) => groAt(box.repo(name, files), instant.url));
  const oneShot = () => succeed(fresh.run(['hi']));
  await time(3, oneShot);
  report('First request for "hi", with the memory and chat tools', {
    value: instant.bytes[0] / 1000,
    unit: 'KB',
    ...TARGETS.firstRequestKb,
  });
  report('One-shot against an instant provider', {
    ...(await againstNode(box.env, 21, oneShot, { prepare: () => jobsDone(box) })),
    ...TARGETS.groOneShot,
  });

  // Each call is two steps of the session: the reply and the result.
  let calls = 0;
  instant.reply = () => (++calls <= 5000 ? readAgain(calls) : { text: 'Done.' });
  const { waits, bytes } = Object.assign(instant, { waits: [], bytes: [] });
  await succeed(long.run(['Read the file again and again']));
  const around = (step) => ({
    value: median(waits.slice(step - 5, step + 6)),
    unit: 'ms',
    note: `requests of ${Math.round(bytes[step] / 1000)} KB`,
  });
  report('Own time per tool step, at step 10', around(10));
  report('Own time per tool step, at step 2,000', around(2000));
  report('Own time per tool step, at the fullest context', around(bytes.indexOf(Math.max(...bytes)) - 6));
  report('Own time per tool step, mean of 5,000 with their paging', {
    value: sum(waits.slice(1)) / 5000,
    unit: 'ms',
  });

  const resumed = [];
  const started = [];
  for (let run = 0; run < 15; run++) {
    await jobsDone(box);
    started.push(await timeOnce(oneShot));
    await jobsDone(box);
    resumed.push(await timeOnce(() => succeed(long.run(['-c', 'hi']))));
  }
  report('Resume a 10,000-step session and answer', {
    value: median(resumed) / median(started),
    unit: '× one-shot',
    note: `${median(resumed).toFixed(0)} ms, a request of ${Math.round(bytes.at(-1) / 1000)} KB`,
  });
  instant.close();
}

/** Runs `work` with an agent that talks to the strict provider, and returns that provider's requests. */
async function withStrictProvider(box, name, options, work) {
  const answers = [];
  const provider = await startProvider(
    withSummaries(() => answers.shift() ?? { text: 'Done.' }),
    { contextTokens: options.contextTokens },
  );
  const agent = await groAt(box.repo(name, { 'a.txt': 'alpha\n' }), provider.url).createAgent(options);
  const turns = () => provider.requests.filter((request) => !isSummary(request));
  const result = await work({
    agent,
    script: (...more) => answers.push(...more),
    lastRequest: () => turns().at(-1).raw,
  });
  await agent.close();
  provider.close();
  return { result, turns: turns() };
}

async function cache(report, box) {
  const writer = createWriter();
  const { turns } = await withStrictProvider(box, 'cache', { contextTokens: 25_000 }, async ({ agent, script }) => {
    for (let turn = 0; turn < 200; turn++) {
      script({ text: writer.filler(1000) });
      await agent.prompt(writer.filler(1000));
    }
  });
  const value = (100 * sum(turns.map(({ usage }) => usage.cacheRead))) / sum(turns.map(promptSize));
  const note = `requests up to ${Math.round(Math.max(...turns.map(({ bytes }) => bytes)) / 1000)} KB`;
  report('200 turns of 1 KB each way: input read from the cache', {
    value,
    unit: '%',
    ...TARGETS.cacheReadPercent,
    note,
  });
}

async function endurance(report, box) {
  const { turns } = await withStrictProvider(box, 'steps', { contextTokens: 8000 }, ({ agent, script }) => {
    script(...Array.from({ length: 2000 }, (_, step) => readAgain(step)));
    return agent.prompt('Read the file again and again');
  });
  const value = turns.filter((request) => request.rejection || promptSize(request) > 8000).length;
  report('One prompt of 2,000 steps: requests refused or over budget', {
    value,
    unit: '',
    ...TARGETS.requestsRefusedOrOverBudget,
    note: `of ${turns.length}`,
  });
}

async function facts(report, box) {
  const options = { contextTokens: 16_000, tools: [echo] };
  const { result } = await withStrictProvider(box, 'facts', options, (session) =>
    recallPlanted({ ...session, count: 200, seed: 7 }),
  );
  report('200 paged-out facts: back in the request when asked for', {
    value: 100 * result,
    unit: '%',
    ...TARGETS.pagedFactsRecalled,
  });
}

export default async function gro(report) {
  const box = createSandbox();
  try {
    for (const part of [speed, cache, endurance, facts]) await part(report, box);
    await jobsDone(box);
  } finally {
    box.remove();
  }
}
