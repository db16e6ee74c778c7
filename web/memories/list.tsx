import { useState } from 'preact/hooks';
import type { MemoryPage } from '../../src/server/dashboard/memory-page';
import type { Summary } from '../../src/server/dashboard/views';
import { withQuery } from '../api';
import { useData } from '../live';
import type { ViewProps } from '../memory-source';
import { FreshnessBadge, InlineText, TimeAgo } from '../parts/labels';
import { EmptyState, ErrorMessage } from '../parts/notices';
import { Link, type ViewRoute } from '../route';
import { filterParams, isFiltered } from './filters';

export const originLabel = ({ kind, host }: Pick<Summary, 'kind' | 'host'>): string =>
  kind === 'turn' ? host || 'session' : kind;

function Row({ memory, route }: { memory: Summary; route: ViewRoute }) {
  const { id, task, gist, files, file_count } = memory;
  return (
    <li>
      <Link class="memory" to={{ ...route, id }} aria-current={id === route.id ? 'true' : undefined}>
        <span class="top">
          <strong>
            <InlineText text={task} />
          </strong>
          <FreshnessBadge freshness={memory.freshness} />
        </span>
        {gist && (
          <span class="gist">
            <InlineText text={gist} />
          </span>
        )}
        <span class="facts">
          {memory.author && <span>{memory.author}</span>}
          <span>{originLabel(memory)}</span>
          {!route.project && <span>{memory.project_name}</span>}
          <TimeAgo at={memory.created_at} />
          {memory.corrected_by && <span>corrected</span>}
          {memory.superseded_by && <span>superseded</span>}
          {memory.visibility === 'private' && <span>private</span>}
          {files[0] && <span class="path">{files[0] + (file_count > 1 ? ` +${file_count - 1}` : '')}</span>}
        </span>
      </Link>
    </li>
  );
}

function NoMemories({ source, route }: ViewProps) {
  if (isFiltered(route))
    return (
      <EmptyState icon="search" title="Nothing matches">
        {route.q && 'Search goes by whole words. '}
        {route.file && 'A path starts at the project’s root. '}
        <Link to={{}}>Clear the search and the filters</Link>
      </EmptyState>
    );
  return (
    <EmptyState icon="memories" title="No memories yet">
      {source.team ? (
        <>
          Run <code>grov login {location.origin}</code>, then <code>grov sync --enable --team {source.team.id}</code> in
          a project. What its agents learn appears here.
        </>
      ) : (
        <>
          After <code>grov init</code>, each task that an agent finishes leaves one. <code>grov import</code> learns
          from the sessions that you have had already.
        </>
      )}
    </EmptyState>
  );
}

/**
 * One page of the list, which renders the next. Each takes its cursor from the page above, so a reload leaves no gap.
 */
export function MemoryList({ after, isFirst = true, ...props }: ViewProps & { after?: string; isFirst?: boolean }) {
  const { source, route } = props;
  const query = withQuery('', filterParams(route));
  const { data, error, loading } = useData<MemoryPage>(
    withQuery(`${source.base}/memories`, { ...filterParams(route), after }),
  );
  const [expandedFor, expand] = useState<string>();
  if (!data) return error ? <ErrorMessage error={error} /> : <p class="waiting">Looking…</p>;
  const { memories, next } = data;
  const isEmpty = memories.length === 0;
  return (
    <>
      {!isEmpty && (
        <ul class="memories" aria-busy={loading}>
          {memories.map((memory) => (
            <Row key={memory.id} memory={memory} route={route} />
          ))}
        </ul>
      )}
      {isEmpty && isFirst && !next && <NoMemories {...props} />}
      {next && expandedFor === query && <MemoryList {...props} after={next} isFirst={isFirst && isEmpty} />}
      {next && expandedFor !== query && (
        <button type="button" class="more" onClick={() => expand(query)}>
          {isEmpty ? 'None among those checked so far. Check older ones' : 'Show more'}
        </button>
      )}
    </>
  );
}
