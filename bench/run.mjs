// Runs every suite in suites/, or those named: `npm run bench -- memory`. Exits with 1 if a target is missed.
//
// A suite's default export takes `report(name, { value, unit, atMost?, atLeast?, note? })`, and these options, which
// `interfaces` heeds: `--only PATTERN` runs the rows whose names match, and `--worlds FOLDER` keeps its worlds there.
// The options of `replay` are listed in its file.
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';

const names = ['only', 'worlds', 'mode', 'prompts', 'briefings'];
const options = Object.fromEntries(names.map((name) => [name, { type: 'string' }]));
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const all = readdirSync(new URL('suites', import.meta.url)).map((file) => file.replace('.mjs', ''));
const chosen = positionals.length > 0 ? positionals : all;
const unknown = chosen.find((suite) => !all.includes(suite));
if (unknown) throw new Error(`There is no suite "${unknown}". The suites: ${all.join(', ')}.`);

function report(name, { value, unit, atMost, atLeast, note }) {
  const met = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  const target = (atMost !== undefined && `≤ ${atMost}`) || (atLeast !== undefined && `≥ ${atLeast}`) || '';
  const figure = value >= 100 ? Math.round(value).toLocaleString('en-US') : Number(value.toPrecision(3));
  const verdict = met ? target && 'ok' : 'MISSED';
  const cells = [name.padEnd(64), `${figure} ${unit}`.padEnd(16), target.padEnd(8), verdict.padEnd(6), note ?? ''];
  console.log(`  ${cells.join(' ').trimEnd()}`);
  if (!met) process.exitCode = 1;
}

console.log(`Node ${process.version}, ${process.platform}, ${availableParallelism()} cores, ${cpus()[0]?.model}`);
for (const suite of chosen) {
  console.log(`\n${suite}`);
  await (await import(`./suites/${suite}.mjs`)).default(report, values);
}
