// Printing. Merely reading `process.stdout` or `process.stderr` sets up a stream, which adds about 14% to a cold chat
// command, so the functions that those commands call work on the file descriptors.
import { fstatSync, writeSync } from 'node:fs';
import { errorCode } from '../base/errors';
import { printable } from '../base/text';

const SGR = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 } as const;

export type Style = keyof typeof SGR;

export function colorize(style: Style, text: string): string {
  return process.stdout.isTTY && !process.env.NO_COLOR ? `\x1b[${SGR[style]}m${text}\x1b[0m` : text;
}

export const isStderrTerminal = (): boolean => fstatSync(2).isCharacterDevice() && process.stderr.isTTY;

/** Writes to the descriptor, and uses the stream only if that would block. */
async function write(name: 'stdout' | 'stderr', text: string): Promise<void> {
  let rest = Buffer.from(text);
  try {
    // A Windows console needs the stream to convert from UTF-8.
    while (rest.length > 0 && process.platform !== 'win32')
      rest = rest.subarray(writeSync(name === 'stdout' ? 1 : 2, rest));
  } catch (error) {
    if (errorCode(error) !== 'EAGAIN') throw error;
  }
  if (rest.length === 0) return;
  const stream = process[name];
  // The callback gets the error; without a listener the stream would throw it as well.
  if (stream.listenerCount('error') === 0) stream.on('error', () => {});
  await new Promise<void>((resolve, reject) => stream.write(rest, (error) => (error ? reject(error) : resolve())));
}

/** Prints a result. Settles once it is written, and fails if it cannot be. Await one before the next. */
export const print = (text: string): Promise<void> => write('stdout', `${text}\n`);

export const printJson = (value: unknown): Promise<void> => print(JSON.stringify(value, null, 2));

/** Prints progress, a warning or a hint on stderr. Never fails. */
export function tell(text: string): void {
  write('stderr', `${printable(text)}\n`).catch(() => {});
}
