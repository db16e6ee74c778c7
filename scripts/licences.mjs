import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { root } from './npm.mjs';

const PACKAGE_FOLDER = /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;

/** The licence of every package that has a file among these inputs of the bundler. */
export function licenceNotices(inputs) {
  const folders = new Set(inputs.flatMap((input) => PACKAGE_FOLDER.exec(input)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (file) => readFileSync(resolve(root, folder, file), 'utf8').trim();
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(resolve(root, folder))
      .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
      .map(read);
    if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
    return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n');
  });
  return `${['Grove bundles the packages below.', ...new Set(notices)].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}
