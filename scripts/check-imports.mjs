// Checks that a folder of src/ imports only from rows below its own (docs/architecture.md). Biome checks for cycles.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { root } from './npm.mjs';

const ROWS = [
  ['base'],
  ['models', 'older/stores'],
  ['search'],
  ['memory', 'chat', 'drift'],
  ['sync'],
  ['session'],
  ['hosts'],
  ['older'],
  ['tools', 'jobs'],
  ['mcp', 'proxy', 'runtime'],
  ['server'],
  ['cli', 'index.ts'],
];

const src = process.argv[2] ?? join(root, 'src');
/** The top folder of a file, or its subfolder if that has a row of its own. */
function topFolder(file) {
  const [top, sub] = file.split(sep);
  return ROWS.flat().includes(`${top}/${sub}`) ? `${top}/${sub}` : top;
}
const findRow = (file) => ROWS.findIndex((row) => row.includes(topFolder(file)));
const files = readdirSync(src, { recursive: true }).filter((file) => /(?<!\.test)\.ts$/.test(file));
const problems = files.filter((file) => findRow(file) < 0).map((file) => `${file} is in no row`);

for (const file of files) {
  for (const [, path] of readFileSync(join(src, file), 'utf8').matchAll(/(?:from|import)\s*\(?'(\.[^']+)'/g)) {
    const target = join(dirname(file), path);
    if (topFolder(target) === topFolder(file) || (findRow(target) >= 0 && findRow(target) < findRow(file))) continue;
    problems.push(`${file} imports ${target}, which is not in a lower row`);
  }
}

console.log(problems.join('\n') || `The imports of ${files.length} files keep to their rows.`);
process.exitCode = problems.length > 0 || files.length === 0 ? 1 : 0;
