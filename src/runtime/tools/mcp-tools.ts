// The tools of the user's MCP servers, kept up to date.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestOptions } from '@modelcontextprotocol/client';
import { errorMessage } from '../../base/errors';
import { asObject, asString, type JsonObject } from '../../base/json';
import type { Env } from '../../base/paths';
import { clip, oneLine } from '../../base/text';
import { readMcpConfigs } from './mcp-config';
import { type Connection, openConnection } from './mcp-connection';
import { toOutcome } from './mcp-result';
import { adaptSchema } from './mcp-schema';
import type { AgentTool, ToolServers } from './tool';

const MAX_DESCRIPTION_CHARACTERS = 4000;
/** Servers announce each tool that they add by itself, so the list is read once they have been quiet for this long. */
const QUIET_MS = 100;
const MAX_QUIET_WAITS = 10;
/** A turn is waiting for the new list. */
const RELIST_TIMEOUT_MS = 10_000;

interface Server {
  name: string;
  connection: Connection;
  tools: AgentTool[];
  instructions?: string;
  /** The changes that it has announced since its tools were listed. */
  changes: number;
}

/** Providers allow 64 letters, digits, `_` and `-`. A name that must be altered to fit gets a hash, to stay unique. */
function toolName(server: string, tool: string, servers: readonly Server[]): string {
  const full = `mcp__${server}__${tool}`;
  // Tool `b__c` of server `a` must not take the name, and so the approvals, of tool `c` of server `a__b`.
  const isAmbiguous = servers.some(({ name }) => name.length > server.length && full.startsWith(`mcp__${name}__`));
  if (/^[\w-]{1,64}$/.test(full) && !isAmbiguous) return full;
  return `${full.replace(/[^\w-]/g, '_').slice(0, 57)}_${createHash('sha1').update(full).digest('hex').slice(0, 6)}`;
}

/** Throws, with the reason, for a tool that cannot be offered. */
function toAgentTool(listed: JsonObject, server: Server, servers: readonly Server[]): AgentTool {
  const name = asString(listed.name);
  if (!name) throw new Error('it has no name');
  if (asObject(listed.execution).taskSupport === 'required') throw new Error('it runs only as an MCP task');
  const { schema, restore } = adaptSchema(listed.inputSchema);
  const definition = { name, inputSchema: { ...asObject(listed.inputSchema), type: 'object' as const } };
  return {
    name: toolName(server.name, name, servers),
    description: clip(asString(listed.description) ?? '', MAX_DESCRIPTION_CHARACTERS),
    inputSchema: schema,
    readOnly: asObject(listed.annotations).readOnlyHint === true,
    run: async (input, { signal }) => toOutcome(await server.connection.callTool(definition, restore(input), signal)),
  };
}

/** If a server does not start, the user gets a notice and the session goes on without it. */
export async function connectServers(
  configs: readonly string[],
  cwd: string,
  env: Env,
  notice: (text: string) => void,
): Promise<ToolServers & { close(): Promise<unknown> }> {
  const servers = [...readMcpConfigs(configs, cwd, env)].map(([name, config]) => {
    const connection = openConnection(name, config, cwd, env, () => server.changes++);
    const server: Server = { name, connection, tools: [], changes: 0 };
    return server;
  });
  const told = new Set<string>();
  function tellOnce(text: string): void {
    if (!told.has(text)) notice(text);
    told.add(text);
  }

  async function list(server: Server, options?: RequestOptions): Promise<void> {
    server.changes = 0;
    const tools = new Map<string, AgentTool>();
    for (const listed of await server.connection.listTools(options)) {
      try {
        const tool = toAgentTool(listed, server, servers);
        if (tools.has(tool.name)) throw new Error('an earlier tool has the same name');
        tools.set(tool.name, tool);
      } catch (error) {
        const name = clip(oneLine(asString(listed.name) ?? ''), 80);
        tellOnce(`The tool "${name}" of the MCP server "${server.name}" is left out: ${errorMessage(error)}.`);
      }
    }
    server.tools = [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  const failed = (server: Server, what: string, error: unknown) =>
    tellOnce(`The MCP server "${server.name}" ${what}: ${clip(oneLine(errorMessage(error)), 400)}`);

  async function start(server: Server): Promise<void> {
    try {
      await list(server);
      server.instructions = await server.connection.instructions();
    } catch (error) {
      failed(server, 'did not start', error);
    }
  }

  async function relist(server: Server, signal: AbortSignal): Promise<void> {
    for (let waits = 0, seen = 0; seen < server.changes && waits < MAX_QUIET_WAITS; waits++) {
      seen = server.changes;
      await sleep(QUIET_MS);
    }
    await list(server, { signal, timeout: RELIST_TIMEOUT_MS }).catch((error) => {
      if (signal.aborted) server.changes++;
      else failed(server, 'did not list its changed tools', error);
    });
  }

  await Promise.all(servers.map(start));
  return {
    get tools() {
      return servers.flatMap(({ tools }) => tools);
    },
    instructions: servers.flatMap(({ name, instructions: text }) => (text?.trim() ? { server: name, text } : [])),
    refresh: (signal) =>
      Promise.all(servers.filter(({ changes }) => changes > 0).map((server) => relist(server, signal))),
    close: () => Promise.all(servers.map(({ connection }) => connection.close())),
  };
}
