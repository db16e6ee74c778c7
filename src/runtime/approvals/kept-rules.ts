// The rules that the user keeps for a project. They are in Grove's home, where neither a clone nor the agent can add
// one. Each is a file of its own, so that sessions which run at once need no lock.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../base/files';
import { type Env, grovHome } from '../../base/paths';
import { type Rule, readRule } from './rules';

export interface KeptRules {
  list(): Rule[];
  add(rule: Rule): void;
  remove(rule: Rule): void;
}

const fileName = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 32);

export function keptRules(env: Env, root: string): KeptRules {
  const folder = join(grovHome(env), 'approvals', fileName(root));
  return {
    list: () =>
      (existsSync(folder) ? readdirSync(folder) : [])
        .flatMap((name) => {
          const text = readText(join(folder, name)) ?? '';
          // A file that was cut short could say `bash` where it said `bash(ls *)`.
          return (fileName(text) === name && readRule(text)) || [];
        })
        .sort((one, other) => one.text.localeCompare(other.text)),
    add({ text }) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(folder, fileName(text)), text, { mode: 0o600 });
    },
    remove: ({ text }) => rmSync(join(folder, fileName(text)), { force: true }),
  };
}
