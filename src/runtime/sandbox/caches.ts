// Package caches. The user's own are read-only in the sandbox: what a command wrote there, a build in another project
// would later run with no sandbox. Commands write to a cache of the project's own, which starts out from the user's.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Env } from '../../base/paths';

const cacheHome = (env: Env, home: string) => env.XDG_CACHE_HOME || join(home, '.cache');
export const cargoHome = (env: Env, home: string): string => env.CARGO_HOME || join(home, '.cargo');

export function userCaches(env: Env, home: string) {
  const goModules = env.GOMODCACHE || join(env.GOPATH?.split(delimiter)[0] || join(home, 'go'), 'pkg/mod');
  return {
    npm: join(env.npm_config_cache || env.NPM_CONFIG_CACHE || join(home, '.npm'), '_cacache'),
    corepack: env.COREPACK_HOME || join(cacheHome(env, home), 'node/corepack'),
    playwright: join(
      process.platform === 'darwin' ? join(home, 'Library/Caches') : cacheHome(env, home),
      'ms-playwright',
    ),
    cargo: join(cargoHome(env, home), 'registry'),
    cargoGit: join(cargoHome(env, home), 'git/db'),
    go: join(goModules, 'cache/download'),
    maven: join(home, '.m2/repository'),
  };
}

export function projectCache(project: string, env: Env, home: string): string {
  const hash = createHash('sha256').update(project).digest('hex').slice(0, 12);
  return join(
    cacheHome(env, home),
    'gro',
    `${basename(project)
      .replace(/[^\w-]/g, '')
      .slice(0, 40)}-${hash}`,
  );
}

const CACHE_VARIABLES = {
  XDG_CACHE_HOME: 'xdg',
  npm_config_cache: 'npm',
  COREPACK_HOME: 'corepack',
  YARN_GLOBAL_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  CARGO_HOME: 'cargo',
  GOPATH: 'go',
  GOMODCACHE: 'go/pkg/mod',
  GOCACHE: 'go-build',
  GRADLE_USER_HOME: 'gradle',
};

/** With the network off, these use what is in the cache, and fail at once for the rest instead of retrying for a minute. */
export const OFFLINE_VARIABLES: Env = {
  CARGO_NET_OFFLINE: 'true',
  npm_config_prefer_offline: 'true',
  npm_config_fetch_retries: '0',
  PIP_RETRIES: '1',
};

/** Sends each package manager to the project's cache. `passed` is the command's environment so far. */
export function cacheVariables(cache: string, passed: Env, theirs: ReturnType<typeof userCaches>): Env {
  const words = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(' ');
  const goProxy = passed.GOPROXY || 'https://proxy.golang.org,direct';
  return {
    ...Object.fromEntries(Object.entries(CACHE_VARIABLES).map(([name, folder]) => [name, join(cache, folder)])),
    // Go's download cache has the layout of a module proxy.
    ...(existsSync(theirs.go) && { GOPROXY: `${pathToFileURL(theirs.go)},${goProxy}` }),
    // Otherwise Go makes its modules read-only, and the user could not delete the cache.
    GOFLAGS: words(passed.GOFLAGS, '-modcacherw'),
    // Maven splits this variable at spaces, and knows no quotes.
    ...(!/\s/.test(cache + theirs.maven) && {
      MAVEN_OPTS: words(passed.MAVEN_OPTS, `-Dmaven.repo.local=${cache}/maven -Dmaven.repo.local.tail=${theirs.maven}`),
    }),
    ...(existsSync(theirs.playwright) && {
      PLAYWRIGHT_BROWSERS_PATH: passed.PLAYWRIGHT_BROWSERS_PATH ?? theirs.playwright,
    }),
  };
}

/**
 * Links to the archives in the user's caches, and copies the indexes, which are changed in place. It runs in the
 * sandbox, so that a link which an earlier command left in the cache cannot lead it to write elsewhere.
 */
const SEED = `
cache=$1 config=$2 link=$3 cargo=$4 git=$5 npm=$6 corepack=$7
seed() { [ -d "$2" ] && mkdir -p "$cache/$3" && cp "$1" "$2/." "$cache/$3"; }
mkdir -p "$cache/cargo"; rm -f "$cache/cargo/config.toml"; cp "$config" "$cache/cargo/config.toml"
# Cargo deletes old archives, and would then try to download them through the links.
find -L "$cache/cargo/registry/cache" -type l -exec rm {} +
seed "$link" "$cargo/cache" cargo/registry/cache
seed -Rn "$cargo/index" cargo/registry/index
seed -Rn "$git" cargo/git/db
seed "$link" "$npm/content-v2" npm/_cacache/content-v2
seed -Rn "$npm/index-v5" npm/_cacache/index-v5
seed -Rn "$corepack" corepack`;

/** The command that fills the project's cache. A large cache takes seconds, so only those that are `wanted` are used. */
export function seedCommand(
  cache: string,
  cargoConfig: string,
  theirs: ReturnType<typeof userCaches>,
  wanted: { cargo: boolean; npm: boolean },
): string[] {
  const link = process.platform === 'darwin' ? '-Rnc' : '-Rns';
  const sources = [
    wanted.cargo && theirs.cargo,
    wanted.cargo && theirs.cargoGit,
    wanted.npm && theirs.npm,
    wanted.npm && theirs.corepack,
  ];
  return ['sh', '-c', SEED, 'sh', cache, cargoConfig, link, ...sources.map((path) => path || '/dev/null')];
}
