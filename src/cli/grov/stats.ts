import { oneLine, plural } from '../../base/text';
import { loadCatalog } from '../../models/catalog';
import { spentToday } from '../../models/daily-cap';
import { dollars } from '../../models/usage';
import { dailyStats, startOfDays } from '../../proxy/report';
import { costText, hitRate, whole } from '../../proxy/spend-figures';
import { defineCommand, JSON_OPTION } from '../command';
import { colorize, print, printJson } from '../output';
import { countFlag } from './flags';
import { withGrove } from './with-grove';

function describeDay(row: ReturnType<typeof dailyStats>[number]): string {
  const { tokens, keep_alive: renewals, own_calls: own } = row;
  const misses = Object.entries(row.misses).flatMap(([cause, count]) => (count > 0 ? `${count} ${cause}` : []));
  return [
    colorize('bold', `${row.day}  ${oneLine(row.project ?? 'no project')}`),
    row.requests > 0 &&
      `  Agents:      ${plural(row.requests, 'request')}, ${whole(tokens.total - tokens.output)} tokens in, ${whole(tokens.output)} out, ${costText(row)}`,
    row.requests > 0 &&
      `  Cache:       ${hitRate(row)} of input; ${misses.length > 0 ? `misses: ${misses.join(', ')}` : 'no misses'}`,
    renewals.requests + renewals.saved > 0 &&
      `  Keep-alive:  ${plural(renewals.requests, 'request')}, cost ${dollars(renewals.cost)}, saved ${dollars(renewals.saved)}`,
    own.requests > 0 && `  Grove's own: ${plural(own.requests, 'call')}, ${costText(own)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export const command = defineCommand({
  about: "Shows tokens, cost and prompt cache use by day and project, for the proxy, gro and Grove's own calls.",
  example: 'grov stats --days 30',
  options: { ...JSON_OPTION, days: { about: 'How many days to show (7)', value: 'N' } },
  run: ({ flags, env }) =>
    withGrove(env, ({ db, settings }) => {
      const days = countFlag('days', flags.days, 7);
      const rows = dailyStats(db, loadCatalog(env), startOfDays(days));
      if (flags.json) return printJson(rows);
      if (rows.length === 0)
        return print(
          `No model calls in the last ${plural(days, 'day')}. \`grov init --proxy\` meters Claude Code and Codex.`,
        );
      const notes = [
        `Costs are at API list prices. Grove has spent ${dollars(spentToday(db, Date.now()))} of its ${dollars(settings().dailyCap)} daily cap today.`,
        rows.some((row) => row.unpriced_requests + row.own_calls.unpriced_requests > 0) &&
          'A + marks a cost that leaves out models without a price in models.json.',
      ];
      return print([...rows.map(describeDay), notes.filter(Boolean).join('\n')].join('\n\n'));
    }),
});
