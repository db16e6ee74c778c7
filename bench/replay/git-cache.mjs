// Most of an in-process replay's time goes to git, looking for code that has moved. The working copy is always a clean
// checkout, so the commit and the arguments decide the answer, and it is kept from one run to the next.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';

const CACHEABLE = ['log', 'rev-list', 'cat-file', 'status', 'diff', 'grep', 'ls-files', 'config'];

/** Gives a stand-in for `spawnSync`, for git commands in `cwd`, and `save`, which writes the answers to `file`. */
export function openGitCache(file, cwd) {
  const answers = file && existsSync(file) ? deserialize(readFileSync(file)) : new Map();
  const sizeAtStart = answers.size;
  return {
    spawnSync(program, args, options) {
      if (program !== 'git' || !args.includes(cwd) || !args.some((arg) => CACHEABLE.includes(arg)))
        return spawnSync(program, args, options);
      const head = readFileSync(join(cwd, '.git/refs/heads/main'), 'utf8');
      const key = JSON.stringify([head, args.filter((arg) => arg !== cwd), options.input, options.encoding]);
      if (!answers.has(key)) {
        // With a timeout, the answer would depend on how busy the machine is.
        const { status, stdout, stderr, error } = spawnSync(program, args, { ...options, timeout: undefined });
        if (error) return { status, stdout, stderr, error };
        answers.set(key, { status, stdout, stderr });
      }
      return answers.get(key);
    },
    save() {
      if (!file || answers.size === sizeAtStart) return;
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(`${file}.${process.pid}`, serialize(answers));
      renameSync(`${file}.${process.pid}`, file);
    },
  };
}
