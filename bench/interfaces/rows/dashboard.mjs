import { routeRowFactory } from '../route.mjs';
import { contains, mentionsMemory, sample } from '../row.mjs';
import { FOLLOWED, ME } from '../world.mjs';
import { haltedSession } from './grov.mjs';
import { withSession } from './tools.mjs';

const route = routeRowFactory('dashboard', async (world) => {
  const { origin, token } = await world.dashboard();
  return { url: origin, token };
});

const isFullPage = (output) => JSON.parse(output).memories.length === 30;

export const assetRows = (route) => [
  route('GET /assets/web.js', /function/),
  route('GET /assets/web.css', /color/),
  route('GET /assets/web.svg', /<svg/),
];

/** The routes that the team server has too, below `base`. */
export const libraryRows = (route, base) => [
  route(`GET ${base}/overview`, /"name":"shop"/),
  route(`GET ${base}/memories`, isFullPage),
  route(`GET ${base}/memories, a search`, mentionsMemory, {
    before: sample,
    query: (_, { query }) => ({ q: query }),
  }),
  route(`GET ${base}/memories, of a file`, /"id"/, {
    before: sample,
    query: (_, { path }) => ({ file: path, limit: 1 }),
  }),
  route(
    `GET ${base}/memories/:id`,
    contains(({ task }) => task),
    { before: sample },
  ),
  route(
    `GET ${base}/paths`,
    contains(({ path }) => path),
    {
      before: sample,
      query: (_, { path }) => ({ part: path.slice(4) }),
    },
  ),
  route(`GET ${base}/changes`, /"version":"\d/),
];

async function note(world) {
  const id = world.grove.db.value('SELECT id FROM memories WHERE id >= ? ORDER BY id', await world.remember());
  return { id };
}

const unread = { before: async (world) => ({ id: await world.leaveUnread() }) };

export const DASHBOARD_ROWS = [
  route('GET /', /data-server="local"/),
  ...assetRows(route),
  route('POST /api/token', /"token":"/),
  route('POST /api/link', /#token=/),
  route('GET /api/chat/rooms', /#channel-9/),
  route('GET /api/chat/messages', /"sender":"agent-/, { query: { room: FOLLOWED[2] } }),
  route('GET /api/chat/messages, direct ones', /"sender":"writer"/, {
    before: async (world) => void (await world.post(`@${ME}`)),
    query: { room: '@me' },
  }),
  route('POST /api/chat/messages', /"id":"\w{26}"/, {
    body: ({ words }) => ({ target: FOLLOWED[1], body: words(16) }),
  }),
  route(
    'POST /api/chat/read',
    async (_, world) => /^no unread/.test(await (await world.mcp()).call('chat_check', {})),
    {
      ...unread,
      body: { room: FOLLOWED[0], seq: 1e9 },
    },
  ),
  route(
    'GET /api/sessions',
    contains(({ id }) => id),
    withSession,
  ),
  route(
    'POST /api/sessions/resume',
    (_, { grove }) => !grove.db.get("SELECT 1 FROM drift_watches WHERE level = 'halt'"),
    {
      ...withSession,
      before: haltedSession,
      body: (_, { id }) => ({ host: 'claude', session: id }),
    },
  ),
  // It sums a month of the ledger's year.
  route('GET /api/spend', /"project":"shop"/, { runs: 5 }),
  ...libraryRows(route, '/api'),
  route('GET /api/project', /"id":"/),
  route('GET /api/file', /"id":"/, { before: sample, query: ({ repo }, { path }) => ({ path: repo.path(path) }) }),
  route(
    'GET /api/memories/:id/text',
    contains(({ task }) => task),
    { before: sample },
  ),
  route('POST /api/memories', /"id":"/, {
    body: (world) => ({ text: world.words(20), path: world.repo.path(world.sample().path), lines: [2, 9] }),
  }),
  route('POST /api/memories/:id/correction', /stored/, { before: note, body: ({ words }) => ({ text: words(20) }) }),
  // As `grov forget`, it searches the whole file.
  route(
    'DELETE /api/memories/:id',
    (_, { grove }, { id }) => !grove.db.get('SELECT 1 FROM memories WHERE id = ?', id),
    {
      before: note,
      runs: 1,
    },
  ),
];
