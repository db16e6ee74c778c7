// Who learned what.
import { useState } from 'preact/hooks';
import { plural } from '../../src/base/text';
import type { Contribution } from '../../src/memory/browse';
import type { MemoryPage } from '../../src/server/dashboard/memory-page';
import { withQuery } from '../api';
import { useData } from '../live';
import type { ViewProps } from '../memory-source';
import { Avatar, InlineText, TimeAgo } from '../parts/labels';
import { EmptyState, Heading } from '../parts/notices';
import { Link } from '../route';
import { sum, totalsBy } from '../totals';

/** An imported git history may name thousands. */
const PEOPLE_PER_PAGE = 12;
const SHOWN = 3;

function Person({ author, own, source, overview }: ViewProps & { author: string; own: Contribution[] }) {
  const latest = useData<MemoryPage>(withQuery(`${source.base}/memories`, { author, limit: SHOWN })).data;
  const projects = totalsBy(
    own,
    ({ project }) => project,
    ({ count }) => count,
  );
  const total = sum(own, ({ count }) => count);
  return (
    <li class="card">
      <div class="lead">
        <Avatar name={author} />
        <div>
          <h2>
            <Link to={{ author }}>{author}</Link>
          </h2>
          <p class="facts">
            <span>{plural(total, 'memory', 'memories')}</span>
            <TimeAgo at={Math.max(...own.map((part) => part.latest))} />
          </p>
        </div>
      </div>
      <p class="tags">
        {projects.map(({ key: project, total: count }) => (
          <Link key={project} to={{ author, project }}>
            {overview?.projects.find(({ id }) => id === project)?.name} <b>{count.toLocaleString()}</b>
          </Link>
        ))}
      </p>
      <ul class="latest">
        {latest?.memories.map(({ id, task }) => (
          <li key={id}>
            <Link to={{ author, id }}>
              <InlineText text={task} />
            </Link>
          </li>
        ))}
      </ul>
    </li>
  );
}

export function People(props: ViewProps) {
  const [shown, setShown] = useState(PEOPLE_PER_PAGE);
  const named = props.overview?.contributions.filter(({ author }) => author) ?? [];
  const authors = totalsBy(
    named,
    ({ author }) => author,
    ({ count }) => count,
  );
  return (
    <div class="page">
      <Heading title="People" about="Who learned what, and where" />
      {props.overview && authors.length === 0 && (
        <EmptyState icon="people" title="Nobody has learned anything yet">
          Each memory bears the name of the person whose agent learned it.
        </EmptyState>
      )}
      <ul class="grid">
        {authors.slice(0, shown).map(({ key: author }) => (
          <Person key={author} {...props} author={author} own={named.filter((part) => part.author === author)} />
        ))}
      </ul>
      {authors.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + PEOPLE_PER_PAGE)}>
          Show more
        </button>
      )}
    </div>
  );
}
