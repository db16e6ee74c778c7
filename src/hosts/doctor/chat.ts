import { basename } from 'node:path';
import type { Database } from '../../base/database';
import { errorMessage } from '../../base/errors';
import { readText } from '../../base/files';
import { asObject, asString, tryParse } from '../../base/json';
import type { Env } from '../../base/paths';
import { quoteWord } from '../../base/shell/quote';
import { oneLine, plural } from '../../base/text';
import { stateFiles } from '../../chat/directory';
import { findParticipant, type Participant, readStateFile } from '../../chat/participant';
import { livePresences } from '../../chat/presence';
import type { DoctorFinding } from './check';

/** `option` is what makes `grpvn` speak as this identity, for the command in the fix. */
function* describeIdentity(
  me: Participant,
  source: string,
  project: string | null | undefined,
  option: string,
): Iterable<DoctorFinding | string> {
  const who = oneLine(`@${me.name} (${source}, ${project ? `in ${project}` : 'no project'})`);
  if (me.follow.length > 0) return yield `${who} follows ${oneLine(me.follow.join(' '))}`;
  yield {
    problem: `${who} follows nothing, so no channel reaches it.`,
    fix: `Run \`grpvn ${option} follow '#CHANNEL'\`.`,
  };
}

/** Two files with one name share its cursors, so each reader takes the other's messages. */
function* stateFindings(env: Env, named: Map<string, Participant>): Iterable<DoctorFinding | string> {
  for (const file of stateFiles(env)) {
    try {
      const me = readStateFile(file);
      const sameName = named.get(me.name);
      if (!me.name) continue;
      named.set(me.name, me);
      const project = asString(asObject(tryParse(readText(file) ?? '')).root);
      const option = `--scope host --state ${quoteWord(file)}`;
      yield* describeIdentity(me, basename(file), project, option);
      if (!sameName) continue;
      yield {
        problem: oneLine(`${sameName.file} and ${file} are both ${me.name}, and read each other's messages.`),
        fix: `Run \`grpvn init --force ${option}\` for a new name.`,
      };
    } catch (error) {
      yield { problem: errorMessage(error), fix: 'Until then, the agent that uses the file has no chat.' };
    }
  }
}

/** Describes every chat identity, except those of sessions that have ended. */
export function* chatFindings(db: Database, env: Env): Iterable<DoctorFinding | string> {
  const messages = db.value<number>('SELECT total(count) FROM grove_totals') ?? 0;
  const live = livePresences(db, Date.now());
  yield `${plural(messages, 'message')}, ${plural(live.length, 'live agent')}`;
  const named = new Map<string, Participant>();
  yield* stateFindings(env, named);
  const sql =
    'SELECT name FROM grove_agents WHERE state_file IS NULL AND name NOT IN (SELECT name FROM grove_sessions WHERE NOT named)';
  const given = db.all<{ name: string }>(sql).map(({ name }) => ({ name, host: undefined, root: undefined }));
  for (const { name, host, root } of [...live, ...given]) {
    const me = !named.has(name) && findParticipant(db, name);
    if (!me) continue;
    named.set(name, me);
    const option = `--as ${quoteWord(name)}`;
    // Following nothing is normal for a name that was used once with --as, or a session outside any project.
    if (root || me.follow.length > 0)
      yield* describeIdentity(me, host ? `a ${host} session` : 'named with --as', root, option);
    else yield oneLine(`@${name} (no project) hears only what is meant for it`);
  }
}
