import { errorMessage } from '../../base/errors';
import { allowListener } from '../../base/listener';
import type { Env } from '../../base/paths';
import { oneLine, plural } from '../../base/text';
import { openReplica } from '../../session/replica';
import { switchAccount, UNKNOWN_ACCOUNT } from '../../sync/accounts';
import { createClient, httpStatus } from '../../sync/client';
import { allLinks } from '../../sync/links';
import { findLogin, type Login, removeLogin, requireLogin, savedLogin, saveLogin } from '../../sync/login';
import type { Me } from '../../sync/protocol';
import { safeUrl } from '../../sync/server-url';
import { leaveAllTeams } from '../../sync/sharing';
import { acceptInvitation, signInDevice } from '../../sync/sign-in';
import { defineCommand } from '../command';
import { openBrowser } from '../open-browser';
import { print, tell } from '../output';
import { withGrove } from './with-grove';

const NO_SERVER = `No team server is known. Give its URL or an invitation, or set GROV_SERVER. To start one of your own:
  grov server
  grov server invite --team NAME --owner
  grov login INVITATION_URL --name NAME`;

const revoke = (login: Login) =>
  createClient(login)('DELETE', '/me/tokens/current', undefined, AbortSignal.timeout(10_000));

/** Undefined if the server no longer takes the token. */
const whoIs = (login: Pick<Login, 'server' | 'token'>) =>
  createClient(login)<Me>('GET', '/me').catch((error) =>
    httpStatus(error) === 401 ? undefined : Promise.reject(error),
  );

function describe(server: string, { user, teams }: Me): string {
  const list = teams.map(({ id, name, role }) => `  ${oneLine(`${name} (${role}, id ${id})`)}`);
  const next = teams[0]
    ? `To share a project, run in it: grov sync --enable --team ${oneLine(teams[0].id)}`
    : 'You are in no team yet. Ask for an invitation.';
  return [`Signed in to ${server} as ${oneLine(user.name)}.`, ...list, next].join('\n');
}

async function signInBrowser(env: Env, opens: boolean): Promise<void> {
  const { url } = await createClient(await requireLogin(env))<{ url: string }>('POST', '/me/link');
  await print(safeUrl(url).href);
  tell('This link signs one browser in, within five minutes.');
  if (opens) openBrowser(safeUrl(url).href, env);
}

export const login = defineCommand({
  usage: '[URL]',
  about:
    'Signs in to a team server: with an invitation, or through the browser. By default the last server, or GROV_SERVER.',
  example: 'grov login https://grove.example.com/invite/grove_3kT… --name NAME',
  args: [0, 1],
  options: {
    name: { about: 'With an invitation: the name that your teammates will see', value: 'NAME' },
    web: { about: 'Sign a browser in as the account that this terminal has' },
    'no-open': { about: 'Only print the link' },
  },
  async run({ args, flags, env }) {
    if (flags.web) return signInBrowser(env, !flags['no-open']);
    const saved = savedLogin(env);
    const typed = args[0] ?? saved.server ?? env.GROV_SERVER;
    if (!typed) throw new Error(NO_SERVER);
    const { origin: server, pathname } = safeUrl(typed);
    const invitation = /^\/invite\/([^/]+)/.exec(pathname)?.[1];
    if (flags.name && !invitation) throw new Error('--name goes with an invitation URL.');
    if (saved.user && saved.server !== server)
      throw new Error(`You are signed in to ${saved.server}. Run \`grov logout\` first.`);
    const old = await findLogin(env);
    const known = old && (await whoIs(old));
    if (known && !invitation) return print(describe(server, known));

    const token = invitation
      ? await acceptInvitation(server, invitation, flags.name, known && old.token)
      : await signInDevice(server, async (link, code) => {
          await print(`Open ${safeUrl(link).href}\nand approve the code ${oneLine(code)}`);
          if (!flags['no-open']) openBrowser(safeUrl(link).href, env);
        });
    const me = await createClient({ server, token })<Me>('GET', '/me');
    // The queue changes hands first, or a process that reads the new login could send the last account's changes.
    const where = await withGrove(env, async (grove) => {
      const replica = openReplica(grove);
      const earlier = saved.user?.id ?? (saved.server && UNKNOWN_ACCOUNT);
      const held = switchAccount(replica, me.user.id, earlier);
      if (held > 0)
        tell(
          `${plural(held, 'change')} queued under an earlier sign-in will not be sent as ${oneLine(me.user.name)}. To share such memories as your own: grov sync --enable --existing`,
        );
      if (saved.server && saved.server !== server) leaveAllTeams(replica);
      const where = await saveLogin(env, { server, token, user: me.user });
      if (allLinks(grove.db).length > 0) allowListener(env);
      return where;
    });
    if (known) await revoke(old).catch(() => {});
    await print(describe(server, me));
    tell(`The token is in ${where}.`);
  },
});

export const logout = defineCommand({
  about:
    "Revokes this machine's token and removes it. Syncing stops; memories stay, and changes wait for this account's next login.",
  example: 'grov logout',
  async run({ env }) {
    const { server, user } = savedLogin(env);
    if (!user) return print('You are not signed in.');
    await requireLogin(env)
      .then(revoke)
      .catch(
        (error) => httpStatus(error) === 401 || tell(`The token was not revoked on the server. ${errorMessage(error)}`),
      );
    // The login file is about to forget the account, so the store must know whose changes it holds.
    await withGrove(env, (grove) => switchAccount(openReplica(grove), user.id));
    await removeLogin(env);
    await print(`Signed out of ${server}.`);
  },
});
