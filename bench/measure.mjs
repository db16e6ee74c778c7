import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

export function percentile(samples, share) {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))];
}

export const median = (samples) => percentile(samples, 0.5);

/** Milliseconds that each of `runs` calls took. */
export async function time(runs, work) {
  const samples = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await work(run);
    samples.push(performance.now() - start);
  }
  return samples;
}

/** Milliseconds that one call took. */
export const timeOnce = async (work) => (await time(1, work))[0];

const formatMs = (ms) => `${Number(ms.toPrecision(3))} ms`;

/**
 * Times `work` in turns with a floor, so that both meet the same machine, and gives their ratio as a figure to report.
 * `prepare` runs before each turn, untimed. `share` is the percentile of `work`; the floor's is always the median.
 */
async function against(floor, runs, work, { prepare, share = 0.5 } = {}) {
  const floors = [];
  const samples = [];
  for (let run = 0; run < runs; run++) {
    await prepare?.(run);
    await floor.pause?.();
    floors.push(await timeOnce(floor.run));
    await floor.pause?.();
    samples.push(await timeOnce(() => work(run)));
  }
  const ms = percentile(samples, share);
  const usual = share === 0.5 ? '' : `; median ${formatMs(median(samples))}`;
  const note = `${formatMs(ms)} against ${formatMs(median(floors))}${usual}`;
  return { value: ms / median(floors), unit: `× ${floor.name}`, note };
}

/** The floor is starting Node: `node -e 0`. */
export const againstNode = (env, ...rest) =>
  against({ name: 'node', run: () => spawnSync(process.execPath, ['-e', '0'], { env }) }, ...rest);

/**
 * The floor is a ping of the same MCP server. Both calls follow a pause, because a host's call always finds the server
 * idle, and because the work that a server does after answering would otherwise be counted in the next ping.
 */
export const againstPing = (server, ...rest) =>
  against({ name: 'ping', run: () => server.request('ping'), pause: () => sleep(5) }, ...rest);

/** With no pause, neither process goes to sleep between calls, which makes a ping far cheaper than a host ever finds it. */
export const againstBusyPing = (server, ...rest) =>
  against({ name: 'ping', run: () => server.request('ping') }, ...rest);
