import { plural } from '../../src/base/text';
import { dollars } from '../../src/models/usage';
import { costText, hitRate, whole } from '../../src/proxy/spend-figures';
import type { SpendReport } from '../../src/server/dashboard/local-activity';
import { withQuery } from '../api';
import { useData } from '../live';
import type { ViewProps } from '../memory-source';
import { EmptyState, ErrorMessage, Heading } from '../parts/notices';
import { Select, toOptions } from '../parts/select';
import { navigate } from '../route';
import { sum, totalsBy } from '../totals';
import { Chart } from './chart';

type Row = SpendReport['rows'][number];

const PERIODS = toOptions({ 7: 'Last 7 days', 30: 'Last 30 days', 90: 'Last 90 days' });
/** How many projects get a colour of their own. The rest share one more. */
const NAMED_PROJECTS = 4;

const projectName = ({ project }: Row) => project ?? 'No project';
const totalCost = (row: Row) => row.cost + row.keep_alive.cost + row.own_calls.cost;
const inputTokens = ({ tokens }: Row) => tokens.total - tokens.output;
const cachedShare = (rows: readonly Row[]) =>
  sum(rows, ({ tokens }) => tokens.cache_read) / (sum(rows, inputTokens) || 1);
const percent = (share: number) => `${Math.round(share * 100)}%`;
const dayLabel = (day: string) =>
  new Date(`${day}T00:00`).toLocaleDateString(undefined, { month: 'short', day: 'numeric' });

function Charts({ report: { rows, days } }: { report: SpendReport }) {
  const projects = totalsBy(rows, projectName, totalCost).map(({ key }) => key);
  const series = projects.length > NAMED_PROJECTS + 1 ? [...projects.slice(0, NAMED_PROJECTS), 'All others'] : projects;
  const seriesIndex = (row: Row) => Math.min(projects.indexOf(projectName(row)), NAMED_PROJECTS);
  const columns = (values: (ofDay: Row[]) => number[]) =>
    days.map((day) => ({ label: dayLabel(day), values: values(rows.filter((row) => row.day === day)) }));
  const costs = columns((ofDay) =>
    series.map((_, at) => sum(ofDay, (row) => (seriesIndex(row) === at ? totalCost(row) : 0))),
  );
  return (
    <div class="grid charts">
      <Chart title="Cost by day" series={series} columns={costs} format={dollars} />
      <Chart
        title="Cache hits by day"
        series={['Input read from the cache']}
        columns={columns((ofDay) => [cachedShare(ofDay)])}
        format={percent}
        top={1}
      />
    </div>
  );
}

function Totals({ report: { rows, own_today, daily_cap } }: { report: SpendReport }) {
  const misses = totalsBy(
    rows.flatMap((row) => Object.entries(row.misses)),
    ([cause]) => cause,
    ([, count]) => count,
  );
  const missCount = sum(misses, ({ total }) => total);
  const requests = sum(rows, (row) => row.requests);
  const unpriced = sum(rows, (row) => row.unpriced_requests);
  const tiles = [
    {
      name: 'Cost',
      figure: dollars(sum(rows, totalCost)),
      note: plural(requests, 'request') + (unpriced > 0 ? `, ${whole(unpriced)} without a price` : ''),
    },
    {
      name: 'Cache hits',
      figure: percent(cachedShare(rows)),
      note: missCount > 0 ? `${plural(missCount, 'miss', 'misses')}, mostly ${misses[0]?.key}` : 'No misses',
    },
    {
      name: 'Saved by keep-alive',
      figure: dollars(sum(rows, (row) => row.keep_alive.saved)),
      note: `It cost ${dollars(sum(rows, (row) => row.keep_alive.cost))}`,
    },
    { name: 'Grove’s own calls today', figure: dollars(own_today), note: `The daily cap is ${dollars(daily_cap)}` },
  ];
  return (
    <dl class="tiles">
      {tiles.map(({ name, figure, note }) => (
        <div key={name} class="card">
          <dt>{name}</dt>
          <dd class="figure">{figure}</dd>
          <dd class="soft">{note}</dd>
        </div>
      ))}
    </dl>
  );
}

const COLUMNS: readonly { name: string; cell(row: Row): string }[] = [
  { name: 'Day', cell: ({ day }) => dayLabel(day) },
  { name: 'Project', cell: projectName },
  { name: 'Requests', cell: ({ requests }) => whole(requests) },
  { name: 'Tokens in', cell: (row) => whole(inputTokens(row)) },
  { name: 'Tokens out', cell: ({ tokens }) => whole(tokens.output) },
  { name: 'Cache hits', cell: hitRate },
  { name: 'Cost', cell: (row) => costText({ ...row, cost: totalCost(row) }) },
];

const Table = ({ rows }: { rows: readonly Row[] }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
  <section class="card table" aria-label="By day and project" tabIndex={0}>
    <table>
      <thead>
        <tr>
          {COLUMNS.map(({ name }) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, at) => (
          <tr key={at}>
            {COLUMNS.map(({ name, cell }) => (
              <td key={name}>{cell(row)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  </section>
);

export function Spend({ route: { days = '30' } }: ViewProps) {
  const { data, error } = useData<SpendReport>(withQuery('/api/spend', { days }));
  return (
    <div class="page">
      <Heading title="Spend" about="Calls through the proxy, by gro and by Grove itself, at API list prices">
        <Select
          label="Period"
          value={days}
          options={PERIODS}
          onChange={(to) => navigate({ view: 'spend', days: to })}
        />
      </Heading>
      <ErrorMessage error={error} />
      {data?.rows.length === 0 && (
        <EmptyState icon="spend" title="No model calls in this period">
          <code>grov init --proxy</code> meters Claude Code and Codex. <code>gro</code> is always metered.
        </EmptyState>
      )}
      {!!data?.rows.length && (
        <div class="stack">
          <Totals report={data} />
          <Charts report={data} />
          <Table rows={data.rows} />
        </div>
      )}
    </div>
  );
}
