// The parts of a home folder that builds need to read. Each is named as narrowly as works, since a toolchain's own
// folder often holds a token too: ~/.cargo/credentials.toml, ~/.m2/settings.xml, ~/.gradle/gradle.properties.
import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Env } from '../../base/paths';
import { userCaches } from './caches';

const IN_HOME = `
  .nvm .volta .fnm .nodenv .bun/bin .deno/bin .local/share/fnm .local/share/pnpm Library/pnpm
  .pyenv .local/lib .local/pipx/venvs .local/share/pipx/venvs .local/share/uv/python .local/share/uv/tools
  .rustup .cargo/bin .cargo/env go/bin .goenv .sdkman/candidates .rbenv .ghcup .nix-profile
  .asdf .tool-versions .local/share/mise .config/git/ignore .config/git/attributes`
  .trim()
  .split(/\s+/);

/** Variables that name a toolchain's folder, or certificates to trust. */
export const TOOLCHAIN_VARIABLES = `
  NVM_DIR VOLTA_HOME FNM_DIR PNPM_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX RUSTUP_HOME GOROOT JAVA_HOME RBENV_ROOT
  GEM_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR ANDROID_HOME DOTNET_ROOT PLAYWRIGHT_BROWSERS_PATH
  SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT
  GIT_SSL_CAINFO CARGO_HTTP_CAINFO`
  .trim()
  .split(/\s+/);

/** What the programs in a `bin` folder load from beside it. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];

const CREDENTIALS = ['etc/npmrc', '.npmrc', 'lib/node_modules/npm/.npmrc', 'pip.conf', '.condarc', '.netrc', '.env'];
/** Where version managers keep their installations, each of which can have such files. */
const VERSION_FOLDERS = ['versions', 'versions/node', 'installs/node', 'installs/nodejs', 'installs/python'];

/** Some of these may not exist. */
export function toolchainPaths(env: Env, home: string): string[] {
  const onPath = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const prefixes = onPath.filter((folder) => basename(folder) === 'bin' && dirname(folder) !== home).map(dirname);
  return [
    ...IN_HOME.map((name) => join(home, name)),
    ...TOOLCHAIN_VARIABLES.flatMap((name) => env[name] ?? []).filter(isAbsolute),
    ...onPath,
    ...prefixes.flatMap((prefix) => BESIDE_BIN.map((name) => join(prefix, name))),
    ...Object.values(userCaches(env, home)).flat(),
  ].map((path) => join(path, '.'));
}

/** The files in these toolchains that may hold a token. */
export function credentialsIn(toolchains: readonly string[], env: Env): string[] {
  const versions = toolchains
    .flatMap((folder) => VERSION_FOLDERS.map((name) => join(folder, name)))
    .filter((folder) => existsSync(`${folder}/`))
    .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  return [
    ...[...toolchains, ...versions].flatMap((folder) => CREDENTIALS.map((name) => join(folder, name))),
    // Cargo's home may be outside the user's, as in its container images.
    ...['credentials', 'credentials.toml'].flatMap((name) => (env.CARGO_HOME ? join(env.CARGO_HOME, name) : [])),
  ].filter(existsSync);
}
