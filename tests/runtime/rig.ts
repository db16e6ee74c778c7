import { expect, onTestFinished } from 'vitest';
import { startProvider } from '../fakes/provider.mjs';
import { groAt, isSummary, jobsDone, withSummaries } from '../support/gro.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

/** A repository and a strict provider. A request that the provider rejects fails the test, unless it expects some. */
export async function rig({
  files = {},
  reply = undefined,
  provider: options = {},
  mayReject = false,
  memory = false,
  onDisk = false,
} = {}) {
  const box = sandbox({ onDisk });
  const repo = box.repo('shop', { 'a.txt': 'alpha\n', ...files });
  // Memory starts a worker, which most tests have no use for.
  box.write('.grov/config.json', { memory });
  const answers = [];
  const next = (request) => {
    const answer = answers.shift() ?? { text: 'Done.' };
    return typeof answer === 'function' ? answer(request) : answer;
  };
  const provider = await startProvider(reply ?? withSummaries(next), options);
  const gro = groAt(repo, provider.url);
  const events = [];
  const turns = () => provider.requests.filter((request) => !isSummary(request) && !request.texts);
  onTestFinished(async () => {
    if (memory) await jobsDone(box);
    provider.close();
    if (!mayReject) expect(provider.requests.flatMap(({ rejection }) => rejection ?? [])).toEqual([]);
  });
  return {
    box,
    repo,
    provider,
    events,
    turns,
    gro: gro.run,
    start: gro.start,
    script: (...more) => answers.push(...more),
    last: () => turns().at(-1),
    lastText: () => turns().at(-1).raw.toString(),
    async agent(extra = {}) {
      const agent = await gro.createAgent({ onEvent: (event) => events.push(event), ...extra });
      onTestFinished(agent.close);
      return agent;
    },
  };
}

/** The events that tell of a stretch being moved out to a page. */
export const moves = (events) => events.filter(({ type }) => type === 'move');
