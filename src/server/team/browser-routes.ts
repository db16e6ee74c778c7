// Signing in and joining with a browser.
import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { errorMessage } from '../../base/errors';
import { asString } from '../../base/json';
import { appPage } from '../dashboard/web-app';
import { findPrincipal, githubAccount, issueToken, revokeToken } from './accounts';
import { answerDevice, waitingDevice } from './devices';
import { githubFlow } from './github';
import { readCookie, requirePrincipal, SESSION_COOKIE, writeCookie } from './guards';
import { httpError } from './http-error';
import { acceptInvitation, findInvitation } from './invitations';
import type { PublicRoute } from './node';
import { codePage, devicePage, invitationPage, linkPage, loginPage, page } from './pages';

type BrowserRequest = Context<PublicRoute>;

const FLOW_COOKIE = 'grove_github';
const FLOW_MS = 10 * 60_000;

/** Accepts only a path on this server, so that `next` is not an open redirect. */
const safeNext = (next = '/'): string => (/^\/(?![/\\])[!-~]*$/.test(next) ? next : '/');

const userAgent = (c: BrowserRequest) => c.req.header('user-agent') ?? '';

const readForm = async (c: BrowserRequest) => new URLSearchParams(await c.req.text());

function redirectToLogin(c: BrowserRequest): Response {
  const { pathname, search } = new URL(c.req.url);
  return c.redirect(`/login?next=${encodeURIComponent(pathname + search)}`);
}

async function signIn(c: BrowserRequest, user: string, next?: string): Promise<Response> {
  writeCookie(c, SESSION_COOKIE, await c.var.node.store.write((trx) => issueToken(trx, user, 'browser', userAgent(c))));
  return c.redirect(safeNext(next), 303);
}

function requireGithubFlow({ var: { node } }: BrowserRequest) {
  if (!node.github) throw httpError(404, 'This server has no GitHub sign-in.');
  return githubFlow(node.github, node.publicUrl);
}

async function returnFromGithub(c: BrowserRequest): Promise<Response> {
  const flow = requireGithubFlow(c);
  const [state, verifier = '', next] = (readCookie(c, FLOW_COOKIE) ?? '').split(' ');
  writeCookie(c, FLOW_COOKIE, '', 0);
  if (!state || state !== c.req.query('state')) throw httpError(400, 'This sign-in did not start here. Start again.');
  const code = c.req.query('code');
  const { error = 'access_denied', error_description = error } = c.req.query();
  if (!code && error === 'access_denied') throw httpError(403, 'The sign-in was cancelled at GitHub.');
  if (!code)
    throw httpError(502, `GitHub does not accept this server's OAuth app. Tell its operator: ${error_description}`);
  const { id, login } = await flow.finish(code, verifier).catch((error) => {
    throw httpError(502, `GitHub did not confirm the sign-in: ${errorMessage(error)}.`);
  });
  const account = await c.var.node.store.write((trx) => githubAccount(trx, String(id), login));
  return signIn(c, account.id, next);
}

async function requireLinkPrincipal(c: BrowserRequest) {
  const principal = await findPrincipal(c.var.node.store.sql, c.req.param('secret') ?? '', 'link');
  if (!principal) throw httpError(404, 'This link is used or expired. Run `grov login --web` again.');
  return principal;
}

async function showInvitation(c: BrowserRequest, problem?: HTTPException): Promise<Response> {
  const { name, user_id } = await findInvitation(c.var.node.store.sql, c.req.param('secret') ?? '');
  const joinAs = user_id ? 'the account that it was made for' : c.var.principal?.user.name;
  return c.html(invitationPage(name, joinAs, c.var.node.github && c.req.path, problem?.message), problem?.status);
}

async function join(c: BrowserRequest): Promise<Response> {
  const guest = c.var.principal?.user ?? (await readForm(c)).get('name') ?? '';
  try {
    const secret = c.req.param('secret') ?? '';
    const { token, team } = await acceptInvitation(c.var.node.store, secret, guest, 'browser', userAgent(c));
    writeCookie(c, SESSION_COOKIE, token);
    return c.redirect(`/?team=${team}`, 303);
  } catch (error) {
    // A rejected name does not use up the invitation, so show the form again.
    if (error instanceof HTTPException) return showInvitation(c, error);
    throw error;
  }
}

export const browserRoutes = () =>
  new Hono<PublicRoute>()
    .get('/login', (c) => c.html(loginPage(!!c.var.node.github, safeNext(c.req.query('next')))))
    .get('/login/github', (c) => {
      const { url, state, verifier } = requireGithubFlow(c).begin();
      writeCookie(c, FLOW_COOKIE, [state, verifier, safeNext(c.req.query('next'))].join(' '), FLOW_MS);
      return c.redirect(url);
    })
    .get('/login/github/callback', returnFromGithub)
    .get('/login/link/:secret', async (c) => c.html(linkPage((await requireLinkPrincipal(c)).user.name)))
    .post('/login/link/:secret', async (c) => {
      const { user, token } = await requireLinkPrincipal(c);
      await revokeToken(c.var.node.store, user.id, token);
      return signIn(c, user.id);
    })
    .post('/logout', async (c) => {
      const { principal, node } = c.var;
      if (principal) await revokeToken(node.store, principal.user.id, principal.token);
      writeCookie(c, SESSION_COOKIE, '', 0);
      return c.redirect('/login', 303);
    })
    .get('/invite/:secret', (c) => showInvitation(c))
    .post('/invite/:secret', join)
    .get('/device', async (c) => {
      const code = asString(c.req.query('code'));
      if (!c.var.principal) return redirectToLogin(c);
      if (!code) return c.html(codePage());
      return c.html(
        devicePage(code, (await waitingDevice(c.var.node.store.sql, code)).label, c.var.principal.user.name),
      );
    })
    .post('/device', async (c) => {
      const { user } = requirePrincipal(c.var.principal);
      const form = await readForm(c);
      const isApproved = form.get('answer') === 'approve';
      await c.var.node.store.write((trx) =>
        answerDevice(trx, form.get('code') ?? '', isApproved ? user.id : undefined),
      );
      return c.html(page(isApproved ? 'Approved' : 'Denied', 'You can close this page and return to the terminal.'));
    })
    .get('/', (c) => (c.var.principal ? c.html(appPage('team')) : redirectToLogin(c)));
