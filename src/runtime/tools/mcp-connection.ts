// The connection to one MCP server. If it is lost, the next request makes a new one.
import { resolve } from 'node:path';
import {
  Client,
  InsufficientScopeError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Tool,
} from '@modelcontextprotocol/client';
import { DEFAULT_INHERITED_ENV_VARS, StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import * as z from 'zod';
import { errorMessage } from '../../base/errors';
import { asObject, type JsonObject } from '../../base/json';
import type { Env } from '../../base/paths';
import { oneLine } from '../../base/text';
import { VERSION } from '../../base/version';
import type { ServerConfig } from './mcp-config';
import { savedSignIn } from './mcp-tokens';

const CONNECT_TIMEOUT_MS = 60_000;
/** Some tools wait for an event, such as a message, for up to an hour. */
const CALL_TIMEOUT_MS = 65 * 60_000;
const MAX_LIST_PAGES = 100;

/** The SDK's own schema refuses the whole list for one tool that is malformed. */
const TOOL_LIST = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

function transportFor(name: string, server: ServerConfig, cwd: string, env: Env, onLog: (text: string) => void) {
  const { command, args, url = '', headers, type } = server;
  if (!command) {
    const Transport = type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
    const hasOwnToken = new Headers(headers).has('authorization');
    return new Transport(new URL(url), { requestInit: { headers }, ...(!hasOwnToken && savedSignIn(name, url, env)) });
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

export type Connection = ReturnType<typeof openConnection>;

/** `onChanged` is called whenever the server's tools may have changed. */
export function openConnection(name: string, server: ServerConfig, cwd: string, env: Env, onChanged: () => void) {
  let connected: Promise<Client> | undefined;
  let hasConnected = false;
  let subscribed: Client | undefined;

  async function connect(): Promise<Client> {
    const client = new Client(
      { name: 'gro', version: VERSION },
      { versionNegotiation: { mode: server.command ? 'legacy' : 'auto' } },
    );
    client.setNotificationHandler('notifications/tools/list_changed', onChanged);
    let log = '';
    const transport = transportFor(name, server, cwd, env, (text) => {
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
    if (hasConnected) onChanged();
    hasConnected = true;
    return client;
  }

  function client(): Promise<Client> {
    connected ??= connect();
    return connected;
  }

  /**
   * From the protocol's revision of 2026, changes come only on a stream that the client asks for. The SDK's own
   * `listChanged` would hold up the start until that stream opens, which behind a buffering proxy it never does.
   */
  async function subscribe(open: Client): Promise<void> {
    if (subscribed === open || open.getProtocolEra() !== 'modern') return;
    if (!open.getServerCapabilities()?.tools?.listChanged) return;
    subscribed = open;
    const subscription = await open.listen({ toolsListChanged: true }, { timeout: CONNECT_TIMEOUT_MS });
    // A change may have been missed before the stream opened, or after it ended.
    onChanged();
    await subscription.closed;
    if (subscribed === open) subscribed = undefined;
    onChanged();
  }

  return {
    instructions: async () => (await client()).getInstructions(),
    async listTools(options: RequestOptions = { timeout: CONNECT_TIMEOUT_MS }): Promise<JsonObject[]> {
      const open = await client();
      subscribe(open).catch(() => {});
      const tools: JsonObject[] = [];
      let cursor: string | undefined;
      for (let page = 0; page < MAX_LIST_PAGES && open.getServerCapabilities()?.tools; page++) {
        const list = await open.request({ method: 'tools/list', params: { cursor } }, TOOL_LIST, options);
        tools.push(...list.tools.map(asObject));
        if (!list.nextCursor || list.nextCursor === cursor) break;
        cursor = list.nextCursor;
      }
      return tools;
    },
    async callTool(tool: Pick<Tool, 'name' | 'inputSchema'>, input: JsonObject, signal: AbortSignal) {
      // The definition has no output schema: once the call has had its effect, a result that strays is still of use.
      const options = { signal, timeout: CALL_TIMEOUT_MS, toolDefinition: tool };
      const open = await client();
      try {
        return await open.callTool({ name: tool.name, arguments: input }, options);
      } catch (error) {
        // A remote server answers 404 once it has forgotten the session.
        if (error instanceof SdkHttpError && error.status === 404) await open.close();
        // The SDK's message is pages of schema errors, from which a model concludes that the call did not run.
        if (error instanceof SdkError && error.code === SdkErrorCode.InvalidResult)
          throw new Error('The call may have run, but its result is not valid MCP. Check before you repeat it.');
        if (!(error instanceof InsufficientScopeError)) throw error;
        throw new Error(`${error.message}. The user can add it to "oauth.scopes" of "${name}", and sign in again.`);
      }
    },
    close: async () => (await connected?.catch(() => undefined))?.close(),
  };
}
