import { createInterface } from 'node:readline';
import { asObject, type JsonObject, tryParse } from '../../base/json';
import type { Env } from '../../base/paths';
import { clip, oneLine } from '../../base/text';
import { spawnProgram } from '../spawn-program';

interface StdioReply {
  result?: JsonObject;
  /** What the program printed on stderr, or why it did not start. */
  stderr: string;
}

/** Starts a JSON-RPC server, sends it the requests, and ends it once it has answered the last. */
export async function askOverStdio(
  program: string,
  args: string[],
  { timeout, ...options }: { env: Env; cwd: string; timeout: number },
  requests: { id?: number; method: string }[],
): Promise<StdioReply> {
  const child = spawnProgram(program, args, options);
  const lines = createInterface({ input: child.stdout, signal: AbortSignal.timeout(timeout) });
  let output = '';
  child.stderr.on('data', (text) => {
    output += text;
  });
  child.on('error', ({ message }) => {
    output += message;
    lines.close();
  });
  child.stdin.on('error', () => {}).write(requests.map((request) => `${JSON.stringify(request)}\n`).join(''));
  let result: JsonObject | undefined;
  for await (const line of lines) {
    const reply = asObject(tryParse(line));
    if (reply.id !== requests.at(-1)?.id) continue;
    result = asObject(reply.result);
    break;
  }
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  child.kill();
  return { result, stderr: clip(oneLine(output), 300) };
}
