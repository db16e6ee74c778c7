import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import {
  type CallToolResult,
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { DEFAULT_INHERITED_ENV_VARS, StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { errorMessage } from '../../base/errors';
import type { Env } from '../../base/paths';
import { clip, oneLine } from '../../base/text';
import { VERSION } from '../../base/version';
import { readMcpConfig, type ServerConfig } from './mcp-config';
import type { AgentTool } from './tool';

const CONNECT_TIMEOUT_MS = 60_000;
/** Some tools wait for an event, such as a message, for up to an hour. */
const CALL_TIMEOUT_MS = 65 * 60_000;

/** Providers allow 64 letters, digits, `_` and `-`. A name that must be altered to fit gets a hash, to stay unique. */
function toolName(server: string, tool: string): string {
  const full = `mcp__${server}__${tool}`;
  if (/^[\w-]{1,64}$/.test(full)) return full;
  return `${full.replace(/[^\w-]/g, '_').slice(0, 57)}_${createHash('sha1').update(full).digest('hex').slice(0, 6)}`;
}

function resultText({ content = [], structuredContent }: CallToolResult): string {
  const texts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return part.uri;
    return part.type === 'resource' && 'text' in part.resource ? part.resource.text : `[${part.type} left out]`;
  });
  return texts.join('\n') || (JSON.stringify(structuredContent) ?? '');
}

function transportFor(server: ServerConfig, cwd: string, env: Env, onLog: (text: string) => void) {
  const { command, args, url = '', headers, type } = server;
  if (!command) {
    const Transport = type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
    return new Transport(new URL(url), { requestInit: { headers } });
  }
  // A server inherits only the SDK's default variables, such as PATH and HOME, so it never sees the API keys.
  const inherited = Object.fromEntries(
    DEFAULT_INHERITED_ENV_VARS.flatMap((name) => (env[name] ? [[name, env[name]]] : [])),
  );
  const folder = resolve(cwd, server.cwd ?? '.');
  const transport = new StdioClientTransport({
    command,
    args,
    cwd: folder,
    env: { ...inherited, ...server.env },
    stderr: 'pipe',
  });
  transport.stderr?.on('data', (chunk) => onLog(String(chunk)));
  return transport;
}

/** One server. If its connection is lost, the next call makes a new one. */
function openServer(server: ServerConfig, cwd: string, env: Env) {
  let connected: Promise<Client> | undefined;
  async function connect(): Promise<Client> {
    const client = new Client(
      { name: 'gro', version: VERSION },
      { versionNegotiation: { mode: server.command ? 'legacy' : 'auto' } },
    );
    let log = '';
    const transport = transportFor(server, cwd, env, (text) => {
      log = (log + text).slice(-300);
    });
    try {
      await client.connect(transport, { timeout: CONNECT_TIMEOUT_MS });
    } catch (error) {
      connected = undefined;
      await client.close();
      throw new Error(oneLine(`${errorMessage(error)} ${log}`));
    }
    client.onclose = () => {
      connected = undefined;
    };
    return client;
  }
  return {
    client() {
      connected ??= connect();
      return connected;
    },
    close: async () => (await connected?.catch(() => undefined))?.close(),
  };
}

/** If a server does not start, the user gets a notice and the session goes on without it. */
export async function connectServers(
  configs: readonly string[],
  cwd: string,
  env: Env,
  notice: (text: string) => void,
) {
  const entries = new Map(configs.flatMap((source) => Object.entries(readMcpConfig(source, cwd, env))));
  const servers = [...entries].flatMap(([name, config]) => (config ? { name, ...openServer(config, cwd, env) } : []));
  const lists = servers.map(async (server): Promise<AgentTool[]> => {
    try {
      const { tools } = await (await server.client()).listTools();
      return tools.map(({ name, description = '', inputSchema: { $schema, ...inputSchema }, annotations }) => ({
        name: toolName(server.name, name),
        description,
        inputSchema,
        readOnly: annotations?.readOnlyHint === true,
        async run(input, { signal }) {
          const result = await (await server.client()).callTool(
            { name, arguments: input },
            { signal, timeout: CALL_TIMEOUT_MS },
          );
          return { text: resultText(result), failed: result.isError };
        },
      }));
    } catch (error) {
      notice(`The MCP server "${server.name}" did not start: ${clip(errorMessage(error), 400)}`);
      return [];
    }
  });
  const tools = (await Promise.all(lists)).flat().sort((a, b) => (a.name < b.name ? -1 : 1));
  return { tools, close: () => Promise.all(servers.map((server) => server.close())) };
}
