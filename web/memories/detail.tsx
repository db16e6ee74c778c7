// One memory in full.
import { useEffect, useRef } from 'preact/hooks';
import { formatLocation } from '../../src/memory/pins/pin';
import type { Finding } from '../../src/memory/pins/verify';
import type { Detail } from '../../src/server/dashboard/views';
import { useData } from '../live';
import type { ViewProps } from '../memory-source';
import { Icon } from '../parts/icon';
import { Avatar, FRESHNESS, FreshnessBadge, InlineText, TimeAgo, type Tone } from '../parts/labels';
import { ErrorMessage } from '../parts/notices';
import { Link } from '../route';
import { MemoryActions, memoryPath } from './actions';
import { originLabel } from './list';
import { MemoryText, Section } from './memory-text';

const STATES: Readonly<Record<Finding['state'], { label: string; tone: Tone }>> = {
  holds: { label: 'Unchanged', tone: 'good' },
  changed: { label: 'Changed since', tone: 'warn' },
  gone: { label: 'Gone', tone: 'bad' },
  back: { label: 'Deleted code is back', tone: 'warn' },
};

/** Pinned lines where they stand now, then the files that it only used. */
function Files({ memory: { verdict, files, files_touched, project } }: { memory: Detail }) {
  const findings = verdict?.findings ?? [];
  const used = files.length > 0 ? files : files_touched.map((path) => ({ path, lines: [], action: '' }));
  const rows = [
    ...findings.map(({ path, lines, state }) => ({
      path,
      lines,
      note: STATES[state].label,
      className: `state ${STATES[state].tone}`,
    })),
    ...used
      .filter(({ path }) => !findings.some((finding) => finding.path === path))
      .map(({ path, lines, action }) => ({ path, lines, note: action, className: 'soft' })),
  ];
  if (rows.length === 0) return null;
  return (
    <Section title="Files">
      <ul class="files">
        {rows.map(({ path, lines, note, className }) => (
          <li key={`${note} ${path}`}>
            <Link class="path" to={{ project, file: path }} title="All that is known about this file">
              {formatLocation(path, lines, 6)}
            </Link>
            <span class={className}>{note}</span>
          </li>
        ))}
      </ul>
    </Section>
  );
}

const History = ({ memory }: { memory: Detail }) => (
  <Section title="History">
    <ul class="steps">
      {[...memory.earlier, memory].reverse().map((version) => (
        <li key={version.revision}>
          <span class="facts">
            <span>
              {version.corrected_by
                ? `Corrected by ${version.corrected_by}`
                : `Learned by ${version.author || 'an agent'}`}
            </span>
            {version.written_by && <span>worded by {version.written_by}</span>}
            <TimeAgo at={version.updated_at} />
          </span>
          {version !== memory && (
            <blockquote class="words">
              <InlineText text={version.reasoning_trace.join('\n')} />
            </blockquote>
          )}
        </li>
      ))}
    </ul>
  </Section>
);

function MemoryBody({ source, route, memory }: ViewProps & { memory: Detail }) {
  const { task, author, verdict, branch, commit, superseded_by, request = memory.goal } = memory;
  return (
    <>
      <h2>
        <InlineText text={task} />
      </h2>
      <p class="facts">
        {author && (
          <Link to={{ author }}>
            <Avatar name={author} /> {author}
          </Link>
        )}
        <span>{originLabel(memory)}</span>
        <span>{memory.project_name}</span>
        {branch && <span class="path">{branch}</span>}
        {commit && <span class="path">{commit.slice(0, 10)}</span>}
        <TimeAgo at={memory.created_at} />
        {memory.status === 'partial' && <span>unfinished</span>}
        {memory.shared && <span>shared with the team</span>}
        {memory.visibility === 'private' && <span>private</span>}
      </p>
      {verdict && (
        <p class="verdict">
          <FreshnessBadge freshness={verdict.freshness} /> {FRESHNESS[verdict.freshness].meaning}
        </p>
      )}
      {superseded_by && (
        <p class="verdict">
          <Link to={{ ...route, id: superseded_by }}>A later memory of this task supersedes it.</Link>
        </p>
      )}
      {request !== task && memory.kind !== 'note' && (
        <Section title="Request">
          <blockquote class="words">
            <InlineText text={request} />
          </blockquote>
        </Section>
      )}
      <MemoryText memory={memory} />
      <Files memory={memory} />
      <History memory={memory} />
      <MemoryActions source={source} memory={memory} />
    </>
  );
}

export function MemoryDetail({ id, ...props }: ViewProps & { id: string }) {
  const { data, error } = useData<Detail>(memoryPath(props.source, id));
  const pane = useRef<HTMLElement>(null);
  // The next Tab goes into the memory, and not through the rest of the list.
  useEffect(() => {
    if (document.activeElement?.tagName !== 'INPUT') pane.current?.focus();
  }, []);
  return (
    <article class="detail" aria-label="Memory" ref={pane} tabIndex={-1}>
      <Link class="button close" to={{ ...props.route, id: undefined }} title="Close (Esc)">
        <Icon name="close" />
        <span class="unseen">Close</span>
      </Link>
      {data ? <MemoryBody {...props} memory={data} /> : <ErrorMessage error={error} />}
    </article>
  );
}
