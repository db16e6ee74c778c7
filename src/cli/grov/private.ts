import { clip, oneLine, plural } from '../../base/text';
import { findEnclosingSession } from '../../chat/identity';
import { shortId } from '../../memory/memory';
import { requireMemory } from '../../memory/memory-store';
import type { Grove } from '../../session/grove';
import { requirePlace } from '../../session/places';
import { projectSessions } from '../../session/project-sessions';
import { makePrivate, makeSessionPrivate } from '../../sync/privacy';
import { defineCommand } from '../command';
import { print } from '../output';
import { withGrove } from './with-grove';

const RECENT_MS = 86_400_000;

/** In order of preference: the session named, the one running this command, the project's only open one, its latest. */
function chooseSession(grove: Grove, cwd: string, typed: string | undefined): string {
  const { db, chat, env } = grove;
  if (typed) {
    const sql = `SELECT session FROM live_sessions WHERE session = ?1
      UNION ALL SELECT ?1 FROM memories WHERE record ->> 'session' = ?1 LIMIT 1`;
    if (db.get(sql, typed)) return typed;
    throw new Error(`No session has the id "${typed}". \`grov show ID --json\` names a memory's.`);
  }
  const around = findEnclosingSession(chat, env);
  if (around) return around.session;
  const sessions = projectSessions(db, requirePlace(grove, cwd).project);
  const open = sessions.filter(({ ended_at, seen_at }) => !ended_at && Date.now() - seen_at < RECENT_MS);
  const lines = open.map(
    ({ session, host, goal }) => `  ${oneLine(session)}  ${host}  ${clip(oneLine(goal ?? ''), 80)}`,
  );
  if (open.length > 1) throw new Error(['Several sessions are open. Give the id of one:', ...lines].join('\n'));
  const chosen = open[0] ?? sessions[0];
  if (chosen) return chosen.session;
  throw new Error('This project has had no session. To start a private one, set GROV_PRIVATE=1 for it.');
}

export const command = defineCommand({
  usage: 'ID... | --session [ID]',
  about: `Keeps memories on this machine, and retracts them from a team that has them. That cannot be undone.
A session that is started with GROV_PRIVATE=1 is private from its start.`,
  example: 'grov private 3fa85f6457',
  args: [0, Number.POSITIVE_INFINITY],
  options: { session: { about: 'All that a session has taught and will teach; by default the current one' } },
  run: ({ args, flags, env, cwd }) =>
    withGrove(env, (grove) => {
      const { db } = grove;
      if (flags.session ? args.length > 1 : args.length === 0)
        throw new Error('Give ids of memories, or --session and at most one id.');
      if (flags.session) {
        const session = chooseSession(grove, cwd, args[0]);
        const count = plural(makeSessionPrivate(db, session).length, 'memory', 'memories');
        return print(`Session ${session} is private, with its ${count} so far.`);
      }
      const lines = db.write(() =>
        args
          .map((id) => requireMemory(db, id))
          .map(
            (memory) =>
              `${shortId(memory.id)} is private${makePrivate(db, memory) ? ', and is being retracted from the team' : ''}.`,
          ),
      );
      return print(lines.join('\n'));
    }),
});
