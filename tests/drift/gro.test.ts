import './rig';
import { expect, test } from 'vitest';
import { call, groAt } from '../support/gro.mjs';
import { ALLOWED_MODELS, callsFor } from '../support/own-models.mjs';
import { haltStory } from './halt-story';
import { fakeProvider, shop } from './rig';

test("gro hears each level in order from its own provider's small model, and is halted until its next prompt", async () => {
  const repo = shop({ 'drift.enforce': true });
  const provider = await fakeProvider((request) => provider.reply(request));
  const flags = ['--bash', '--no-sandbox', '--yes', '-m', 'gemini-3.8-flash'];
  const { stderr } = await haltStory({
    repo,
    provider,
    model: 'gemini-3.5-flash-lite',
    shell: (command) => call('bash', { command }),
    run: (prompt, resumes) =>
      groAt(repo, provider.url).run([...flags, ...(resumes ? ['-c'] : []), prompt], { env: ALLOWED_MODELS }),
  });
  expect(stderr).toContain('Grove told the agent to halt');
  expect(callsFor(provider, 'drift').map(({ key }) => key)).toEqual(Array(5).fill('dummy-key-for-google'));
});
