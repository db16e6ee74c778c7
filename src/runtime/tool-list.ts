// The tools of a session. Their definitions open every request, so a change to them misses the whole prompt cache.
import type { LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import { clip, plural } from '../base/text';
import type { AgentTool, ToolServers } from './tools/tool';

const define = ({ name, description, inputSchema }: AgentTool): LanguageModelV3FunctionTool => ({
  type: 'function',
  name,
  description,
  inputSchema,
});

const isSame = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

export class ToolList {
  /** What can be called now. */
  current: readonly AgentTool[] = [];
  /** What the model is told of. It may still hold a tool that has gone. */
  definitions: LanguageModelV3FunctionTool[] = [];
  /** The servers' tools that the provider refused. */
  readonly #refused = new Set<string>();
  #lastNotice = '';

  constructor(
    readonly own: readonly AgentTool[],
    readonly servers: ToolServers | undefined,
    readonly notice: (text: string) => void,
  ) {}

  /**
   * Takes up the servers' tools, up to the provider's `limit`. While `isCached`, the definitions change only for what
   * the model cannot do without: a new tool, or new arguments. Returns whether they changed.
   */
  update(isCached: boolean, limit = Infinity): boolean {
    const served = (this.servers?.tools ?? []).filter(
      ({ name }) => !this.#refused.has(name) && !this.own.some((tool) => tool.name === name),
    );
    const excess = served.splice(Math.max(0, limit - this.own.length)).map(({ name }) => name);
    const notice = `The provider takes ${limit} tools. This leaves out ${plural(excess.length, 'MCP tool')}: ${clip(excess.join(', '), 300)}`;
    if (excess.length > 0 && notice !== this.#lastNotice) this.notice(notice);
    this.#lastNotice = notice;
    this.current = [...this.own, ...served];

    const next = this.current.map(define);
    const known = new Map(this.definitions.map(({ name, inputSchema }) => [name, inputSchema]));
    const canWait =
      isCached && known.size <= limit && next.every(({ name, inputSchema }) => isSame(known.get(name), inputSchema));
    if (canWait || isSame(next, this.definitions)) return false;
    this.definitions = next;
    return true;
  }

  /** If a provider's error is about a server's tool, leaves that tool out from the next update on, and returns true. */
  leaveOutRefused(message: string): boolean {
    const position = /(?:function_declarations|tools(?!\[0\]\.function_declarations))[.[](\d+)/.exec(message)?.[1];
    const served = this.definitions.slice(this.own.length).map(({ name }) => name);
    const words = message.split(/[^\w-]+/);
    const named = /schema|parameters/i.test(message) && served.find((name) => words.includes(name));
    const name = named || this.definitions[Number(position)]?.name;
    if (!name || !served.includes(name) || this.#refused.has(name)) return false;
    this.#refused.add(name);
    this.notice(`The tool ${name} is left out. ${message}`);
    return true;
  }
}
