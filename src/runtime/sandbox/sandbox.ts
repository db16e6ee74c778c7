// The shell's sandbox for one session: its environment, its caches, and the guard over protected paths.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { errorCode } from '../../base/errors';
import { realPath } from '../../base/files';
import { tryGit } from '../../base/git';
import { HIDDEN_STORE_VARIABLE, USE_TOOLS } from '../../base/gro-sandbox';
import { type Env, grovHome } from '../../base/paths';
import { canRead, type Workspace } from '../tools/workspace';
import { type AccessRule, accessTo, inOrder, isWithin, rulesFor } from './access';
import { bubblewrap, openPrivateNetwork } from './bubblewrap';
import { cacheVariables, OFFLINE_VARIABLES, projectCache, seedCommand, userCaches } from './caches';
import { historyOf } from './committed';
import {
  type Baseline,
  type Guarded,
  holdCommonDir,
  lockRules,
  ownersIn,
  releaseCommonDir,
  sweep,
  takeBaseline,
} from './guard';
import { protectedNames, surveyProject } from './protected-paths';
import { appleTemporaryFolders, seatbelt } from './seatbelt';
import type { SessionFolder } from './session-folder';
import { copyToolSettings } from './tool-settings';

const SWEEP_MS = 500;
const SEED_MS = 60_000;

export interface SandboxOptions {
  workspace: Workspace;
  folder: SessionFolder;
  /** gro's own environment, and the part of it that commands get. */
  env: Env;
  passed: Env;
  network: boolean;
  unattended: boolean;
  notice(text: string): void;
  /** Is told of each file that the guard has renamed. */
  onSetAside(text: string): void;
}

export interface Sandbox {
  env: Env;
  /** Resolves once the project's cache is filled. */
  ready: Promise<unknown>;
  /** Gives the arguments to put before a command. Call `leave` once that has ended. */
  enter(unprotect: boolean): { prefix: string[]; leave(): void };
  close(): void;
}

interface Platform {
  wrap(rules: readonly AccessRule[]): string[];
  close(): void;
}

/** Why a command cannot run behind this prefix. Undefined if it can. */
function trialError([program = '', ...args]: string[], env: Env): string | undefined {
  const trial = spawnSync(program, [...args, '/bin/sh', '-c', ':'], {
    cwd: '/',
    env,
    encoding: 'utf8',
    timeout: 10_000,
  });
  if (trial.status === 0) return undefined;
  if (errorCode(trial.error) === 'ENOENT') return `${program === 'bwrap' ? 'bubblewrap' : program} is not installed`;
  return trial.stderr?.trim() || `${program} failed`;
}

/** A string says why there is no sandbox. */
async function openPlatform({
  workspace,
  folder,
  passed,
  network,
  notice,
}: SandboxOptions): Promise<Platform | string> {
  const tried = (platform: Platform) => trialError(platform.wrap(workspace.rules), passed) ?? platform;
  if (process.platform === 'darwin') {
    const temporary = appleTemporaryFolders();
    return tried({ wrap: (rules) => seatbelt(rules, temporary, network), close() {} });
  }
  if (process.platform !== 'linux') return 'this platform has none';
  const shared = network ? undefined : await openPrivateNetwork(passed);
  if (shared) {
    const joined = tried({ wrap: (rules) => bubblewrap(rules, folder.scratch, shared.prefix), close: shared.close });
    if (typeof joined !== 'string') return joined;
    shared.close();
  }
  const plain = tried({ wrap: (rules) => bubblewrap(rules, folder.scratch, network), close() {} });
  if (!network && typeof plain !== 'string')
    notice("nsenter does not work here, so one command cannot reach another's server while the network is off.");
  return plain;
}

function openCache({ workspace, folder, env }: SandboxOptions): string {
  try {
    const cache = projectCache(workspace.git?.commonDir.replace(/\/\.git$/, '') ?? workspace.root, env, workspace.home);
    mkdirSync(cache, { recursive: true, mode: 0o700 });
    return realPath(cache);
  } catch {
    // The home is read-only. Packages are then fetched again in each session.
    return join(folder.scratch, 'cache');
  }
}

/** Grove's commands may be installed in a hidden folder, and "command not found" would not tell the model what to do. */
function writeStandIns(folder: string): string {
  mkdirSync(folder);
  for (const [name, text] of Object.entries({ ...USE_TOOLS, gv: USE_TOOLS.grpvn }))
    writeFileSync(join(folder, name), `#!/bin/sh\necho "${name}: ${text}" >&2\nexit 1\n`, { mode: 0o755 });
  return folder;
}

