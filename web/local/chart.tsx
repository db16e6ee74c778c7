import { sum } from '../totals';

interface Column {
  label: string;
  /** One for each series, stacked from the bottom. */
  values: number[];
}

interface ChartProps {
  title: string;
  series: readonly string[];
  columns: readonly Column[];
  format(value: number): string;
  /** The top of the scale, if it is fixed. */
  top?: number;
}

/** The next round number whose half is round too. */
function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

const columnTotal = ({ values }: Column) => sum(values, Number);

/** The same figures are in the table below the charts, for screen readers and keyboard users. */
export function Chart({
  title,
  series,
  columns,
  format,
  top = roundUp(Math.max(...columns.map(columnTotal))),
}: ChartProps) {
  const tip = ({ label, values }: Column) =>
    [label, ...values.flatMap((value, at) => (value > 0 ? `${series[at]}: ${format(value)}` : []))].join('\n');
  return (
    <section class="card">
      <h2>{title}</h2>
      <div class="chart" role="img" aria-label={`${title}, from ${columns[0]?.label} to ${columns.at(-1)?.label}`}>
        <div class="scale">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{format(value)}</span>
          ))}
        </div>
        <div class="columns">
          {columns.map((column) => (
            <div key={column.label} title={tip(column)}>
              {column.values.map((value, at) => (
                <span key={series[at]} class={`series-${at}`} style={{ height: `${(100 * value) / top}%` }} />
              ))}
            </div>
          ))}
        </div>
        <div class="days">
          {[0, (columns.length - 1) >> 1, -1].map((at) => (
            <span key={at}>{columns.at(at)?.label}</span>
          ))}
        </div>
      </div>
      <p class="legend">
        {series.map((name, at) => (
          <span key={name}>
            <span class={`dot series-${at}`} /> {name}
          </span>
        ))}
      </p>
    </section>
  );
}
