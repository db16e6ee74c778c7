import { useEffect, useRef, useState } from 'preact/hooks';
import { type Params, withQuery } from '../api';
import { useData } from '../live';
import type { ViewProps } from '../memory-source';
import { Icon } from '../parts/icon';
import { FRESHNESS } from '../parts/labels';
import { Select, toOptions } from '../parts/select';
import { currentRoute, Link, navigate, type ViewRoute } from '../route';

const DEBOUNCE_MS = 150;
const KINDS = toOptions({ turn: 'Sessions', note: 'Notes', commit: 'Commits' });

/** Local midnight at the start of `day`, or `later` days after it. */
const dayStart = (day: string | undefined, later = 0) => day && new Date(`${day}T00:00`).setHours(24 * later);

/** Turns the URL's filters into the API's parameters. */
export const filterParams = ({ q, project, author, kind, file, freshness, from, to }: ViewRoute): Params => ({
  q: q?.trim(),
  project,
  author,
  kind,
  file,
  freshness,
  since: dayStart(from),
  before: dayStart(to, 1),
});

export const isFiltered = (route: ViewRoute): boolean => Object.values(filterParams(route)).some(Boolean);

const setFilter = (name: string, value: string) => navigate({ ...currentRoute(), [name]: value }, 'replaceState');

/** Props for a text field whose value is written to the URL once the typing pauses. */
function useDebouncedFilter(name: string, route: ViewRoute) {
  const settled = route[name] ?? '';
  const [value, setValue] = useState(settled);
  const timer = useRef<number | undefined>(undefined);
  useEffect(() => {
    if (timer.current === undefined) setValue(settled);
  }, [settled]);
  useEffect(() => () => clearTimeout(timer.current), []);
  function onInput({ currentTarget: { value: typed } }: { currentTarget: HTMLInputElement }) {
    setValue(typed);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => {
      timer.current = undefined;
      setFilter(name, typed);
    }, DEBOUNCE_MS);
  }
  return { value, onInput };
}

export function Filters({ source, route, overview }: ViewProps) {
  const words = useDebouncedFilter('q', route);
  const file = useDebouncedFilter('file', route);
  const [isExpanded, setExpanded] = useState(false);
  const paths = useData<string[]>(
    route.file && withQuery(`${source.base}/paths`, { project: route.project, part: route.file }),
  );
  const authors = [...new Set(overview?.contributions.flatMap(({ author }) => author || []))];
  const choice = (name: string) => ({ value: route[name], onChange: (value: string) => setFilter(name, value) });
  const day = (name: string, label: string) => (
    <label class={route[name] ? 'day chosen' : 'day'}>
      {label}
      <input type="date" value={route[name] ?? ''} onChange={(event) => setFilter(name, event.currentTarget.value)} />
    </label>
  );
  return (
    <search>
      <div class="search">
        <Icon name="search" />
        <input
          id="search"
          type="search"
          aria-label="Search memories"
          placeholder="Search memories"
          maxLength={2000}
          autocomplete="off"
          {...words}
        />
        <kbd title="The key that starts a search">/</kbd>
        <button type="button" class="fold" aria-expanded={isExpanded} onClick={() => setExpanded(!isExpanded)}>
          Filters
        </button>
      </div>
      <div class={isExpanded || isFiltered({ ...route, q: '' }) ? 'filters' : 'filters folded'}>
        <Select
          label="Project"
          none="All projects"
          options={overview?.projects.map(({ id, name }) => ({ value: id, label: name })) ?? []}
          {...choice('project')}
        />
        <Select
          label="Person"
          none="Anyone"
          options={authors.map((name) => ({ value: name, label: name }))}
          {...choice('author')}
        />
        <Select
          label="Source"
          none="Any source"
          options={source.team ? KINDS.slice(0, 2) : KINDS}
          {...choice('kind')}
        />
        {!source.team && (
          <Select
            label="Freshness"
            none="Any freshness"
            options={Object.entries(FRESHNESS).map(([value, { label }]) => ({ value, label }))}
            {...choice('freshness')}
          />
        )}
        <input
          aria-label="File or folder"
          placeholder="File or folder"
          list="paths"
          autocomplete="off"
          class={route.file ? 'chosen' : undefined}
          {...file}
        />
        <datalist id="paths">
          {paths.data?.map((path) => (
            <option key={path} value={path} />
          ))}
        </datalist>
        <div class="days-between">
          {day('from', 'From')}
          {day('to', 'To')}
        </div>
        {isFiltered(route) && <Link to={{ id: route.id }}>Clear</Link>}
      </div>
    </search>
  );
}
