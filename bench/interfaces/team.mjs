import { join, note, request, startServer } from '../../tests/support/team.mjs';

/** The world's team server, with helpers that create what a row consumes. They act as the team's owner. */
export async function openTeam(world, env) {
  const server = await startServer(world.box, { env });
  const { id, token } = world.facts.team;
  async function api(method, path, body, as = token) {
    const answer = await request(server.url, as, method, `/api${path}`, body);
    if (answer.status !== 200) throw new Error(`${method} ${path} gave ${answer.status}: ${answer.body.error}`);
    return answer.body;
  }
  const call = (method, path, body) => api(method, `/teams/${id}${path}`, body);
  let page = { next: {} };
  const team = {
    ...server,
    id,
    token,
    env,
    api,
    call,
    invitation: async (role) => (await call('POST', '/invitations', { role })).url,
    member: async (role) => join(server.url, await team.invitation(role), world.unique('member')),
    /** The position of the log's last entry. */
    async head() {
      do page = await call('GET', `/log?${new URLSearchParams(page.next)}`);
      while (page.more);
      return page.next;
    },
    /** Returns the id of a new memory. */
    async share() {
      const change = note(world.words(30));
      await call('POST', '/log', { changes: [change], now: Date.now() });
      return change.record.id;
    },
    /** Returns the number of a memory that waits for review. */
    async propose() {
      await call('PATCH', '', { review: true });
      await (await team.member()).push(note(world.words(30)));
      await call('PATCH', '', { review: false });
      return (await call('GET', '/proposals')).at(-1).seq;
    },
    /** Signs the world's home in as a new owner. */
    async signIn() {
      if (world.repo.run('grov', ['team']).status === 0) return;
      world.repo.grov('login', await team.invitation('owner'), '--name', world.unique('owner'));
    },
  };
  return team;
}
