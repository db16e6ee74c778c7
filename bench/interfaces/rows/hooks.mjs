import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { finished } from '../../../tests/support/sandbox.mjs';
import { sourceFile } from '../../made-up.mjs';
import { LONG_SESSION } from '../records.mjs';
import { mentionsMemory } from '../row.mjs';
import { SCRATCH } from '../world.mjs';
import { HOSTS } from './hook-payloads.mjs';

const countIn =
  (table, where = 'true') =>
  (_, { grove }, { id }) =>
    grove.db.value(`SELECT count(*) FROM ${table} WHERE session = ? AND ${where}`, id) > 0;

const logged = (_, { grove }, { id, steps }) =>
  grove.db.value('SELECT count(*) FROM turn_steps WHERE session = ? AND id > ?', id, steps) > 0;

const captured = (_, { grove }, { id, memories }) =>
  grove.db.value("SELECT count(*) FROM memories WHERE key > ? AND record ->> 'session' = ?", memories, id) > 0;

const TURN = ['start', 'request', 'edited'];

/** For each moment of a session: those that lead up to it, and how to check that Grove handled it. */
const MOMENTS = {
  start: { precededBy: [], check: countIn('live_sessions') },
  prompt: { precededBy: ['start'], check: mentionsMemory },
  reading: { precededBy: ['start', 'request', 'note'], check: /On record for/ },
  editing: { precededBy: ['start', 'request', 'rival'], check: /"deny"/ },
  edited: { precededBy: ['start', 'request'], check: logged },
  failed: { precededBy: ['start', 'request'], check: logged },
  say: { precededBy: ['start', 'request'], check: logged },
  rewind: { precededBy: ['start', 'request'], check: logged },
  subagent: { precededBy: ['start', 'request'], check: logged },
  compact: { precededBy: ['start', 'request'], check: countIn('briefings', 'text IS NULL') },
  stop: { precededBy: TURN, check: captured },
  interrupt: { precededBy: TURN, check: captured },
  end: { precededBy: TURN, check: captured },
};

function newSession(world, id) {
  const memory = world.sample();
  const file = `${SCRATCH}/${world.unique('file')}.js`;
  const content = sourceFile(memory.query.length, 40);
  const transcript = world.box.write(`transcripts/${world.unique(id)}.jsonl`, '');
  return {
    ...memory,
    id,
    cwd: world.repo.dir,
    turn: world.unique('turn'),
    content,
    transcript,
    file: world.repo.write(file, content),
    known: world.repo.path(memory.path),
    answer: world.words(30),
    log: (...rows) => appendFileSync(transcript, rows.map((row) => `${JSON.stringify(row)}\n`).join('')),
  };
}

function buildPayload(host, event, session) {
  const { common, events } = HOSTS[host];
  return { ...common(session), hook_event_name: event, ...events[event].fields?.(session) };
}

const rivalSession = (session) => ({ ...session, id: `${session.id}-rival` });

/** What else may lead up to a moment. */
const PREPARATIONS = {
  // The turn's memory must not outrank the world's own, which other rows look for.
  request: (world, host, session) => play(world, host, 'prompt', { ...session, query: `Write ${session.file}` }),
  note: async (world, _, { path }) =>
    (await world.mcp()).call('memory_remember', { text: world.words(12), files: [path] }),
  async rival(world, host, session) {
    for (const moment of TURN) await play(world, host, moment, rivalSession(session));
  },
};

async function play(world, host, moment, session) {
  const [event] = Object.entries(HOSTS[host].events).find(([, event]) => event.moment === moment) ?? [];
  if (event) await throughMcp(world, host, buildPayload(host, event, session));
  else await PREPARATIONS[moment]?.(world, host, session);
}

/** `deliver` is the timed call. What leads up to it goes through the MCP server, which is quicker. */
function hookRow(host, event, deliver, id) {
  const { precededBy, ...row } = MOMENTS[HOSTS[host].events[event].moment];
  return {
    ...row,
    name: `hook ${host} ${event}${id ? ', in a long session' : ''}`,
    async before(world) {
      const session = newSession(world, id ?? world.unique('hooked'));
      for (const moment of id ? precededBy.toSpliced(1, 0, 'compact') : precededBy)
        await play(world, host, moment, session);
      const last = (key, table) => world.grove.db.value(`SELECT max(${key}) FROM ${table}`);
      const marks = { steps: last('id', 'turn_steps'), memories: last('key', 'memories') };
      return { ...session, ...marks, payload: buildPayload(host, event, session) };
    },
    run: (world, { payload }) => deliver(world, host, payload),
    async after(world, session) {
      await play(world, host, 'end', session);
      if (precededBy.includes('rival')) await play(world, host, 'end', rivalSession(session));
    },
  };
}

async function asCommand({ repo }, host, payload) {
  const args = host === 'antigravity' ? [host, payload.hook_event_name] : [host];
  const { status, stdout, stderr } = await finished(repo.start('hook', args), JSON.stringify(payload));
  if (status !== 0 || stderr) throw new Error(`It exited with ${status}: ${stderr}`);
  return stdout;
}

const throughMcp = async (world, host, payload) => (await world.hooks()).call('hook', { host, ...payload });

/** OpenCode's plugin keeps one process, and sends it a line for each event. */
async function throughStream(world, host, payload) {
  world.stream ??= world.lazily(async () => {
    const child = world.repo.start('hook', [host, 'stream']);
    return { child, lines: createInterface(child.stdout)[Symbol.asyncIterator](), stop: () => child.kill() };
  });
  const { child, lines } = await world.stream();
  child.stdin.write(`${JSON.stringify(payload)}\n`);
  return (await lines.next()).value;
}

function chooseDelivery(host, event) {
  if (host === 'opencode') return throughStream;
  return ['claude', 'codex'].includes(host) && event.includes('ToolUse') ? throughMcp : asCommand;
}

const rowsBy = (...ways) =>
  Object.entries(HOSTS).flatMap(([host, { events }]) =>
    Object.keys(events).flatMap((event) => {
      const deliver = chooseDelivery(host, event);
      const isUsual = host === 'claude' && ['UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop'].includes(event);
      const ids = isUsual ? [undefined, LONG_SESSION] : [undefined];
      return ways.includes(deliver) ? ids.map((id) => hookRow(host, event, deliver, id)) : [];
    }),
  );

/** A waiter that finds a message waiting. */
const wakeRow = (host, status) => ({
  name: `hook ${host} wake`,
  async before(world) {
    const session = await world.session(undefined, host);
    await session.fire('Stop', { stop_hook_active: true });
    const name = world.grove.chat.value('SELECT name FROM grove_sessions WHERE session = ?', session.id);
    await world.post(`@${name}`);
    world.repo.grov('config', 'wake', 'on');
    return session;
  },
  run: ({ repo }, { payload }) =>
    repo.runAsync('hook', [host, 'wake'], {
      input: JSON.stringify(payload('Stop')),
      env: { CLAUDE_CODE_ENTRYPOINT: 'cli' },
    }),
  check: (result) => result.status === status && /writer/.test(result.stdout + result.stderr),
  after: ({ repo }, session) => repo.grov('config', 'wake', 'off') && session.end(),
});

export const RESIDENT_HOOK_ROWS = rowsBy(throughMcp, throughStream);
export const COMMAND_HOOK_ROWS = [...rowsBy(asCommand), wakeRow('claude', 2), wakeRow('opencode', 0)];
