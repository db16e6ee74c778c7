import { resolve } from 'node:path';
import * as z from 'zod';
import { asObject, isObject } from '../../base/json';
import { parseJsonc } from '../../base/jsonc';
import type { Env } from '../../base/paths';
import { readSavedText } from '../saved-text';

const serverSchema = (env: Env) => {
  const text = z.string().transform((value, context) =>
    value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      const found = env[name] || (fallback ?? env[name]);
      if (found === undefined) context.addIssue(`the variable ${name} is not set`);
      return found ?? '';
    }),
  );
  const texts = z
    .record(
      z.string(),
      z.preprocess((value) => (typeof value === 'object' ? value : String(value)), text),
    )
    .optional();
  return z
    .object({
      command: text.optional(),
      args: z.array(text).optional(),
      env: texts,
      cwd: text.optional(),
      url: text.optional(),
      headers: texts,
      type: z.string().optional(),
    })
    .refine(({ command, url }) => command || url, 'a server needs a command or a url');
};

export type ServerConfig = z.infer<ReturnType<typeof serverSchema>>;

/** `source` is JSON, or the path of a file that holds it. A server that is switched off is undefined. */
export function readMcpConfig(source: string, cwd: string, env: Env): Record<string, ServerConfig | undefined> {
  const isInline = source.trimStart().startsWith('{');
  const where = isInline ? 'The MCP configuration' : source;
  const text = isInline ? source : readSavedText(resolve(cwd, source));
  if (text === undefined) throw new Error(`There is no MCP configuration file ${source}.`);
  // VS Code's name for the same list is `servers`.
  const { servers, mcpServers = servers } = asObject(parseJsonc(text, where));
  if (!isObject(mcpServers)) throw new Error(`${where} has no "mcpServers" object.`);
  const entries = Object.entries(mcpServers).map(([name, entry]) => {
    if (asObject(entry).disabled === true) return [name, undefined];
    const { data, error } = serverSchema(env).safeParse(entry);
    if (data) return [name, data];
    const problems = error.issues.map(({ path, message }) => `${['mcpServers', name, ...path].join('.')}: ${message}`);
    throw new Error(`${where}: ${problems.join('; ')}.`);
  });
  return Object.fromEntries(entries);
}
