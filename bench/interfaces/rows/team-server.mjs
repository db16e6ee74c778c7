import { ulidAt } from '../../../tests/support/chat.mjs';
import { note, PROJECT } from '../../../tests/support/team.mjs';
import { http, routeRowFactory } from '../route.mjs';
import { contains, sample } from '../row.mjs';
import { assetRows, libraryRows } from './dashboard.mjs';

const route = routeRowFactory('server', (world) => world.team());
const TEAM = '/api/teams/:team';

const secretInUrl = (url) => url.split('/').at(-1);
const readCookies = ({ headers }) => headers['set-cookie'].map((cookie) => cookie.split(';')[0]).join('; ');
const invitation = async (_, team) => ({ secret: secretInUrl(await team.invitation()) });
const link = async (_, team) => ({ secret: secretInUrl((await team.api('POST', '/me/link')).url) });
const device = (_, team) => team.api('POST', '/device', { label: 'laptop' });
const member = async (_, team) => ({ user: (await team.member()).id });
const shared = async (_, team) => ({ id: await team.share() });
const post = (url, path, headers, body) =>
  http(url + path, { method: 'POST', headers: { origin: url, ...headers }, body });

async function browser(world, team) {
  return { cookie: readCookies(await post(team.url, `/login/link/${(await link(world, team)).secret}`)) };
}
const asBrowser = { before: browser, headers: (_, { cookie }) => ({ cookie }) };
const withDevice = { ...asBrowser, before: async (...at) => ({ ...(await browser(...at)), ...(await device(...at)) }) };
const approval = (_, { user_code }) => `answer=approve&code=${user_code}`;
const asStranger = { headers: {} };

async function backFromGithub(_, team) {
  const begun = await http(`${team.url}/login/github`);
  return { cookie: readCookies(begun), back: new URL((await http(begun.headers.location)).headers.location) };
}

async function question({ words, unique }, team) {
  const id = ulidAt(Date.now(), Number(unique('').slice(1)));
  const message = { id, sender: 'asker', target: '#work', body: words(16), chain_root: id, chain_depth: 0 };
  const rest = { parent_id: null, question: true, created_at: Date.now() };
  await team.call('POST', '/log', {
    changes: [{ kind: 'message', message: { ...message, ...rest } }],
    now: Date.now(),
  });
  return { question: id };
}

/** Checks by a later GET of the team's `path`. */
const then = (path, test) => async (_output, _world, given) => test(await given.to.call('GET', path), given);

export const TEAM_ROWS = [
  route('GET /health', /"status":"ok"/),
  ...assetRows(route),
  route('GET /', /data-server="team"/, asBrowser),
  route('GET /login', /Sign in with GitHub/, asStranger),
  route('GET /login/github', /oauth\/authorize/, { ...asStranger, status: 302 }),
  route('GET /login/github/callback', /^\/$/, {
    ...asBrowser,
    before: backFromGithub,
    status: 303,
    query: (_, { back }) => back.searchParams,
  }),
  route('GET /login/link/:secret', /Continue as dev/, { ...asStranger, before: link }),
  route('POST /login/link/:secret', /^\/$/, { ...asStranger, before: link, status: 303 }),
  route('POST /logout', /^\/login$/, { ...asBrowser, status: 303 }),
  route('GET /invite/:secret', /Join acme/, { ...asStranger, before: invitation }),
  route('POST /invite/:secret', /^\/\?team=/, {
    ...asStranger,
    before: invitation,
    status: 303,
    body: ({ unique }) => `name=${unique('guest')}`,
  }),
  route('GET /device', /laptop/, { ...withDevice, query: (_, { user_code }) => ({ code: user_code }) }),
  route('POST /device', /Approved/, { ...withDevice, body: approval }),
  route('POST /api/join', /"token":"/, {
    ...asStranger,
    before: invitation,
    body: ({ unique }, { secret }) => ({ invitation: secret, name: unique('guest') }),
  }),
  route('POST /api/device', /"user_code":"/, { ...asStranger, body: { label: 'laptop' } }),
  route('POST /api/device/token', /"token":"/, {
    async before(world, team) {
      const given = await withDevice.before(world, team);
      await post(team.url, '/device', { cookie: given.cookie }, approval(world, given));
      return given;
    },
    ...asStranger,
    body: (_, { device_code }) => ({ device_code }),
  }),
  route('GET /api/me', /"name":"acme"/),
  route('POST /api/me/link', /\/login\/link\//),
  route('GET /api/me/tokens', /"current":true/),
  route(
    'DELETE /api/me/tokens/:id',
    (_output, _world, { to, token }) => to.api('GET', '/me', undefined, token).then(() => false, Boolean),
    {
      before: async (_, team) => ({ id: 'current', token: (await team.member()).token }),
      headers: (_, { token }) => ({ authorization: `Bearer ${token}` }),
    },
  ),
  route(`GET ${TEAM}`, /"name":"shop"/),
  route(
    `PATCH ${TEAM}`,
    then('', ({ review }) => review),
    {
      body: { review: true },
      after: (_, { to }) => to.call('PATCH', '', { review: false }),
    },
  ),
  route(
    `GET ${TEAM}/log, the latest entries`,
    contains(({ id }) => id),
    {
      async before(world, team) {
        const next = await team.head();
        return { next, ...(await shared(world, team)) };
      },
      query: (_, { next }) => ({ ...next, topic: PROJECT.id }),
    },
  ),
  route(`POST ${TEAM}/log`, /"stored"/, { body: ({ words }) => ({ changes: [note(words(30))], now: Date.now() }) }),
  route(`POST ${TEAM}/claims/:question`, /"granted":true/, { before: question, body: { agent: 'worker', ms: 30_000 } }),
  route(`GET ${TEAM}/members`, /"name":"dev"/),
  route(
    `PATCH ${TEAM}/members/:user`,
    then('/members', (all, { user }) => all.some(({ id, role }) => id === user && role === 'owner')),
    {
      before: member,
      body: { role: 'owner' },
    },
  ),
  route(
    `DELETE ${TEAM}/members/:user`,
    then('/members', (all, { user }) => all.every(({ id }) => id !== user)),
    { before: member },
  ),
  route(`GET ${TEAM}/invitations`, /"role":"member"/, { before: invitation }),
  route(`POST ${TEAM}/invitations`, /\/invite\//, { body: {} }),
  route(
    `DELETE ${TEAM}/invitations/:id`,
    then('/invitations', (all, { id }) => all.every((other) => other.id !== id)),
    {
      before: async (_, team) => (await team.invitation()) && (await team.call('GET', '/invitations')).at(-1),
    },
  ),
  route(
    `GET ${TEAM}/memories/:id/history`,
    contains(({ task }) => task),
    { before: sample },
  ),
  route(`POST ${TEAM}/memories/:id/correction`, /"stored"/, {
    before: shared,
    body: ({ words }) => ({ text: words(20) }),
  }),
  route(
    `DELETE ${TEAM}/memories/:id`,
    (_output, _world, { to, id }) => to.call('GET', `/memories/${id}`).then(() => false, Boolean),
    { before: shared, runs: 3 },
  ),
  route(`GET ${TEAM}/proposals`, /"by":"member-/, { before: async (_, team) => void (await team.propose()) }),
  route(
    `POST ${TEAM}/proposals/:seq`,
    then('/proposals', (all, { seq }) => all.every((other) => other.seq !== seq)),
    {
      before: async (_, team) => ({ seq: await team.propose() }),
      body: { approve: true },
    },
  ),
  ...libraryRows(route, TEAM),
];
