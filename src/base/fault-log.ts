// Hooks and jobs must not show their errors in the host, so they log them here, where `grov doctor` reads them.
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { errorMessage } from './errors';
import { readText } from './files';
import { type Env, grovHome } from './paths';
import { clip, oneLine } from './text';

export interface Fault {
  at: number;
  where: string;
  message: string;
}

const MAX_BYTES = 256 * 1024;

export const faultLogPath = (env: Env): string => join(grovHome(env), 'faults.log');

/** Never throws. `error` must not quote a session's text. */
export function logFault(env: Env, where: string, error: unknown): void {
  try {
    const path = faultLogPath(env);
    mkdirSync(grovHome(env), { recursive: true, mode: 0o700 });
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_BYTES) renameSync(path, `${path}.old`);
    const fields = [new Date().toISOString(), oneLine(where), clip(oneLine(errorMessage(error)), 400)];
    appendFileSync(path, `${fields.join('\t')}\n`, { mode: 0o600 });
  } catch {
    // There is nowhere left to report to.
  }
}

/**
 * `until` leaves out faults that were logged before the clock was set back, which would otherwise stay recent for ever.
 */
export function readFaults(env: Env, since: number, until = Infinity): Fault[] {
  return (readText(faultLogPath(env)) ?? '')
    .split('\n')
    .map((line) => line.split('\t'))
    .map(([time = '', where = '', message = '']) => ({ at: Date.parse(time), where, message }))
    .filter(({ at }) => at >= since && at <= until);
}
