import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CART, raiseTax } from '../../tests/support/hooked-session.mjs';
import { ANTHROPIC_HEADERS, spawnProxy, upstreamEnv } from '../../tests/support/proxied.mjs';
import { createSandbox, packageRoot } from '../../tests/support/sandbox.mjs';
import { median } from '../measure.mjs';
import { TARGETS } from '../targets.mjs';

const SIZES = [
  { name: '200 KB', bytes: 200_000, runs: 300 },
  {
    name: '1 MB',
    bytes: 1_000_000,
    runs: 200,
    targets: { relay: TARGETS.proxyRelayAt1Mb, replay: TARGETS.proxyReplayAt1Mb },
  },
  { name: '5 MB', bytes: 5_000_000, runs: 101 },
];
const STREAMS = 100;
const SOAK_SECONDS = 60;

// Tool results are this package's own source, with the quotes and backslashes of real code.
const source = join(packageRoot, 'src');
const FILES = readdirSync(source, { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => readFileSync(join(source, file), 'utf8').slice(0, 4000));
const TOOLS = FILES.slice(0, 12).map((description, index) => ({
  name: `tool${index}`,
  description,
  input_schema: { type: 'object' },
}));

/** A conversation that grows by one tool call with each request, as an agent's does. */
function agentLoop(base, project, agent) {
  const session = randomUUID();
  const head = JSON.stringify({
    model: 'claude-opus-5-5',
    max_tokens: 999,
    stream: true,
    system: FILES[0],
    tools: TOOLS,
  }).slice(0, -1);
  let history = Buffer.from(`${head},"messages":[`);
  let last = { type: 'text', text: 'Why is the tax in the cart 0.2?' };
  let call = randomUUID();
  const user = (block) => JSON.stringify({ role: 'user', content: [block] });

  return {
    size: () => history.length,
    grow(content) {
      const reply = {
        role: 'assistant',
        content: [{ type: 'tool_use', id: call, name: 'Bash', input: { command: 'git status' } }],
      };
      history = Buffer.concat([history, Buffer.from(`${user(last)},${JSON.stringify(reply)},`)]);
      last = { type: 'tool_result', tool_use_id: call, content };
      call = randomUUID();
    },
    /** Milliseconds to the first byte of the body, and how many bytes the provider got beyond those sent. */
    async send(deltas = 0) {
      const tail = Buffer.from(`${user({ ...last, cache_control: { type: 'ephemeral' } })}]}`);
      const length = history.length + tail.length;
      const own = { 'x-grov-project': project, 'x-grov-session': session, 'x-call': call, 'x-deltas': deltas };
      const start = performance.now();
      const request = http.request(`${base}/v1/messages`, {
        method: 'POST',
        agent,
        headers: { ...ANTHROPIC_HEADERS, ...own, 'content-length': length },
      });
      request.write(history);
      const [response] = await once(request.end(tail), 'response');
      let ms;
      let text = '';
      for await (const chunk of response) {
        ms ??= performance.now() - start;
        text += chunk;
      }
      if (!text.includes('message_stop')) throw new Error(`The stream did not end: ${text.slice(-200)}`);
      return { ms, added: response.headers['x-received'] - length };
    },
  };
}

async function loopOfSize(bytes, ...route) {
  const loop = agentLoop(...route);
  await loop.send();
  for (let index = 0; loop.size() < bytes; index++) loop.grow(FILES[index % FILES.length]);
  return loop;
}

async function firstByte(report, bases, project, agent) {
  for (const { name, bytes, runs, targets } of SIZES) {
    const loops = {};
    const samples = { direct: [], pipe: [], relay: [], replay: [] };
    for (const [way, base] of Object.entries(bases)) loops[way] = await loopOfSize(bytes, base, project, agent);
    for (let run = 0; run < runs; run++) {
      for (const [way, loop] of Object.entries(loops)) {
        const { ms, added } = await loop.send();
        if (added > 0 !== (way === 'replay')) throw new Error(`The ${way} added ${added} bytes.`);
        samples[way].push(ms);
        loop.grow('ok');
        // A tool runs between two requests, so the metering of one is not in the way of the next.
        await sleep(5 + bytes / 250_000);
      }
    }
    const direct = median(samples.direct);
    const addedBy = (way) => median(samples[way]) - direct;
    if (addedBy('pipe') <= 0)
      throw new Error('The bare pipe was no slower than a direct call: the machine is too busy.');
    for (const [way, label] of Object.entries({ relay: 'relay', replay: 'mid-turn, briefing replayed' })) {
      report(`Added to the first byte, ${name}, ${label}`, {
        value: addedBy(way) / addedBy('pipe'),
        unit: '× pipe',
        ...targets?.[way],
        note: `${addedBy(way).toFixed(2)} ms against ${addedBy('pipe').toFixed(2)} ms; a direct call takes ${direct.toFixed(2)} ms`,
      });
    }
  }
}

async function soak(report, proxy, project, agent) {
  const end = Date.now() + SOAK_SECONDS * 1000;
  let done = 0;
  let errors = 0;
  const streams = Array.from({ length: STREAMS }, async (_, index) => {
    await sleep(index * 20);
    const loop = await loopOfSize(200_000, index % 2 ? proxy.tokenUrl : proxy.url, project, agent);
    while (Date.now() < end) {
      await loop.send(40).then(
        () => done++,
        () => errors++,
      );
      loop.grow('ok');
    }
  });
  const megabytes = [];
  while (Date.now() < end) {
    await sleep(1000);
    megabytes.push(execFileSync('ps', ['-o', 'rss=', '-p', String(proxy.pid)], { encoding: 'utf8' }) / 1024);
  }
  await Promise.all(streams);
  const third = Math.floor(megabytes.length / 3);
  const name = `${STREAMS} streams of 200 KB requests for ${SOAK_SECONDS} s`;
  report(`${name}: errors`, {
    value: errors,
    unit: '',
    ...TARGETS.proxyStreamErrors,
    note: `${done} requests, half with a session`,
  });
  report(`${name}: peak memory`, { value: Math.max(...megabytes), unit: 'MB' });
  const growth = median(megabytes.slice(-third)) - median(megabytes.slice(third, -third));
  report(`${name}: growth of memory in the last third`, { value: growth, unit: 'MB', ...TARGETS.proxyGrowthMb });
}

export default async function (report) {
  const box = createSandbox();
  const upstream = spawn(process.execPath, [join(packageRoot, 'bench/proxy-upstream.mjs')], { env: box.env });
  const agent = new http.Agent({ keepAlive: true });
  let bare;
  try {
    const url = String(await once(upstream.stdout, 'data')).trim();
    bare = spawn(process.execPath, [join(packageRoot, 'bench/proxy-pipe.mjs'), url], { env: box.env });
    const pipe = String(await once(bare.stdout, 'data')).trim();
    const repo = box.repo('shop', { 'src/cart.js': CART });
    raiseTax(repo);
    const parts = [
      (proxy) => firstByte(report, { direct: url, pipe, relay: proxy.url, replay: proxy.tokenUrl }, repo.dir, agent),
      (proxy) => soak(report, proxy, repo.dir, agent),
    ];
    for (const part of parts) {
      const proxy = await spawnProxy(repo, upstreamEnv({ url }));
      await part(proxy).finally(() => proxy.stop());
    }
  } finally {
    agent.destroy();
    upstream.kill();
    bare?.kill();
    box.remove();
  }
}
