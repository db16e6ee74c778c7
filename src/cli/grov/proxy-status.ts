import { age, oneLine, plural } from '../../base/text';
import { proxyAddress } from '../../hosts/proxy/addresses';
import { httpOrigin, identifyPortOwner } from '../../hosts/proxy/handshake';
import { readRoutes } from '../../hosts/proxy/routes';
import { activeSessions } from '../../proxy/report';
import { costText, hitRate, whole } from '../../proxy/spend-figures';
import { defineCommand, JSON_OPTION } from '../command';
import { colorize, print, printJson } from '../output';
import { withGrove } from './with-grove';

const PORT_STATES = { grove: 'running', none: 'not running', foreign: 'not running; another program holds the port' };

function describeSession(session: ReturnType<typeof activeSessions>[number], now: number): string {
  const spend =
    session.requests > 0
      ? `${whole(session.tokens.total)} tokens, ${hitRate(session)} from cache, ${costText(session)}`
      : 'not metered';
  return [
    `${colorize('bold', oneLine(session.project ?? 'no project'))}  ${session.host} ${oneLine(session.session)}  ${colorize('dim', age(Date.parse(session.seen_at), now))}`,
    `  Goal: ${session.goal ?? 'not known'}`,
    `  ${plural(session.steps, 'step')}, ${spend}, drift ${session.drift ?? 'not scored'}`,
  ].join('\n');
}

export const command = defineCommand({
  about: 'Shows whether the proxy runs, and the sessions of the last half hour, whichever way they reach Grove.',
  example: 'grov proxy-status --json',
  options: JSON_OPTION,
  run: ({ flags, env }) =>
    withGrove(env, async ({ db, settings }) => {
      const now = Date.now();
      const address = proxyAddress(env, settings());
      const portOwner = await identifyPortOwner(env, address);
      const routed = readRoutes(env).map(({ host }) => host);
      const sessions = activeSessions(db, now);
      if (flags.json) return printJson({ running: portOwner === 'grove', url: httpOrigin(address), routed, sessions });
      const head = `Proxy at ${httpOrigin(address)}: ${PORT_STATES[portOwner]}. Routed hosts: ${routed.join(', ') || 'none'}.`;
      return print(
        [
          head,
          ...(sessions.length > 0 ? sessions.map((session) => describeSession(session, now)) : ['No active sessions.']),
        ].join('\n\n'),
      );
    }),
});
