// Installs the dependencies, unless each one is already there at its pinned version.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { npm, root } from './npm.mjs';

// On an older Node, npm leaves out the bundler's native code without a word.
const [major, minor] = process.versions.node.split('.').map(Number);
if (!(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19))) {
  console.error(`Building Grove needs Node 20.19, 22.12 or newer, and this is ${process.version}. Upgrade Node.`);
  process.exit(1);
}

const manifest = (...folder) => {
  const file = join(root, ...folder, 'package.json');
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
};
const { dependencies, optionalDependencies, devDependencies } = manifest();
const installed = ([name, pinned]) => manifest('node_modules', name).version === pinned.split('@').pop();

if (!Object.entries({ ...dependencies, ...optionalDependencies, ...devDependencies }).every(installed)) {
  npm('ci', '--global=false', '--include=dev', '--ignore-scripts');
}
