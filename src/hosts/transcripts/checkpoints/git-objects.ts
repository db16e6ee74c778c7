// Reads git's objects without ever fetching one. A partial clone lacks the largest, and transcripts are large.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { gitCall } from '../../../base/git';
import type { Env } from '../../../base/paths';
import { oneLine } from '../../../base/text';

const BLOBS_AT_ONCE = 200;

export interface GitObjects {
  /** What git printed. Throws if it failed. */
  run(args: readonly string[], input?: string): string;
  /** The size of each of the blobs that this clone has. `commits` are those whose trees hold them. */
  sizes(blobs: readonly string[], commits: readonly string[]): Map<string, number>;
  /** The texts of small blobs that this clone has. */
  texts(blobs: readonly string[]): Generator<{ blob: string; text: string }>;
  stream(blob: string): AsyncGenerator<Buffer>;
}

export function openGitObjects(root: string, env: Env): GitObjects {
  function runForBytes(args: readonly string[], input?: string): Buffer {
    const call = gitCall(root, env, args);
    const { status, stdout, stderr, error } = spawnSync('git', call.args, {
      ...call.options,
      input,
      maxBuffer: 1 << 28,
    });
    if (status !== 0) throw new Error(`git ${args[0]} failed in ${root}: ${oneLine(String(error?.message ?? stderr))}`);
    return stdout;
  }

  const run = (args: readonly string[], input?: string) => runForBytes(args, input).toString();

  return {
    run,
    sizes(blobs, commits) {
      // `cat-file` dies at an object that a partial clone was promised, so those are found first.
      const listing = run(['rev-list', '--objects', '--no-walk', '--quiet', '--missing=print', ...commits, '--']);
      const missing = new Set(listing.match(/(?<=^\?)\w+/gm));
      const checked = run(['cat-file', '--batch-check'], blobs.filter((blob) => !missing.has(blob)).join('\n'));
      return new Map([...checked.matchAll(/^(\w+) blob (\d+)$/gm)].map(([, blob = '', size]) => [blob, Number(size)]));
    },
    *texts(blobs) {
      for (let from = 0; from < blobs.length; from += BLOBS_AT_ONCE) {
        const output = runForBytes(['cat-file', '--batch'], blobs.slice(from, from + BLOBS_AT_ONCE).join('\n'));
        for (let at = 0; at < output.length; ) {
          const start = output.indexOf('\n', at) + 1;
          const [blob = '', , size] = output.toString('utf8', at, start).split(' ');
          yield { blob, text: output.toString('utf8', start, start + Number(size)) };
          at = start + Number(size) + 1;
        }
      }
    },
    async *stream(blob) {
      const call = gitCall(root, env, ['cat-file', 'blob', blob]);
      const child = spawn('git', call.args, { ...call.options, stdio: ['ignore', 'pipe', 'ignore'] });
      const exit = once(child, 'close').catch(() => []);
      yield* child.stdout;
      const [status] = await exit;
      if (status !== 0) throw new Error(`git could not read the object ${blob}.`);
    },
  };
}
