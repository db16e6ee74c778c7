// The program behind every command hook: `hook HOST`, with the payload on stdin. It always exits with 0.
// `hook HOST wake [PAYLOAD]` is the waiter beside an idle session, which wakes Claude Code by exiting with 2.
// `hook HOST stream` answers each line of its input with a line. Any other word after HOST is the event's name.
import { readFileSync, writeFileSync } from 'node:fs';
import { HOOK_LOCK_TIMEOUT_MS } from '../../base/database';
import { logFault } from '../../base/fault-log';
import { asObject, tryParse } from '../../base/json';
import { MAX_LINE_BYTES, readLines } from '../../base/lines';
import { answerHook } from '../../hosts/answer-hook';
import { waitAndWake } from '../../hosts/waking';
import { openGrove } from '../../session/grove';

const [host = '', role, given] = process.argv.slice(2);

/** PowerShell may put a byte-order mark in front of what it pipes. */
const parse = (bytes?: Buffer): unknown =>
  bytes && bytes.length <= MAX_LINE_BYTES ? tryParse(bytes.toString().trimStart()) : undefined;

async function answerStream(): Promise<void> {
  const grove = openGrove(process.env, HOOK_LOCK_TIMEOUT_MS);
  // The host has gone, and the input is about to end.
  process.stdout.on('error', () => {});
  for await (const lines of readLines(process.stdin)) {
    for (const { bytes } of lines) {
      const answer = await answerHook(grove, host, parse(bytes));
      // JSON leaves these two as they are, and some readers take them for the end of a line.
      process.stdout.write(`${answer.replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`);
    }
  }
  grove.close();
}

async function main(): Promise<void> {
  if (role === 'stream') return answerStream();
  const input = given ? tryParse(given) : parse(readFileSync(0));
  const payload = role ? { ...asObject(input), hook_event_name: role } : input;
  if (role === 'wake') return waitAndWake(openGrove(process.env), host, payload);
  const grove = openGrove(process.env, HOOK_LOCK_TIMEOUT_MS, {}, { isShortLived: true });
  const answer = await answerHook(grove, host, payload);
  if (answer) writeFileSync(1, `${answer}\n`);
  grove.leaveOpenUntilExit();
}

const report = (error: unknown) => logFault(process.env, `${host} hook`, error);
process.prependListener('uncaughtException', report);
main().catch(report);
