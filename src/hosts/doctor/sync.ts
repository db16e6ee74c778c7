import { oneLine, plural } from '../../base/text';
import { shortId } from '../../memory/memory';
import { openGrove } from '../../session/grove';
import { openReplica } from '../../session/replica';
import { createClient } from '../../sync/client';
import { requireLogin, savedLogin } from '../../sync/login';
import type { Me } from '../../sync/protocol';
import { syncStatus } from '../../sync/status';
import type { DoctorCheck } from './check';

const TIMEOUT_MS = 5000;

export const syncCheck: DoctorCheck = {
  name: 'Team sync',
  fix: 'Changes stay queued until the server can be reached and you are signed in. Then run `grov sync`.',
  async *run(env) {
    if (!savedLogin(env).server) return yield 'Not set up.';
    const grove = openGrove(env);
    const { user, teams } = await syncStatus(openReplica(grove)).finally(grove.close);
    if (!user && teams.length === 0) return yield 'Not signed in.';
    const login = await requireLogin(env);
    const me = await createClient(login)<Me>('GET', '/me', undefined, AbortSignal.timeout(TIMEOUT_MS));
    yield `Signed in to ${login.server} as ${oneLine(me.user.name)}.`;
    for (const { id, name, projects, unshared_remotes, channels, queued, refused, error } of teams) {
      const shared = [...projects, ...channels].join(', ');
      if (!me.teams.some((team) => team.id === id))
        yield {
          problem: `You are no longer in ${name}.`,
          fix: `Ask for an invitation, or run \`grov sync --disable\` for ${shared}.`,
        };
      else if (error) yield { problem: `${name}: the last attempt failed. ${error}`, fix: 'Run `grov sync`.' };
      else yield `${name}: ${shared}; ${plural(queued, 'change')} queued.`;
      for (const remote of unshared_remotes)
        yield `${oneLine(remote)} is part of a shared project, but its work is not shared. In its clone, run \`grov sync --enable\`, or \`grov project split\` if it is unrelated.`;
      for (const { id, refusal } of refused)
        yield {
          problem: `${name} refused ${shortId(id)}. ${oneLine(refusal ?? '')}`,
          fix: 'Correct it, or run `grov private` on it.',
        };
    }
  },
};
