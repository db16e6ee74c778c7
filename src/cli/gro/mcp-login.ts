import { errorMessage } from '../../base/errors';
import { clip, oneLine } from '../../base/text';
import { readMcpConfigs } from '../../runtime/tools/mcp-config';
import { type RemoteServer, signIn, signOut } from '../../runtime/tools/mcp-sign-in';
import { openBrowser } from '../open-browser';
import { print, tell } from '../output';
import type { GroInvocation } from './flags';

/** `name` is a server in `--mcp-config`, or a URL. */
function remoteServer(name: string, { flags, cwd, env }: GroInvocation): RemoteServer {
  const servers = readMcpConfigs(flags['mcp-config'] ?? [], cwd, env);
  const server = servers.get(name);
  if (!server && /^https?:\/\//.test(name)) return { url: name };
  if (!server) throw new Error(`There is no MCP server "${name}". Give its list with --mcp-config, or give its URL.`);
  if (server.command || !server.url)
    throw new Error(`"${name}" is a local program. Only a remote server has a sign-in.`);
  return { ...server, url: server.url };
}

export async function mcpLogin(name: string, invocation: GroInvocation): Promise<void> {
  const { env } = invocation;
  await signIn(remoteServer(name, invocation), env, (url) => {
    tell(`To sign in, open this in a browser on this machine:\n${url}`);
    openBrowser(url, env);
  }).catch((cause: unknown) => {
    throw new Error(`Could not sign in to "${name}". ${clip(oneLine(errorMessage(cause)), 400)}`, { cause });
  });
  await print(`Signed in to "${name}".`);
}

export async function mcpLogout(name: string, invocation: GroInvocation): Promise<void> {
  const messages = {
    none: `You were not signed in to "${name}".`,
    revoked: `Signed out of "${name}".`,
    deleted: `The tokens for "${name}" are deleted. Its server did not revoke them: do that in your account there.`,
  };
  await print(messages[await signOut(remoteServer(name, invocation).url, invocation.env)]);
}
