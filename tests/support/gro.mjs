// gro in a sandbox, against a fake provider: as a command and as a library.
import { createRequire } from 'node:module';
import { DatabaseSync } from '@photostructure/sqlite';
import { eventually, program } from './sandbox.mjs';

const VENDORS = ['ANTHROPIC', 'OPENAI', 'GOOGLE', 'XAI', 'GROQ', 'LOCAL'];

/** Sends every provider to `url`, each with a key of its own. */
export const providerEnv = (url) =>
  Object.fromEntries(
    VENDORS.flatMap((name) => [
      [`${name}_BASE_URL`, url],
      [`${name}_API_KEY`, `dummy-key-for-${name.toLowerCase()}`],
    ]),
  );

export const call = (name, input = {}) => ({ tools: [{ name, input }] });

/** Reads a.txt whole. The limit differs at each step, or gro would stop a long run of these as a loop. */
export const readAgain = (step) => ({
  thinking: `Step ${step}.`,
  ...call('read', { path: 'a.txt', limit: 1000 + step }),
});

export const isSummary = ({ raw }) => raw.includes('You summarise a stretch');

/** Answers the summariser, and leaves the rest to `reply`. */
export const withSummaries = (reply) => (request) => (isSummary(request) ? { text: 'Work went on.' } : reply(request));

export const promptSize = ({ usage }) => usage.input + usage.cacheRead + usage.cacheWrite;

/** The texts of the tool results in a request to Anthropic. */
export const toolResults = ({ body }) =>
  body.messages.flatMap(({ content }) =>
    content.flatMap((block) => (block.type === 'tool_result' ? block.content : [])),
  );

export function groAt(repo, url) {
  const env = providerEnv(url);
  return {
    run: (args, extra = {}) => repo.runAsync('gro', args, { ...extra, env: { ...env, ...extra.env } }),
    start: (args, extra = {}) => repo.start('gro', args, { ...extra, env: { ...env, ...extra.env } }),
    createAgent: (options) =>
      createRequire(import.meta.url)(program('index')).createAgent({
        cwd: repo.dir,
        env: { ...repo.env, ...env },
        ...options,
      }),
  };
}

/** Waits for the worker that a session started, so that the sandbox can be removed. */
export async function jobsDone(box) {
  const db = new DatabaseSync(box.path('.grov/memory.db'), { timeout: 5000 });
  await eventually(() => !db.prepare('SELECT 1 FROM jobs WHERE run_at <= ? AND error IS NULL').get(Date.now()));
  db.close();
}

/** A real MCP server, for `installClient`. */
export const FILE_SERVER = {
  package: '@modelcontextprotocol/server-filesystem',
  version: '2026.8.31',
  program: '@modelcontextprotocol/server-filesystem/dist/index.js',
};

/** The protocol's own test server. Use it on stdio only, since its HTTP modes listen on every interface. */
export const EVERYTHING_SERVER = {
  package: '@modelcontextprotocol/server-everything',
  version: '2026.8.31',
  program: '@modelcontextprotocol/server-everything/dist/index.js',
};
