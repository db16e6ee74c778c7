// A throwaway home with an environment built from nothing, for tests, benchmarks and the demo.
import { execFileSync, execSync, spawn, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const packageRoot = fileURLToPath(new URL('../..', import.meta.url));
export const fixture = (path) => join(packageRoot, 'tests/fixtures', path);

/** The built file of a command. */
export const program = (name) => join(packageRoot, 'dist', `${name === 'grov' ? 'cli' : name}.js`);

const startProcess = (name, args, options) => spawn(process.execPath, [program(name), ...args], options);

/** Runs each command in a new process, as a user does. */
export const realProcesses = {
  run(name, args, options) {
    const limits = { encoding: 'utf8', timeout: 120_000, maxBuffer: 1 << 30 };
    return spawnSync(process.execPath, [program(name), ...args], { ...limits, ...options });
  },
  runAsync: (name, args, { input, ...options }) => finished(startProcess(name, args, options), input),
};

function folder(dir, env, processes) {
  const path = (file = '.') => resolve(dir, file);
  const options = (extra = {}) => ({ ...extra, cwd: path(extra.cwd), env: { ...env, ...extra.env } });
  const git = (...args) => execFileSync('git', args, options({ encoding: 'utf8', stdio: 'pipe' })).trim();
  /** Runs a built command to its end. `extra` may hold `input`, `env` and `cwd`. */
  const run = (name, args = [], extra = {}) => processes.run(name, args, options(extra));
  return {
    dir,
    env,
    path,
    git,
    run,
    /** Always a new process. */
    start: (name, args = [], extra = {}) => startProcess(name, args, options(extra)),
    /** As `run`, but leaves this process free to serve a fake provider meanwhile. */
    runAsync: (name, args = [], extra = {}) => processes.runAsync(name, args, options(extra)),
    /** The output of a `grov` command that must succeed. */
    grov(...args) {
      const { status, stdout, stderr } = run('grov', args);
      if (status !== 0) throw new Error(`grov ${args.join(' ')} exited with ${status}: ${stderr}`);
      return stdout;
    },
    read: (file) => readFileSync(path(file), 'utf8'),
    write(file, content) {
      mkdirSync(dirname(path(file)), { recursive: true });
      const isRaw = typeof content === 'string' || content instanceof Uint8Array;
      writeFileSync(path(file), isRaw ? content : `${JSON.stringify(content, null, 2)}\n`);
      return path(file);
    },
    commit(message) {
      git('add', '-A');
      git('commit', '-q', '--allow-empty', '-m', message);
      return git('rev-parse', 'HEAD');
    },
  };
}

/** Gives a child its input, and waits for its status and output. */
export async function finished(child, input = '') {
  child.stdin?.on('error', () => {}).end(input);
  const text = async (stream) => Buffer.concat((await stream?.toArray()) ?? []).toString();
  const exit = new Promise((done, fail) => child.on('close', done).on('error', fail));
  const [status, stdout, stderr] = await Promise.all([exit, text(child.stdout), text(child.stderr)]);
  return { status, stdout, stderr };
}

/** Waits for `check` to return something truthy, and returns it. */
export async function eventually(check, timeout = 30_000) {
  for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(10)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Still not true after ${timeout} ms: ${check}`);
}

/** The sandbox is itself a folder (the home); `repo` and `at` give others with the same methods. */
export function createSandbox({ processes = realProcesses, parent = tmpdir() } = {}) {
  const root = realpathSync(mkdtempSync(join(parent, 'grove-')));
  const home = join(root, 'home');
  const env = {
    PATH: [dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'].join(delimiter),
    HOME: home,
    // Without these, Windows would fill in the real home.
    ...(process.platform === 'win32' && {
      USERPROFILE: home,
      APPDATA: join(home, 'AppData/Roaming'),
      PATH: process.env.PATH,
    }),
    // Beside the home, since Codex refuses a home inside the temporary folder.
    TMPDIR: join(root, 'tmp'),
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    npm_config_prefix: join(root, 'prefix'),
    // Grove's own calls would use up a fake provider's scripted answers. A test that wants them sets these to ''.
    GROV_DRIFT_MODEL: 'none',
    GROV_EXTRACT_MODEL: 'none',
  };
  mkdirSync(env.TMPDIR);
  const box = folder(home, env, processes);
  box.write(
    '.gitconfig',
    '[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n',
  );
  const at = (path) => {
    mkdirSync(resolve(home, path), { recursive: true });
    return folder(resolve(home, path), env, processes);
  };
  return {
    ...box,
    root,
    at,
    /** A git repository with these files in its first commit. */
    repo(name = 'shop', files = {}) {
      const repo = at(name);
      for (const [file, content] of Object.entries(files)) repo.write(file, content);
      // One spawn, since each is slow in a large process.
      const script = 'git init -q && git add -A && git commit -q --allow-empty -m "Initial commit"';
      execSync(script, { cwd: repo.dir, env, stdio: 'pipe' });
      return repo;
    },
    remove() {
      // A background process that is just starting may make a file after its folder was emptied.
      for (let left = 5; ; left--) {
        try {
          return rmSync(root, { recursive: true, force: true, maxRetries: 2 });
        } catch (error) {
          if (left === 0) throw error;
        }
      }
    },
  };
}
