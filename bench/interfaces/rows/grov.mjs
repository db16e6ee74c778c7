import { hookedSession } from '../../../tests/support/hooked-session.mjs';
import { jsonLines } from '../../recall/data.mjs';
import { DAY } from '../records.mjs';
import { command, contains, mentionsMemory, resident, sample } from '../row.mjs';
import { withSession } from './tools.mjs';

export const INITIALIZE = jsonLines([
  {
    jsonrpc: '2.0',
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '1' } },
  },
]);

const unwire = ({ repo }) => repo.grov('disable');
const wired = { before: ({ repo }) => repo.grov('init', 'claude', '--no-import'), after: unwire };
export const WIRING = { args: ['claude', '--no-import'], after: unwire };

export const DOCTOR = { ...wired, runs: 1 };

const ofNote = { before: (world) => world.remember(), args: (_, id) => [id] };
const lines = (count) => (output, world) => output.trim().split('\n').length >= count(world.size);
const grov =
  (...args) =>
  ({ repo }) =>
    repo.grov(...args);
const MODEL = { GROV_EXTRACT_MODEL: 'claude-haiku-4-5' };

/** Writes the halt straight into the store, since only a model's verdicts can cause one. */
export async function haltedSession(world) {
  const session = await world.session();
  const watch = { actions: [], count: 9, judged: 9, heard: 9, steps: 0, level: 'halt', score: 2 };
  const sql = "INSERT OR REPLACE INTO drift_watches VALUES ('claude', ?, '', ?, 'halt', 0, ?)";
  world.grove.db.run(sql, session.id, Date.now(), JSON.stringify(watch));
  return session;
}

async function briefedSession(world) {
  const session = await world.session();
  const memory = world.sample();
  await session.fire('UserPromptSubmit', { prompt: memory.query, prompt_id: 'turn' });
  return { ...session, short: memory.short };
}

function transcript({ repo, words }) {
  const session = hookedSession(repo, { hooks: false });
  for (let turn = 0; turn < 10; turn++)
    session.turn(words(12), words(30), () => session.write(`scratch/${session.id}-${turn}.js`, `${words(9)}\n`));
  return session.path;
}

export const GROV_ROWS = [
  command('grov --version', /^\d+\.\d+/),
  command('grov --help', /^Usage/),
  command('grov init', /Claude Code/, WIRING),
  command('grov skill install', /Claude Code/, WIRING),
  command('grov disable', /Claude Code/, wired),
  command('grov uninstall', /data is still in/, wired),
  command('grov doctor', /Claude Code/, DOCTOR),
  command(
    'grov status',
    lines(() => 20),
  ),
  command(
    'grov status --all --commits',
    lines(() => 20),
  ),
  command(
    'grov show',
    contains(({ task }) => task),
    { before: sample, args: (_, { short }) => [short] },
  ),
  command('grov recall', mentionsMemory, { before: sample, args: (_, { query }) => [query] }),
  command('grov why', mentionsMemory, { ...withSession, before: briefedSession }),
  command('grov remember', /^Remembered/, {
    args: (world) => [world.words(20), '--file', `${world.sample().path}:2-9`],
  }),
  command('grov private', /is private/, ofNote),
  command('grov private --session', /is private/, { ...withSession, args: (_, { id }) => [id] }),
  command('grov import --json, 100 records', /"added": ?100\b/, {
    args: ({ box, words }) => [
      box.write('records.jsonl', jsonLines(Array.from({ length: 100 }, () => ({ task: words(40) })))),
    ],
  }),
  command('grov import --json, a transcript', /"added": ?10\b/, { before: transcript, args: (_, path) => [path] }),
  command('grov import --git --json, with nothing new', /"added": ?0\b/),
  command('grov extract --limit 10, the estimate', /^10 memories would go/, { env: MODEL }),
  command('grov extract, the estimate', /memories would go/, { env: MODEL, runs: 1 }),
  // It lists the sessions of the last day.
  command(
    'grov drift',
    contains(({ id }) => id),
    withSession,
  ),
  command('grov drift resume', /^Resumed/, { ...withSession, before: haltedSession }),
  command('grov drift-test --suite', /The rules alone/),
  command(
    'grov export',
    lines(({ memories }) => memories),
    { runs: 1 },
  ),
  command('grov project', /^shop .* memories/),
  command('grov project list', /^shop .* memories/m),
  command('grov project link, a fork with one note', /^shop .* memories/, {
    before({ box, unique, words }) {
      const fork = box.repo(unique('fork'));
      return fork.grov('remember', words(12)) && fork.dir;
    },
    cwd: (_, fork) => fork,
    args: ({ repo }) => [repo.dir],
  }),
  command('grov project split, a fork with one note', /^Split it into 2/, {
    before({ box, unique, words }) {
      const [upstream, fork] = ['upstream', 'fork'].map((name) => box.repo(unique(name)));
      fork.grov('remember', words(12));
      return fork.grov('project', 'link', upstream.dir) && fork.dir;
    },
    cwd: (_, fork) => fork,
  }),
  command('grov project move', /^Moved 1 memory/, {
    before: ({ box, unique, words }) => JSON.parse(box.repo(unique('other')).grov('remember', '--json', words(12))).id,
    args: (_, id) => [id],
  }),
  command('grov exclude', /clients/, {
    args: ({ box }) => [box.at('clients').dir],
    after: ({ box }) => box.grov('exclude', '--remove', 'clients'),
  }),
  command('grov pause', (_, { grove }) => grove.settings().paused, { after: grov('resume') }),
  command('grov resume', (_, { grove }) => !grove.settings().paused, { before: grov('pause') }),
  command('grov config', /memory\.stepDays/),
  command('grov proxy-status', /live-\d/, withSession),
  // It sums a week of the ledger's year.
  command('grov stats', /shop/),
  resident('grov proxy', /http:/, { env: { PROXY_PORT: '0' } }),
  resident('grov dashboard --no-open --port 0', /#token=/),
  resident('grov mcp', /serverInfo/, { input: INITIALIZE }),
];

export const GROV_UPKEEP_ROWS = [
  // Erased text must leave the file, so the store is rewritten.
  command('grov forget', /^Forgot|^Erased/, { ...ofNote, runs: 1 }),
  command('grov gc', (_, { grove }) => !grove.db.get('SELECT 1 FROM turn_steps WHERE at < ?', DAY), {
    before: ({ grove }) => grove.db.run("INSERT INTO turn_steps VALUES (NULL, 'claude', 'old', 1, '{}')"),
    runs: 1,
  }),
  command('grov repair', /sound/, { runs: 1 }),
  command('grov reindex', /memories/, { runs: 1 }),
];
