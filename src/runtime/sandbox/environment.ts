// The variables that a command gets: a known set, and those that the user names.
import picomatch from 'picomatch';
import type { Env } from '../../base/paths';
import { PROVIDERS } from '../../models/providers';
import { TOOLCHAIN_VARIABLES } from './toolchains';

const KNOWN = `
  PATH HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LANGUAGE LC_* CI SOURCE_DATE_EPOCH XDG_{CACHE,CONFIG,DATA}_HOME
  {HTTP,HTTPS,ALL,NO}_PROXY
  CC CXX AR {C,CXX,CPP,LD,MAKE}FLAGS CPATH {LD_LIBRARY,LIBRARY,PKG_CONFIG,CMAKE_PREFIX}_PATH SDKROOT DEVELOPER_DIR
  MACOSX_DEPLOYMENT_TARGET HOMEBREW_PREFIX NIX_{CC,CFLAGS_COMPILE,LDFLAGS}
  NODE_{ENV,OPTIONS,PATH} npm_config_{registry,prefix,cache,cafile} COREPACK_{HOME,NPM_REGISTRY}
  PYTHON{PATH,HOME,UTF8,UNBUFFERED,DONTWRITEBYTECODE} PYENV_VERSION CONDA_DEFAULT_ENV UV_{INDEX_URL,DEFAULT_INDEX}
  PIP_{INDEX_URL,EXTRA_INDEX_URL,NO_INDEX,FIND_LINKS,TRUSTED_HOST,DEFAULT_TIMEOUT,DISABLE_PIP_VERSION_CHECK}
  CARGO_{HOME,INCREMENTAL,BUILD_JOBS,BUILD_TARGET,NET_OFFLINE} RUSTUP_{TOOLCHAIN,AUTO_INSTALL} RUSTFLAGS RUST_{BACKTRACE,LOG}
  GO{PATH,MODCACHE,FLAGS,PROXY,PRIVATE,NOPROXY,SUMDB,NOSUMDB,TOOLCHAIN,OS,ARCH,EXPERIMENT} CGO_{ENABLED,CFLAGS,LDFLAGS}
  RBENV_VERSION GEM_PATH GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL} GIT_CONFIG_NOSYSTEM EMAIL
  GRO_SESSION_ID GROV_{HOME,DISABLE,PRIVATE,AUTHOR,SPEND,*_MODEL} GRPVN_{AS,DB,SCOPE,STATE}`
  .trim()
  .split(/\s+/);

const KEY_VARIABLES = [
  ...Object.values(PROVIDERS).flatMap(({ keyVariables }) => keyVariables),
  'ANTHROPIC_AUTH_TOKEN',
  'CLAUDE_CODE_OAUTH_TOKEN',
  'GOOGLE_GENERATIVE_AI_API_KEY',
];

/** Takes the name and password out of each URL. */
export const withoutLogins = (text: string): string => text.replace(/(\b[a-z][a-z\d+]*:\/\/)[^/\s]*@/gi, '$1');

/** `added` holds names, or patterns such as `MYAPP_*`. A provider's key passes only if its variable is named in full. */
export function commandEnvironment(env: Env, added: readonly string[]): Env {
  const isKnown = picomatch([...KNOWN, ...TOOLCHAIN_VARIABLES], { nocase: true });
  const isAdded = picomatch(added.filter(Boolean));
  const keys = KEY_VARIABLES.flatMap((name) => env[name]?.trim() ?? []).filter((key) => key.length > 15);
  const passed = Object.entries(env).flatMap(([name, value]) => {
    if (value === undefined) return [];
    if (added.includes(name)) return [[name, value]];
    if (KEY_VARIABLES.includes(name) || keys.some((key) => value.includes(key))) return [];
    if (isAdded(name)) return [[name, value]];
    // A proxy may be given with no scheme.
    return isKnown(name) ? [[name, /_proxy$/i.test(name) ? value.replace(/[^/]*@/, '') : withoutLogins(value)]] : [];
  });
  return { ...Object.fromEntries(passed), PAGER: 'cat', GIT_PAGER: 'cat', GIT_TERMINAL_PROMPT: '0', NO_COLOR: '1' };
}
