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
function folderOf(file) {
  const [top, sub] = file.split(sep);
  return ROWS.flat().includes(`${top}/${sub}`) ? `${top}/${sub}` : top;
}
const rowOf = (file) => ROWS.findIndex((row) => row.includes(folderOf(file)));
const files = readdirSync(src, { recursive: true }).filter((file) => /(?<!\.test)\.ts$/.test(file));
const faults = files.filter((file) => rowOf(file) < 0).map((file) => `${file} is in no row`);

for (const file of files) {
  for (const [, path] of readFileSync(join(src, file), 'utf8').matchAll(/(?:from|import)\s*\(?'(\.[^']+)'/g)) {
    const target = join(dirname(file), path);
    if (folderOf(target) === folderOf(file) || (rowOf(target) >= 0 && rowOf(target) < rowOf(file))) continue;
    faults.push(`${file} imports ${target}, which is not in a lower row`);
  }
}

console.log(faults.join('\n') || `The imports of ${files.length} files keep to their rows.`);
process.exitCode = faults.length > 0 || files.length === 0 ? 1 : 0;
