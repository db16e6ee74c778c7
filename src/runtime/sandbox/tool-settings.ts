// The user's settings for git and the package managers say who commits and which mirror to use, and often hold tokens
// too. The sandbox gets copies with only the settings that are known to be harmless.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { readText } from '../../base/files';
import { asObject, type JsonObject } from '../../base/json';
import type { Env } from '../../base/paths';
import { cargoHome } from './caches';
import { withoutLogins } from './environment';
import type { GitSetting } from './git-config';

const GIT_KEYS =
  /^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol|excludesfile|attributesfile|hookspath)|pull\.(rebase|ff)|merge\.conflictstyle|safe\.directory|filter\.lfs\.\w+|gc\.auto|maintenance\.auto|http\.(sslcainfo|proxy))$/;
const NPM_LINES =
  /^\s*((@[\w.-]+:)?registry|cafile|(https-|no)?proxy|strict-ssl|ignore-scripts|legacy-peer-deps|save-exact|engine-strict|min-release-age|audit|fund)\s*=/;
const PIP_LINES =
  /^(\[\w+\]|((extra-)?index[-_]url|find[-_]links|no[-_]index|trusted[-_]host|cert|proxy|timeout|require[-_]virtualenv)\s*[=:])/;
const GO_LINES = /^(GO(PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|FLAGS|TOOLCHAIN)|CGO_ENABLED)=(.*)/gm;
const CARGO_TABLES = ['source', 'registries', 'http', 'net', 'target', 'profile', 'alias'];

/** A file that cannot be read is left out, as the tool itself would fail on it. */
function textOf(...paths: (string | undefined)[]): string {
  try {
    return withoutLogins(paths.map((path) => (path && readText(path)) || '').find(Boolean) ?? '');
  } catch {
    return '';
  }
}

/** An indented line belongs to the one before it. */
const matchingEntries = (text: string, pattern: RegExp): string[] =>
  text.split(/\r?\n(?![ \t]+\S+\s*$)/m).filter((entry) => pattern.test(entry));

function gitConfig(settings: readonly GitSetting[]): string[] {
  return settings
    .filter(({ scope, key }) => scope === 'global' && GIT_KEYS.test(key))
    .map(({ key, value }) => {
      const parts = key.split('.');
      const section = parts.length > 2 ? `${parts[0]} "${parts[1]}"` : parts[0];
      return `[${section}]\n${parts.at(-1)} = ${JSON.stringify(withoutLogins(value))}`;
    });
}

function cargoConfig(text: string): string {
  try {
    const withoutSecrets = (key: string, value: unknown) => (/token|secret|credential/.test(key) ? undefined : value);
    const tables: JsonObject = asObject(JSON.parse(JSON.stringify(parse(text), withoutSecrets)));
    return stringify(Object.fromEntries(Object.entries(tables).filter(([name]) => CARGO_TABLES.includes(name))));
  } catch {
    return '';
  }
}

/** Writes the copies into `folder`. Returns the variables that point at them, and the path of Cargo's, which has none. */
export function copyToolSettings(folder: string, env: Env, home: string, git: readonly GitSetting[]) {
  const write = (name: string, lines: string[]) => {
    writeFileSync(join(folder, name), `${lines.join('\n')}\n`);
    return join(folder, name);
  };
  const configs = [env.XDG_CONFIG_HOME || join(home, '.config'), join(home, 'Library/Application Support')];
  const inConfigs = (name: string) => configs.map((config) => join(config, name));
  const npm = textOf(env.npm_config_userconfig, env.NPM_CONFIG_USERCONFIG, join(home, '.npmrc'));
  const pip = textOf(env.PIP_CONFIG_FILE, ...inConfigs('pip/pip.conf'), join(home, '.pip/pip.conf'));
  const cargo = textOf(...['config', 'config.toml'].map((name) => join(cargoHome(env, home), name)));
  const go = [...textOf(env.GOENV, ...inConfigs('go/env')).matchAll(GO_LINES)];
  const variables: Env = {
    ...Object.fromEntries(go.map(([, name, , value]) => [name, value])),
    GIT_CONFIG_GLOBAL: write('gitconfig', gitConfig(git)),
    npm_config_userconfig: write(
      'npmrc',
      npm.split(/\r?\n/).filter((line) => NPM_LINES.test(line)),
    ),
    PIP_CONFIG_FILE: write('pip.conf', matchingEntries(pip, PIP_LINES)),
  };
  return { variables, cargo: write('cargo.toml', [cargoConfig(cargo)]) };
}
