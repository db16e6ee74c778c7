import { useEffect, useRef, useState } from 'preact/hooks';
import { type Params, withQuery } from '../api';
import { useData } from '../live';
import { Choice } from '../parts/choice';
import { Icon } from '../parts/icon';
import { FRESHNESS } from '../parts/labels';
import { currentRoute, go, Link, type Route } from '../route';
import type { ViewProps } from '../space';

const TYPING_MS = 150;
const KINDS = Object.entries({ turn: 'Sessions', note: 'Notes', commit: 'Commits' });

/** The start of a local day, or of one after it. */
const dayStart = (day: string | undefined, later = 0) => day && new Date(`${day}T00:00`).setHours(24 * later);

/** The address's filters as the API takes them. */
export const queryOf = ({ q, project, author, kind, file, freshness, from, to }: Route): Params => ({
  q: q?.trim(),
  project,
  author,
  kind,
  file,
  freshness,
  since: dayStart(from),
  before: dayStart(to, 1),
});

export const isFiltered = (route: Route): boolean => Object.values(queryOf(route)).some(Boolean);

const narrow = (name: string, value: string) => go({ ...currentRoute(), [name]: value }, 'replaceState');

/** For a field whose text reaches the address once the typing pauses. */
function useTyped(name: string, route: Route) {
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
      narrow(name, typed);
    }, TYPING_MS);
  }
  return { value, onInput };
}

export function Filters({ space, route, overview }: ViewProps) {
  const [words, file] = [useTyped('q', route), useTyped('file', route)];
  const [isUnfolded, setUnfolded] = useState(false);
  const paths = useData<string[]>(
    route.file && withQuery(`${space.base}/paths`, { project: route.project, part: route.file }),
  );
  const authors = [...new Set(overview?.contributions.flatMap(({ author }) => author || []))];
  const choice = (name: string) => ({ value: route[name], onChange: (value: string) => narrow(name, value) });
  const day = (name: string, label: string) => (
    <label class={route[name] ? 'day chosen' : 'day'}>
      {label}
      <input type="date" value={route[name] ?? ''} onChange={(event) => narrow(name, event.currentTarget.value)} />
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
        <button type="button" class="fold" aria-expanded={isUnfolded} onClick={() => setUnfolded(!isUnfolded)}>
          Filters
        </button>
      </div>
      <div class={isUnfolded || isFiltered({ ...route, q: '' }) ? 'filters' : 'filters folded'}>
        <Choice
          label="Project"
          none="All projects"
          options={overview?.projects.map(({ id, name }) => [id, name]) ?? []}
          {...choice('project')}
        />
        <Choice label="Person" none="Anyone" options={authors.map((name) => [name, name])} {...choice('author')} />
        <Choice label="Source" none="Any source" options={space.team ? KINDS.slice(0, 2) : KINDS} {...choice('kind')} />
        {!space.team && (
          <Choice
            label="Freshness"
            none="Any freshness"
            options={Object.entries(FRESHNESS).map(([name, { label }]) => [name, label])}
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
