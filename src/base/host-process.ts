// Finds the process that runs a session. A crashed session and an idle one both send no events, so the only way to tell
// them apart is whether that process is alive.
import { readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { errorCode } from './errors';

export interface HostProcess {
  pid: number;
  parent: number;
  name: string;
  program: string;
  args: string[];
}

const WRAPPER = /^-?((ba|da|z|k|a|c|tc|fi)?sh|env|timeout|nice)$/;

const read = (path: string) => readFileSync(path, 'utf8').trim();

async function describeProcess(pid: number): Promise<HostProcess> {
  if (process.platform === 'linux') {
    const [, name = '', parent] = /\((.*)\) \S (\d+)/s.exec(read(`/proc/${pid}/stat`)) ?? [];
    const args = read(`/proc/${pid}/cmdline`).split('\0').slice(1);
    return { pid, parent: Number(parent), name, program: `/proc/${pid}/exe`, args };
  }
  const { execFileSync } = await import('node:child_process');
  const ps = (columns: string) =>
    execFileSync('ps', ['-ww', '-o', columns, '-p', `${pid}`], { encoding: 'utf8', timeout: 500 });
  const [, parent, program = ''] = /(\d+) (.*)/.exec(ps('ppid=,comm=')) ?? [];
  return {
    pid,
    parent: Number(parent),
    name: basename(program),
    program,
    args: ps('args=').trim().split(' ').slice(1),
  };
}

/** The nearest ancestor of this process that is not a shell or a wrapper. Undefined if the system cannot tell. */
export async function findHostProcess(pid = process.ppid): Promise<HostProcess | undefined> {
  const found = pid > 1 && process.platform !== 'win32' ? await describeProcess(pid).catch(() => undefined) : undefined;
  return found && WRAPPER.test(found.name) ? findHostProcess(found.parent) : found;
}

/**
 * Identifies the boot and the PID namespace. It is stored with a process id, which names another process, or none,
 * after a reboot or inside a container.
 */
export function pidSpace(): string | null {
  try {
    if (process.platform !== 'linux') return `/${process.platform}`;
    return `${read('/proc/sys/kernel/random/boot_id')}/${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    return null;
  }
}

/** Undefined if this process cannot tell. */
export function isRunning({
  pid,
  pidSpace: there,
}: {
  pid: number | null;
  pidSpace: string | null;
}): boolean | undefined {
  const here = pid && pidSpace();
  if (!pid || !here || !there) return undefined;
  if (here !== there) return here.split('/')[0] === there.split('/')[0] ? undefined : false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}
