// One run's use of a world: a copy of its stores in a sandbox, and the programs that rows talk to, started on first use.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { startGithub } from '../../tests/fakes/github.mjs';
import { startProvider } from '../../tests/fakes/provider.mjs';
import { startDashboard } from '../../tests/support/dashboard.mjs';
import { providerEnv } from '../../tests/support/gro.mjs';
import { freePort, spawnProxy, upstreamEnv } from '../../tests/support/proxied.mjs';
import { createSandbox, program } from '../../tests/support/sandbox.mjs';
import { CHANNELS } from '../chat-store.mjs';
import { startInstant } from '../instant-provider.mjs';
import { createLanguage } from '../made-up.mjs';
import { startServer as startMcp } from '../mcp-server.mjs';
import { buildWorld, SIZES, UNLIMITED } from './build-world.mjs';
import { openTeam } from './team.mjs';

/** The user's name in chat, and the channels with history that they follow. */
export const ME = 'reader';
export const FOLLOWED = CHANNELS.slice(0, 3);
/** Rows write to the repository only here. */
export const SCRATCH = 'scratch';

const BARE_SERVER = `const server = http.createServer((_, res) => res.end('{}'));
server.listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + server.address().port))`;

export async function openWorld(folder, name) {
  const size = SIZES[name];
  if (!existsSync(join(folder, 'facts.json'))) await buildWorld(folder, size);
  const facts = JSON.parse(readFileSync(join(folder, 'facts.json'), 'utf8'));
  const box = createSandbox();
  cpSync(join(folder, 'home'), box.dir, { recursive: true });
  const repo = box.at(join(folder, 'shop'));
  rmSync(repo.path(SCRATCH), { recursive: true, force: true });
  const instant = await startInstant();
  Object.assign(box.env, providerEnv(instant.url), { GROVE_NO_KEYCHAIN: '1', PROXY_PORT: String(await freePort()) });
  const asMe = { GRPVN_STATE: box.write('state.json', { name: ME, follow: FOLLOWED }) };
  const library = createRequire(import.meta.url)(program('index'));
  const grove = library.openGrove(box.env);
  // Otherwise the end of a Codex turn would start a waiter, which would call the real `codex`.
  repo.grov('config', 'wake', 'off');

  const stops = [box.remove, instant.close, grove.close];
  function lazily(start, stop = (running) => running.stop()) {
    let started;
    return () =>
      (started ??= start().then((running) => {
        stops.push(() => stop(running));
        return running;
      }));
  }
  let count = 0;

  const world = {
    name,
    size,
    facts,
    box,
    repo,
    instant,
    library,
    grove,
    asMe,
    lazily,
    words: createLanguage(11).words,
    unique: (stem) => `${stem}-${++count}`,
    /** A memory whose code is unchanged, with `query`, a prompt that should bring it up. */
    sample() {
      const memory = facts.samples[++count % facts.samples.length];
      const query = `${memory.task} ${memory.reasoning_trace[0]}`;
      return { ...memory, query, path: memory.files[0].path, short: memory.id.slice(0, 10) };
    },
    /** A new note, which a row may change or erase. */
    remember: async () =>
      /as (\w+)/.exec(await (await world.mcp()).call('memory_remember', { text: world.words(12) }))[1],
    /** Sends a message as someone else, and gives its id. */
    async post(target = FOLLOWED[0], draft = {}, name = 'writer') {
      const sender = await library.identify(grove.chat, { ...box.env, GRPVN_AS: name }, repo.dir);
      const all = { target, body: world.words(16), cwd: repo.dir, ...draft };
      return (await library.send(grove.chat, box.env, sender, all, Date.now())).message.id;
    },
    /** Leaves one message unread. */
    leaveUnread() {
      const sql = 'INSERT OR REPLACE INTO cursors VALUES (?, ?, (SELECT max(seq) FROM messages), 0)';
      for (const target of [...FOLLOWED, `@${ME}`]) grove.chat.run(sql, ME, target);
      return world.post();
    },
    /** Starts a session of Claude Code, and gives what fires its hooks through the MCP server. */
    async session(id = world.unique('live'), host = 'claude') {
      const server = await world.hooks();
      const payload = (hook_event_name, fields) => ({ session_id: id, cwd: repo.dir, hook_event_name, ...fields });
      const fire = (...event) => server.call('hook', { host, ...payload(...event) });
      await fire('SessionStart', { source: 'startup' });
      return { id, payload, fire, end: () => fire('SessionEnd') };
    },
    mcp: lazily(() => startMcp(repo, asMe)),
    hooks: lazily(() => startMcp(repo)),
    dashboard: lazily(() => startDashboard(repo, { env: asMe })),
    provider: lazily(startProvider, ({ close }) => close()),
    proxy: lazily(async () => spawnProxy(repo, upstreamEnv(await world.provider()))),
    github: lazily(startGithub, ({ close }) => close()),
    team: lazily(async () => {
      const env = { ...UNLIMITED, ...(await world.github()).env, GROV_HOME: box.path('server') };
      cpSync(join(folder, 'server'), env.GROV_HOME, { recursive: true });
      return openTeam(world, env);
    }),
    bare: lazily(async () => {
      const child = spawn(process.execPath, ['-e', BARE_SERVER], { env: box.env });
      return { url: String((await once(child.stdout, 'data'))[0]).trim(), stop: () => child.kill() };
    }),
    /** What hooks and jobs logged since the last call, apart from their own lateness. */
    takeFaults() {
      const log = box.path('.grov/faults.log');
      const lines = existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [];
      rmSync(log, { force: true });
      return lines.filter((line) => !line.includes('The hook took'));
    },
    async close() {
      for (const stop of stops.reverse()) await stop();
    },
  };
  // A world that an earlier build left is migrated now, and not in the first row.
  grove.db.value('SELECT 1');
  await world.leaveUnread();
  return world;
}
