// Writes the plugin, its marketplace and the Gemini CLI extension from the table of hosts.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadSource } from '../bench/load-source.mjs';
import { npm, root } from './npm.mjs';

const { pluginFiles } = loadSource(['hosts/install/plugins']);
const files = pluginFiles(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')));
for (const [path, content] of Object.entries(files)) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
}
npm('run', '-s', 'format', '--', ...Object.keys(files).filter((path) => path.endsWith('.json')));