function sandboxEnvironment({ workspace, folder, env, passed, network }: SandboxOptions, cache: string) {
  const { variables, cargo } = copyToolSettings(folder.shared, env, workspace.home, workspace.gitConfig().settings);
  // npm would take the upper-case name over the one that is set below.
  const { NPM_CONFIG_CACHE, ...base } = { ...variables, ...passed };
  const npmrc = join(workspace.home, '.npmrc');
  const isNpmrcOpen = existsSync(npmrc) && canRead(workspace, realPath(npmrc));
  const inside: Env = {
    ...base,
    ...cacheVariables(cache, base, userCaches(env, workspace.home)),
    ...(!network && OFFLINE_VARIABLES),
    ...(isNpmrcOpen && { npm_config_userconfig: npmrc }),
    TMPDIR: folder.scratch,
    PATH: [writeStandIns(join(folder.shared, 'bin')), passed.PATH ?? '/usr/bin:/bin'].join(delimiter),
    [HIDDEN_STORE_VARIABLE]: grovHome(env),
  };
  return { inside, cargoConfig: cargo };
}

/** Git takes a hidden folder for deleted, cannot add a hidden file, and shows either from its history. */
function warnOfHiddenSources({ workspace: { git, root, rules }, passed, notice }: SandboxOptions): void {
  const hidden = rules.flatMap(({ path, access }) => (access === 'hidden' && isWithin(root, path) ? path : []));
  if (!git || hidden.length === 0) return;
  const [file] = tryGit(root, passed, ['ls-files', '-zco', '--exclude-standard', '--', ...hidden]).output.split('\0');
  if (file)
    notice(
      `${file} is hidden, but git does not ignore it. A command's git may fail on it, commit its deletion, or show it from history.`,
    );
}

/** Seatbelt, unlike a mount, can protect a path that does not exist. */
function missingPathRules({ project, named }: Guarded): AccessRule[] {
  if (process.platform !== 'darwin') return [];
  const inRoots = project.roots.flatMap((root) => protectedNames().map((name) => join(root, name)));
  return [...inRoots, ...named].flatMap((path) =>
    !existsSync(path) && accessTo(project.rules, path) === 'write' ? { path, access: 'read' } : [],
  );
}

/** A string says why there is no sandbox. */
export async function openSandbox(options: SandboxOptions): Promise<Sandbox | string> {
  const { workspace, folder, env, passed, network, unattended, notice, onSetAside } = options;
  const platform = await openPlatform(options);
  if (typeof platform === 'string') return platform;

  warnOfHiddenSources(options);
  const cache = openCache(options);
  const { inside, cargoConfig } = sandboxEnvironment(options, cache);
  const { named, needed } = workspace.gitConfig();
  const unseen = needed.filter((path) => accessTo(workspace.rules, realPath(path)) === 'hidden');
  const extra = [...rulesFor('read', unseen), ...rulesFor('write', [cache])];
  const wrap = (locks: AccessRule[]) => platform.wrap(inOrder([...extra, ...workspace.rules, ...locks]));

  const { cwd, home, roots, rules, git } = workspace;
  const project = {
    cwd,
    home,
    roots,
    rules,
    git: git && accessTo(rules, git.commonDir) === 'write' ? { commonDir: git.commonDir } : undefined,
  };
  const first = surveyProject(project, named);
  const guarded: Guarded = {
    project,
    named,
    owners: ownersIn(first),
    history: git && historyOf(workspace.root, passed),
  };

  // With the network on, a package that is not in the cache is simply fetched.
  const wanted = { cargo: !network && first.names.has('cargo.toml'), npm: !network && first.names.has('package.json') };
  const [program = '', ...args] = [
    ...wrap(lockRules(guarded, first)),
    ...seedCommand(cache, cargoConfig, userCaches(env, home), wanted),
  ];
  const seeding = spawn(program, args, { cwd: '/', env: passed, stdio: 'ignore', timeout: SEED_MS });

  /** Set from the start of a command until no command runs. */
  let watch: { baseline: Baseline; timer: NodeJS.Timeout; commands: number } | undefined;
  function sweepNow(): void {
    if (!watch) return;
    const { baseline } = watch;
    const before = JSON.stringify(baseline.accepted);
    // Nothing shows who made a file. Between turns, beside a job that a person approved, it is most likely that person.
    const { renamed, left } = sweep(guarded, baseline, passed, unattended ? undefined : workspace.idleSince);
    if (JSON.stringify(baseline.accepted) !== before) folder.setPendingSweep({ guarded, baseline });
    for (const text of renamed) onSetAside(text);
    for (const text of left) notice(text);
  }
  function leave(): void {
    sweepNow();
    if (!watch || --watch.commands > 0) return;
    clearInterval(watch.timer);
    watch = undefined;
    releaseCommonDir(project);
    folder.setPendingSweep();
  }

  return {
    env: inside,
    ready: once(seeding, 'close').catch(() => {}),
    enter(unprotect) {
      if (unprotect) return { prefix: wrap([]), leave() {} };
      // What a running command has just planted must not be taken for the user's.
      sweepNow();
      holdCommonDir(project);
      const survey = surveyProject(project, named);
      const locks = lockRules(guarded, survey);
      if (!watch) {
        const baseline = takeBaseline(survey, locks);
        folder.setPendingSweep({ guarded, baseline });
        watch = { baseline, timer: setInterval(sweepNow, SWEEP_MS).unref(), commands: 0 };
      }
      watch.commands++;
      return { prefix: wrap([...locks, ...missingPathRules(guarded)]), leave };
    },
    close() {
      seeding.kill('SIGKILL');
      platform.close();
    },
  };
}
