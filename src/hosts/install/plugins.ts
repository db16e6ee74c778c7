// The files that make this repository a plugin marketplace for Claude Code and Codex, and a Gemini CLI extension.
import { addEntries } from './entries';
import { type HookLauncher, SERVER_NAME } from './hook-entries';
import type { Host } from './host';
import { CODEX_SERVER, claude, codex, gemini } from './hosts';
import { jsonc } from './jsonc';
import { LAUNCHER_NAME } from './launcher';
import { FIND_NODE } from './launcher-scripts';

interface Package {
  name: string;
  version: string;
  description: string;
  license: string;
}

const script = ({ name, version }: Package) => `#!/bin/sh
# Made by \`npm run plugins\`. Takes \`hook HOST ...\` or \`mcp HOST\`, and finds Grove.
case $2 in
  claude) hooks=\${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json ;;
  codex) hooks=\${CODEX_HOME:-$HOME/.codex}/hooks.json ;;
  gemini) hooks=\${GEMINI_CLI_HOME:-$HOME}/.gemini/settings.json host=--host=gemini ;;
esac
# Where \`grov init\` has wired the host, the plugin does nothing.
grep -qs ${LAUNCHER_NAME} "$hooks" && state=idle || state=active
if [ "$1" = mcp ]; then
  [ "$2" = gemini ] || host=
  set -- mcp --plugin=$state $host
elif [ $state = idle ]; then
  exec cat >/dev/null
fi

launcher=\${GROV_HOME:-$HOME/.grov}/bin/${LAUNCHER_NAME}
[ -x "$launcher" ] && exec "$launcher" "$@"

${FIND_NODE}

grov=$(readlink -f "$(command -v grov)" 2>/dev/null)
if [ -f "\${grov%/*}/hook.js" ] && find_node; then
  [ "$1" = hook ] && shift && exec "$node" "\${grov%/*}/hook.js" "$@"
  exec "$node" "$grov" "$@"
fi
# No hook waits for a download. The server leaves a launcher for the hooks that come after it.
[ "$1" = hook ] && exec cat >/dev/null
# npx runs the package with the first Node on the PATH.
npx=$(command -v npx || echo npx)
find_node && [ "$node" != "$(command -v node)" ] && PATH=\${node%/*}:$PATH
exec "$npx" --yes --ignore-scripts ${name}@${version} "$@"
`;

const hooksDocument = ({ hooks }: Host, launch: HookLauncher): unknown =>
  jsonc.parse(addEntries(jsonc, '', hooks?.(launch) ?? []).text);

/** By their paths in the repository: a text, or a value for a JSON file. */
export function pluginFiles(from: Package): Record<string, unknown> {
  const { version, description, license } = from;
  const author = { name: 'Grove' };
  const about = { name: SERVER_NAME, version, description };
  const inPlugin = `\${CLAUDE_PLUGIN_ROOT}/${LAUNCHER_NAME}`;
  const inExtension = `\${extensionPath}/plugin/${LAUNCHER_NAME}`;
  const launch = (path: string, server = SERVER_NAME) => ({ line: `sh "${path}"`, server, input: { plugin: true } });
  const servers = (path: string, host: Host, more = {}, name = SERVER_NAME) => ({
    mcpServers: { [name]: { command: 'sh', args: [path, 'mcp', host.name], ...more } },
  });
  return {
    '.claude-plugin/marketplace.json': {
      name: SERVER_NAME,
      description,
      owner: author,
      plugins: [{ name: SERVER_NAME, description, source: './plugin' }],
    },
    [`plugin/${LAUNCHER_NAME}`]: script(from),
    'plugin/.claude-plugin/plugin.json': {
      ...about,
      author,
      license,
      hooks: './claude-hooks.json',
      ...servers(inPlugin, claude),
    },
    'plugin/claude-hooks.json': hooksDocument(claude, launch(inPlugin, `plugin:${SERVER_NAME}:${SERVER_NAME}`)),
    'plugin/.codex-plugin/plugin.json': { ...about, hooks: './codex-hooks.json', mcpServers: './codex-mcp.json' },
    'plugin/codex-hooks.json': hooksDocument(codex, launch(inPlugin)),
    // Codex fills in no variable here, and starts the server in the plugin's folder.
    'plugin/codex-mcp.json': servers(LAUNCHER_NAME, codex, {
      cwd: '.',
      ...CODEX_SERVER,
    }),
    // Under the usual name, Gemini CLI would start the server of `grov init` a second time in its place.
    'gemini-extension.json': { ...about, ...servers(inExtension, gemini, {}, `${SERVER_NAME}-plugin`) },
    'hooks/hooks.json': hooksDocument(gemini, launch(inExtension)),
  };
}
