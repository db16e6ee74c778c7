// A real PostgreSQL in a scratch folder, which listens only on a socket in that folder.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { eventually } from './sandbox.mjs';

const DEBIAN = '/usr/lib/postgresql';
const NOBODY = 65534;

/** Where `initdb` is: in Debian's packages, or on the PATH. */
export function postgresFolder() {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : [];
  return [...debian, ...process.env.PATH.split(':')].find((folder) => existsSync(join(folder, 'initdb')));
}

export async function startPostgres() {
  const bin = postgresFolder();
  if (!bin) throw new Error('PostgreSQL is not installed. On Debian: apt-get install postgresql');
  const folder = mkdtempSync(join(tmpdir(), 'grove-pg-'));
  // PostgreSQL refuses to run as root, be it the real one or that of the tests' user namespace.
  const isRoot = process.getuid() === 0;
  const isMapped = isRoot && /^\s*0\s+\d+\s+1\s*$/.test(readFileSync('/proc/self/uid_map', 'utf8'));
  const user = isRoot && !isMapped ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const command = (name, ...args) => {
    const [file, ...rest] = [...(isMapped ? ['unshare', `--map-user=${NOBODY}`] : []), join(bin, name), ...args];
    return [file, [...rest, '-D', 'data'], { ...user, cwd: folder, env: { PATH: '/usr/bin:/bin' }, stdio: 'ignore' }];
  };
  const databaseUrl = (name) => `postgres://grove@localhost/${name}?host=${encodeURIComponent(folder)}`;
  async function query(url, text) {
    const client = new pg.Client(url).on('error', () => {});
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }

  let child;
  let exited;
  async function start() {
    child = spawn(...command('postgres', '-k', folder, '-c', 'listen_addresses='));
    exited = once(child, 'exit');
    await eventually(() => query(databaseUrl('postgres'), 'SELECT 1').catch(() => false), 120_000);
  }
  /** With no checkpoint, as in a crash, so that the next start recovers from the log. */
  async function crash() {
    child.kill('SIGQUIT');
    await exited;
  }

  await promisify(execFile)(...command('initdb', '--no-sync', '-U', 'grove', '-A', 'trust', '-E', 'UTF8'));
  await start();
  let count = 0;
  return {
    start,
    crash,
    query,
    /** The URL of a new, empty database. */
    async database() {
      const name = `test${count++}`;
      await query(databaseUrl('postgres'), `CREATE DATABASE ${name}`);
      return databaseUrl(name);
    },
    async remove() {
      await crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
