// The texts of the launcher's files.
import { quoteWord } from '../../base/shell/quote';

interface LauncherPaths {
  node: string;
  dist: string;
  home: string;
}

/**
 * A shell function that sets `node` to a Node that can run Grove, or else to any Node and fails. The first on the PATH is
 * often a project's older one, so each is asked for its version. A folder of the PATH that is relative would be the project's.
 */
export const FIND_NODE = `find_node() {
  node= data=\${XDG_DATA_HOME:-$HOME/.local/share} IFS=:
  set -- $PATH
  unset IFS
  for folder in "$@" /opt/homebrew/bin /usr/local/bin /usr/bin /opt/homebrew/opt/node@*/bin /usr/local/opt/node@*/bin \\
    "\${NVM_DIR:-$HOME/.nvm}"/versions/node/*/bin "\${VOLTA_HOME:-$HOME/.volta}"/tools/image/node/*/bin \\
    "\${FNM_DIR:-$data/fnm}"/node-versions/*/installation/bin \\
    "$HOME/Library/Application Support"/fnm/node-versions/*/installation/bin \\
    "\${MISE_DATA_DIR:-$data/mise}"/installs/node/*/bin "\${ASDF_DATA_DIR:-$HOME/.asdf}"/installs/nodejs/*/bin; do
    [ "\${folder#/}" != "$folder" ] && [ -x "$folder/node" ] || continue
    case $("$folder/node" -v 2>/dev/null </dev/null) in
      v[2-9][0-9].* | v[1-9][0-9][0-9].*) node=$folder/node && return ;;
      v*) node=$folder/node ;;
    esac
  done
  return 1
}`;

export const shellScript = ({ node, dist, home }: LauncherPaths) => `#!/bin/sh
# Written by \`grov init\`. Agent hosts start Grove through this file.
[ -n "$GROV_HOME" ] || export GROV_HOME=${quoteWord(home)}
node=${quoteWord(node)}
dist=${quoteWord(dist)}

${FIND_NODE}

if [ ! -x "$node" ] || [ ! -f "$dist/cli.js" ]; then
  [ -x "$node" ] || find_node && runs=yes || runs=
  for other in "$(readlink -f "$(command -v grov)" 2>/dev/null)" \\
    "\${NVM_DIR:-$HOME/.nvm}"/versions/node/*/lib/node_modules/grove-agents/dist/cli.js; do
    [ -f "$dist/hook.js" ] || dist=\${other%/*}
  done
  if [ -z "$runs" ] || [ ! -f "$dist/hook.js" ]; then
    [ "$1" = mcp ] && [ -x "$node" ] && exec "$node" "\${0%/*}/stand-in.cjs"
    [ "$1" = hook ] && [ "$3" != stream ] && while read -r _; do :; done
    exit 0
  fi
fi

[ "$1" = hook ] && shift && exec "$node" "$dist/hook.js" "$@"
exec "$node" "$dist/cli.js" "$@"
`;

const batchText = (text: string): string => text.replaceAll('%', '%%');

export const batchScript = ({ node, dist, home }: LauncherPaths): string =>
  String.raw`@echo off
rem Written by "grov init". Agent hosts start Grove through this file.
setlocal
chcp 65001 <nul >nul 2>nul
if not defined GROV_HOME set "GROV_HOME=${batchText(home)}"
set "node=${batchText(node)}"
set "dist=${batchText(dist)}"
if not exist "%node%" for /f "delims=" %%n in ('%SystemRoot%\System32\where.exe $PATH:node.exe 2^>nul') do call :try "%%n"
if not exist "%node%" call :try "%ProgramFiles%\nodejs\node.exe"
if not exist "%node%" exit /b 0
if not exist "%dist%\cli.js" for %%g in (grov.cmd) do set "dist=%%~dp$PATH:gnode_modules\grove-agents\dist"
if not exist "%dist%\cli.js" (
  if "%~1"=="mcp" "%node%" "%~dp0stand-in.cjs"
  exit /b 0
)
if "%~1"=="hook" ("%node%" "%dist%\hook.js" %2 %3 %4) else "%node%" "%dist%\cli.js" %*
exit /b %errorlevel%

:try
if not exist "%node%" if exist "%~1" "%~1" -e "process.exit(+(parseInt(process.versions.node) < 20))" <nul >nul 2>nul && set "node=%~1"
exit /b 0
`.replaceAll('\n', '\r\n');

export const FALLBACK_SERVER = `// Written by \`grov init\`. Once Grove is uninstalled this MCP server, which has no tools, takes its place.
// With no server to answer them, a host would report a failed hook at every tool call.
let unfinished = '';
process.stdin.setEncoding('utf8').on('data', (text) => {
  const lines = text.split('\\n');
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop();
  lines.forEach(reply);
});

function reply(line) {
  const { id, method, params } = JSON.parse(line.trim() || '{}');
  if (id === undefined || !method) return;
  const serverInfo = { name: 'grove', version: '0' };
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
    ping: {},
    'tools/list': { tools: [] },
    'tools/call': { content: [{ type: 'text', text: '{}' }] },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
`;

/** The path of Node in either script. */
export function recordedNode(script: string): string | undefined {
  const [, word, batch] = /^node=(.*)|^set "node=(.*)"/m.exec(script) ?? [];
  return word?.replace(/^'|'$/g, '').replaceAll(`'\\''`, "'") ?? batch?.replaceAll('%%', '%');
}
