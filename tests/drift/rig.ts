// Sessions that speak to the real event handler in this process, while the built worker calls a fake provider.

import { randomUUID } from 'node:crypto';
import { setImmediate as tick } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { hunkBetween } from '../../src/base/hunks';
import { replaySpool } from '../../src/jobs/replay-spool';
import { listMemories } from '../../src/memory/memory-store';
import { openGrove } from '../../src/session/grove';
import { handleEvent } from '../../src/session/handle-event';
import { sessionTag } from '../../src/session/spool/files';
import { startProvider } from '../fakes/provider.mjs';
import { WITH_BACKGROUND } from '../support/background-spawn.mjs';
import { CART } from '../support/hooked-session.mjs';
import { modelsIdle } from '../support/own-models.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

export async function fakeProvider(reply) {
  const provider = await startProvider(reply);
  onTestFinished(provider.close);
  return provider;
}

export function shop(settings = {}) {
  const box = sandbox();
  box.write('.grov/config.json', { chat: false, 'memory.commits': 0, spend: 'on', ...settings });
  return box.repo('shop', { 'src/cart.js': CART });
}

/** With `provider`, a session that talks to it as to Anthropic. `uses` lists the default models that are on. */
export async function agentSession(repo, { provider, uses = ['DRIFT'], env: extra, host = 'claude', endpoint } = {}) {
  const on = Object.fromEntries(uses.map((use) => [`GROV_${use}_MODEL`, '']));
  const env = { ...repo.env, ...WITH_BACKGROUND, ...on, ...(provider && { ANTHROPIC_API_KEY: 'dummy-key' }), ...extra };
  const grove = openGrove(env);
  onTestFinished(grove.close);
  const id = randomUUID();
  let turn: string | undefined;
  let files = 0;
  /** A write that meets a worker in the store is made a moment later, and these steps leave it no moment. */
  async function send(body) {
    const advice = await handleEvent(grove, { host, session: id, turn, cwd: repo.dir, at: Date.now(), ...body });
    await replaySpool(grove, { own: sessionTag({ host, session: id }), isOwnOnly: true });
    // A check is queued, with a write of its own, in the next turn of the event loop.
    await tick();
    grove.db.flush();
    return advice;
  }

  /** All that the agent and the user are told around one call. */
  async function call(tool, agent) {
    const before = await send({ type: 'beforeTool', tool: { ...tool, failed: undefined }, agent });
    const after = !before.deny && (await send({ type: 'afterTool', tool, agent }));
    await tick();
    return { ...before, ...after };
  }

  const session = {
    id,
    grove,
    send,
    prompt(text, origin = 'human') {
      turn = randomUUID();
      return send({ type: 'prompt', text, origin });
    },
    edit(path, from, to, agent) {
      repo.write(path, to);
      return call({ name: 'Edit', changes: [{ path, hunks: [hunkBetween(from, to, 1)] }], failed: false }, agent);
    },
    read: (path, text = '', agent) => call({ name: 'Read', reads: [{ path, text }], failed: false }, agent),
    run: (command, error, agent) => call({ name: 'Bash', command, failed: !!error, error }, agent),
    stop: (text) => send({ type: 'stop', text }),
    async idle() {
      await tick();
      await modelsIdle(repo);
    },
    /** Three edits that nobody asked for, which is cause for a check. Returns what the agent was told meanwhile. */
    async wander(agent) {
      const told = [];
      for (const _ of [1, 2, 3])
        told.push(await session.edit(`ads/banner${++files}.js`, '', `show(${files});\n`, agent));
      return told.filter((advice) => Object.keys(advice).length > 0);
    },
    memories: () => [...listMemories(grove.db, undefined, false)],
  };
  const talksTo = provider && { provider: 'anthropic', baseUrl: provider.url, key: 'variable' };
  await send({ type: 'start', source: 'startup', endpoint: endpoint ?? talksTo });
  // A rule speaks at once only if its step can be written at once.
  const catchingUp =
    "SELECT 1 FROM jobs WHERE kind = 'catch-up' UNION SELECT 1 FROM leases WHERE name LIKE 'worker%' AND name NOT LIKE 'worker _%'";
  await eventually(() => !grove.db.get(catchingUp));
  return session;
}

export const driftLevel = (advice) => /<grove-drift level="(\w+)"/.exec(advice?.context ?? advice?.deny ?? '')?.[1];

/** An answer that is held back until `release`. */
export function held(answer) {
  let release = () => {};
  const promise = new Promise((resolve) => {
    release = () => resolve(answer);
  });
  return { promise, release };
}
