// The texts of the launcher's files.
import { quoteWord } from '../../base/shell/quote';

interface LauncherPaths {
  node: string;
  dist: string;
  home: string;
}

export const shellScript = ({ node, dist, home }: LauncherPaths) => `#!/bin/sh
# Written by \`grov init\`. Agent hosts start Grove through this file.
[ -n "$GROV_HOME" ] || export GROV_HOME=${quoteWord(home)}
node=${quoteWord(node)}
dist=${quoteWord(dist)}

if [ ! -x "$node" ] || [ ! -f "$dist/cli.js" ]; then
  for other in "$(command -v node)" /opt/homebrew/bin/node /usr/local/bin/node /usr/bin/node \\
    "$HOME"/.nvm/versions/node/v[2-9][0-9].*/bin/node "$HOME"/.volta/bin/node \\
    "$HOME"/.local/share/fnm/aliases/default/bin/node "$HOME"/.local/share/mise/shims/node; do
    [ -x "$node" ] || node=$other
  done
  for other in "$(readlink -f "$(command -v grov)" 2>/dev/null)" \\
    "$HOME"/.nvm/versions/node/*/lib/node_modules/grove-agents/dist/cli.js; do
    [ -f "$dist/hook.js" ] || dist=\${other%/*}
  done
  if [ ! -x "$node" ] || [ ! -f "$dist/hook.js" ]; then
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
if not exist "%node%" for %%n in (node.exe) do set "node=%%~$PATH:n"
if not exist "%node%" set "node=%ProgramFiles%\nodejs\node.exe"
if not exist "%node%" exit /b 0
if not exist "%dist%\cli.js" for %%g in (grov.cmd) do set "dist=%%~dp$PATH:gnode_modules\grove-agents\dist"
if not exist "%dist%\cli.js" (
  if "%~1"=="mcp" "%node%" "%~dp0stand-in.cjs"
  exit /b 0
)
if "%~1"=="hook" ("%node%" "%dist%\hook.js" %2 %3 %4) else "%node%" "%dist%\cli.js" %*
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
