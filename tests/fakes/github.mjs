// A stand-in for GitHub's web application flow, at the paths of GitHub Enterprise Server. Like GitHub, it answers a
// bad exchange with status 200, uses form encoding unless JSON is asked for, and wants a User-Agent.
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const CLIENT_ID = 'dummy-client';
const CLIENT_SECRET = 'dummy-secret';

/** Whoever `github.user` names approves at once; with none, `github.error` is the answer. `env` is for the team server. */
export async function startGithub(user = { id: 1, login: 'lead' }) {
  const codes = new Map();
  const tokens = new Map();

  function authorize(query) {
    if (query.get('client_id') !== CLIENT_ID) return [404, ''];
    const back = new URL(query.get('redirect_uri'));
    const code = randomUUID();
    codes.set(code, { user: github.user, query });
    const result = github.user ? { code } : { error: github.error };
    back.search = new URLSearchParams({ ...result, state: query.get('state') });
    return [302, '', { Location: back.href }];
  }

  function exchange(form, { authorization }) {
    const isClient =
      authorization === `Basic ${btoa(`${CLIENT_ID}:${CLIENT_SECRET}`)}` ||
      (form.get('client_id') === CLIENT_ID && form.get('client_secret') === CLIENT_SECRET);
    if (!isClient) return { error: 'incorrect_client_credentials' };
    const grant = codes.get(form.get('code'));
    codes.delete(form.get('code'));
    const challenge = createHash('sha256').update(form.get('code_verifier') ?? '');
    if (!grant || grant.query.get('code_challenge') !== challenge.digest('base64url'))
      return { error: 'bad_verification_code' };
    if (form.get('redirect_uri') !== grant.query.get('redirect_uri')) return { error: 'redirect_uri_mismatch' };
    const access_token = randomUUID();
    tokens.set(`Bearer ${access_token}`, grant.user);
    return { access_token, scope: '', token_type: 'bearer' };
  }

  async function answer(request) {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    const { headers } = request;
    if (pathname === '/login/oauth/authorize') return authorize(searchParams);
    if (pathname === '/login/oauth/access_token' && request.method === 'POST') {
      const result = exchange(new URLSearchParams(await text(request)), headers);
      return [200, headers.accept === 'application/json' ? JSON.stringify(result) : `${new URLSearchParams(result)}`];
    }
    if (pathname !== '/api/v3/user') return [404, ''];
    if (!headers['user-agent']) return [403, ''];
    return tokens.has(headers.authorization) ? [200, JSON.stringify(tokens.get(headers.authorization))] : [401, '{}'];
  }

  const server = createServer(async (request, response) => {
    const [status, body, headers] = await answer(request);
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const github = {
    url,
    user,
    error: 'access_denied',
    env: { GITHUB_CLIENT_ID: CLIENT_ID, GITHUB_CLIENT_SECRET: CLIENT_SECRET, GROVE_GITHUB_URL: url },
    close: () => void server.close().closeAllConnections(),
  };
  return github;
}
