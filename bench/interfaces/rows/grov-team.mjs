import { command, contains, resident } from '../row.mjs';

/** A command of a user who is signed in. `before` gets the team, and what it gives is the last argument. */
const signedIn = (name, check, { before, ...row } = {}) =>
  command(name, check, {
    async before(world) {
      const team = await world.team();
      await team.signIn();
      return before?.(team, world);
    },
    args: (_, given) => (given ? [String(given)] : []),
    ...row,
  });

const memberName = async (team) => (await team.member()).name;
const propose = (team) => team.propose();
const review = (isOn) => async (world) => (await world.team()).call('PATCH', '', { review: isOn });

function spareToken(_, { repo }) {
  repo.grov('login', '--web', '--no-open');
  return JSON.parse(repo.grov('team', 'tokens', '--json')).find(({ current }) => !current).id;
}

function share(_, { grove, repo }) {
  if (!grove.db.get('SELECT 1 FROM team_projects')) repo.grov('sync', '--enable');
}

const serverEnv = { before: (world) => world.team(), env: (_, { env }) => env };

export const GROV_TEAM_ROWS = [
  resident('grov server --port 0', /"listening"/, serverEnv),
  command('grov server invite --team acme', /\/invite\//, serverEnv),
  command('grov login', /^Signed in/, {
    before: async (world) => world.repo.grov('logout') && (await world.team()).invitation('owner'),
    args: ({ unique }, url) => [url, '--name', unique('owner')],
  }),
  signedIn('grov logout', /^Signed out/),
  signedIn('grov team members', /dev +owner/),
  signedIn('grov team invite', /\/invite\//),
  signedIn('grov team role --owner', /: owner/, { before: memberName }),
  signedIn('grov team remove', /^Removed/, { before: memberName }),
  signedIn('grov team review', /is on/, { args: ['on'], after: review(false) }),
  signedIn('grov team pending', /member-\d+ in shop/, { before: propose, args: [] }),
  signedIn('grov team approve', /^Approved/, { before: propose }),
  signedIn('grov team reject', /^Rejected/, { before: propose }),
  signedIn('grov team retract', /^Retracted/, { before: (team) => team.share() }),
  signedIn('grov team tokens', /this one/),
  signedIn('grov team revoke', /^Revoked/, { before: spareToken }),
  // It counts the earlier memories that could be shared, and passes over the log of the team's other project.
  signedIn('grov sync --enable', /^Sharing shop/, { runs: 1 }),
  signedIn(
    'grov sync --status',
    contains(() => 'acme: shop'),
    { before: share },
  ),
  signedIn('grov sync, one new note', /acme: sent \d/, {
    before: (team, world) => share(team, world) ?? world.remember(),
    args: [],
  }),
  signedIn('grov sync --disable', /no longer shared/, { before: share, runs: 1 }),
];
