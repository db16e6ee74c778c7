// Every command, tool, hook, route and export, in a small world and a large one. interfaces/row.mjs says what a row is.
// No row has a target, but one that does not do its work fails the run.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { inspect } from 'node:util';
import { KINDS, UNTIMED } from '../interfaces/kinds.mjs';
import { FOOTPRINT, footprint } from '../interfaces/mcp-footprint.mjs';
import { openWorld } from '../interfaces/world.mjs';
import { median, timeOnce } from '../measure.mjs';

const round = (ms) => Number(ms.toPrecision(3));

async function timeCall({ before, run, check, after }, world) {
  const given = await before?.(world);
  let output;
  const ms = await timeOnce(async () => {
    output = await run(world, given);
  });
  const hasWorked = check instanceof RegExp ? check.test(output) : await check(output, world, given);
  await after?.(world, given, output);
  const [fault] = world.takeFaults();
  if (hasWorked && !fault) return ms;
  throw new Error(
    `In the ${world.name} world: ${fault ?? `it did not do its work: ${inspect(output).replace(/\s+/g, ' ').slice(0, 300)}`}`,
  );
}

/** The floor and the worlds take turns, so that each meets the same machine. Gives the medians, in ms. */
async function measure(kind, row, [small, large]) {
  const samples = { small: [], large: [], floor: [] };
  for (let run = 0; run < (row.runs ?? kind.runs); run++) {
    samples.small.push(await timeCall(row, small));
    samples.large.push(await timeCall(row, large));
    samples.floor.push(await timeOnce(() => kind.run(small)));
  }
  return {
    name: row.name,
    kind,
    small: median(samples.small),
    large: median(samples.large),
    floor: median(samples.floor),
  };
}

const growth = ({ small, large }) => large / small;

function reportGrowth(report, result) {
  const { name, kind, small, large, floor } = result;
  const note = `${round(small)} to ${round(large)} ms; ${kind.floor} takes ${round(floor)}`;
  report(name, { value: growth(result), unit: '×', note });
}

function reportResults(report, results) {
  console.log('\n  Growth from the small world to the large one, worst first');
  for (const result of results.toSorted((a, b) => growth(b) - growth(a))) reportGrowth(report, result);
  console.log('\n  The median row of each kind');
  for (const kind of new Set(results.map(({ kind }) => kind))) {
    const rows = results.filter((result) => result.kind === kind);
    const [small, large, floor] = ['small', 'large', 'floor'].map((field) => median(rows.map((row) => row[field])));
    reportGrowth(report, { name: `${kind.title} (${rows.length})`, kind, small, large, floor });
  }
}

export default async function interfaces(report, { only = '', worlds: kept } = {}) {
  const folder = kept ? resolve(kept) : realpathSync(mkdtempSync(join(tmpdir(), 'grove-worlds-')));
  const wanted = new RegExp(only);
  const kinds = KINDS.map((kind) => ({ ...kind, rows: kind.rows.filter(({ name }) => wanted.test(name)) }));
  if (!wanted.test(FOOTPRINT) && kinds.every(({ rows }) => rows.length === 0))
    throw new Error(`No row's name matches "${only}".`);
  const worlds = [];
  try {
    for (const name of ['small', 'large']) worlds.push(await openWorld(join(folder, name), name));
    if (wanted.test(FOOTPRINT)) await footprint(worlds[1], report);
    const results = [];
    for (const kind of kinds.filter(({ rows }) => rows.length > 0)) {
      console.error(`  Timing: ${kind.title}`);
      for (const row of kind.rows) {
        await measure(kind, row, worlds).then(
          (result) => results.push(result),
          ({ message }) => report(row.name, { value: Number.NaN, unit: '', note: `FAILED. ${message}` }),
        );
      }
    }
    if (results.length > 0) reportResults(report, results);
    if (!only) for (const [name, reason] of Object.entries(UNTIMED)) console.log(`  Not timed: ${name}, as ${reason}.`);
  } finally {
    for (const world of worlds) await world.close();
    if (!kept) rmSync(folder, { recursive: true, force: true });
  }
}
