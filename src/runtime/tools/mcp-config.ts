import { basename, dirname, resolve, sep } from 'node:path';
import { parseEnv } from 'node:util';
import * as z from 'zod';
import { asObject, isObject } from '../../base/json';
import { parseJsonc } from '../../base/jsonc';
import { type Env, homeDir } from '../../base/paths';
import { readSavedText } from '../saved-text';

/** `${NAME}`, `${NAME:-default}`, and VS Code's `${kind:NAME}`. Other forms may be a shell's, and stay as they are. */
const VARIABLE = /\$\{(?:(env:)?(\w+|\/)(?::-([^}]*))?|(?:input|command|config|workspaceFolder):[^}]*)\}/g;

/** `folder` is what VS Code calls the workspace folder. */
function serverSchema(env: Env, folder: string) {
  const predefined = new Map([
    ['workspaceFolder', folder],
    ['workspaceFolderBasename', basename(folder)],
    ['userHome', homeDir(env)],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  const text = z.string().transform((value, context) =>
    value.replace(VARIABLE, (whole, prefix?: string, name?: string, fallback?: string) => {
      if (name === undefined) {
        context.addIssue(`only VS Code can fill in ${whole}. Set a variable, and write \${env:NAME} in its place`);
        return whole;
      }
      const found = (!prefix && predefined.get(name)) || env[name] || (fallback ?? env[name]);
      if (found === undefined) context.addIssue(`the variable ${name} is not set`);
      return found ?? '';
    }),
  );
  const scalar = z.preprocess((value) => (typeof value === 'object' ? value : String(value)), text);
  // VS Code leaves a variable unset with null.
  const variables = z
    .record(z.string(), scalar.nullable())
    .transform((all) =>
      Object.fromEntries(Object.entries(all).flatMap(([name, value]) => (value === null ? [] : [[name, value]]))),
    );
  // `fetch` would refuse it with an error that quotes the value, which may be a token.
  const header = scalar.refine((value) => !/[\r\n]/.test(value.trim()), 'a header cannot have a line break');
  const envFile = text.transform((path, context) => {
    const saved = readSavedText(resolve(folder, path));
    if (saved === undefined) context.addIssue(`there is no file ${path}`);
    return parseEnv(saved ?? '') as Record<string, string>;
  });
  const oauth = z.object({
    clientId: text.optional(),
    clientSecret: text.optional(),
    callbackPort: z.int().min(1).max(65_535).optional(),
    scopes: z.union([text, z.array(text).transform((scopes) => scopes.join(' '))]).optional(),
  });
  return z
    .object({
      command: text.optional(),
      args: z.array(text).optional(),
      env: variables.optional(),
      envFile: envFile.optional(),
      cwd: text.optional(),
      url: text.optional(),
      headers: z.record(z.string(), header).optional(),
      type: z.string().optional(),
      oauth: z.preprocess((value) => (isObject(value) ? value : undefined), oauth.optional()),
    })
    .refine(({ command, url }) => command || url, 'a server needs a command or a url')
    .transform(({ envFile, ...server }) => (envFile ? { ...server, env: { ...envFile, ...server.env } } : server));
}

/** A list in `.vscode` belongs to the project that holds that folder, wherever gro was started. */
function workspaceFolder(path: string, cwd: string): string {
  const folder = dirname(resolve(cwd, path));
  return basename(folder) === '.vscode' ? dirname(folder) : cwd;
}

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
  const schema = serverSchema(env, isInline ? cwd : workspaceFolder(source, cwd));
  const entries = Object.entries(mcpServers).map(([name, entry]) => {
    if (asObject(entry).disabled === true) return [name, undefined];
    const { data, error } = schema.safeParse(entry);
    if (data) return [name, data];
    const problems = error.issues.map(({ path, message }) => `${['mcpServers', name, ...path].join('.')}: ${message}`);
    throw new Error(`${where}: ${problems.join('; ')}.`);
  });
  return Object.fromEntries(entries);
}

/** The servers that are switched on. A later list replaces an earlier one's server of the same name. */
export function readMcpConfigs(sources: readonly string[], cwd: string, env: Env): Map<string, ServerConfig> {
  const entries = new Map(sources.flatMap((source) => Object.entries(readMcpConfig(source, cwd, env))));
  return new Map([...entries].flatMap(([name, config]) => (config ? [[name, config]] : [])));
}
