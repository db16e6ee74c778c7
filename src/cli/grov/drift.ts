import { age, oneLine } from '../../base/text';
import { describeDrift, recentSessions, resumeSession, type SessionDrift } from '../../session/drift/report';
import { defineCommand, JSON_OPTION } from '../command';
import { didYouMean } from '../near-miss';
import { colorize, print, printJson, tell } from '../output';
import { placeIfAny, withGrove } from './with-grove';

function show({ host, session, seen_at, goal, not_to_touch, level, agents }: SessionDrift): string {
  const standing =
    level === 'none' ? colorize('green', 'on track') : level ? colorize('red', level) : colorize('dim', 'not scored');
  const details = [
    goal && `Goal: ${goal}`,
    not_to_touch.length > 0 && `Not to touch: ${not_to_touch.join(', ')}`,
    ...agents.flatMap(({ agent, score, reason, strayed }) => [
      (score || reason) && `${agent ? `Subagent ${agent}. ` : ''}${score ? `Score ${score}. ` : ''}${reason ?? ''}`,
      ...strayed.map((action) => `Strayed: ${action}`),
    ]),
  ];
  const head = `${oneLine(`${host} ${session}`)}  ${standing}  ${colorize('dim', age(Date.parse(seen_at), Date.now()))}`;
  return [head, ...details.flatMap((line) => (line ? oneLine(line) : []))].join('\n  ');
}

export const command = defineCommand({
  usage: '[resume [SESSION]]',
  about: "Shows how this project's recent sessions stand with their goals. `resume` ends a halt.",
  example: 'grov drift resume',
  args: [0, 2],
  options: { all: { about: 'Every project; with resume, every halted session', short: 'a' }, ...JSON_OPTION },
  run: ({ args: [verb, id], flags, env, cwd }) =>
    withGrove(env, (grove) => {
      if (verb && verb !== 'resume') {
        throw new Error(`Unknown argument "${verb}".${didYouMean(verb, ['resume']) || ' See `grov drift --help`.'}`);
      }
      const now = Date.now();
      const recent = recentSessions(grove.db, flags.all || id ? undefined : placeIfAny(grove, cwd)?.project, now);
      if (!verb) {
        const sessions = recent.map((live) => describeDrift(grove.db, live));
        if (!grove.settings().drift) tell('Drift checks are off. `grov config drift on` turns them on.');
        return flags.json ? printJson(sessions) : print(sessions.map(show).join('\n') || 'No session in the last day.');
      }
      const halted = recent.filter(({ halted, session }) => halted && session.startsWith(id ?? ''));
      const names = halted.map(({ session }) => oneLine(session));
      if (id && halted.length === 0)
        throw new Error(`No halted session has the id "${id}". \`grov drift\` lists them.`);
      if (halted.length > 1 && !flags.all) {
        throw new Error(`Several sessions are halted: ${names.join(', ')}. Name one, or give --all.`);
      }
      for (const session of halted) resumeSession(grove.db, session, now);
      if (flags.json) return printJson({ resumed: names });
      return print(names.length > 0 ? `Resumed ${names.join(', ')}.` : 'No session is halted here.');
    }),
});
