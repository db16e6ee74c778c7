import { formatLocation } from '../../src/memory/pins/pin';
import type { Revision } from '../../src/server/team/curation';
import { request } from '../api';
import { useAction, useData } from '../live';
import { memoryPath } from '../memories/actions';
import { MemoryText, Section } from '../memories/memory-text';
import type { MemorySource, ViewProps } from '../memory-source';
import { ConfirmButton } from '../parts/confirm-button';
import { Avatar, InlineText, TimeAgo } from '../parts/labels';
import { EmptyState, ErrorMessage, Heading, toast } from '../parts/notices';
import { Link } from '../route';

function Proposal({ source, proposal: { seq, at, by, by_id, entry } }: { source: MemorySource; proposal: Revision }) {
  const { record, project } = entry;
  const mayReplace = record.corrected || record.revision > 1;
  const current = useData<Revision[]>(mayReplace ? `${memoryPath(source, record.id)}/history` : undefined).data?.at(-1);
  const { run, busy, error } = useAction();
  async function decide(approve: boolean) {
    await request('POST', `${source.base}/proposals/${seq}`, { approve });
    toast(approve ? 'Approved. The team’s agents now have it.' : 'Rejected.');
  }
  const mayApprove = by_id !== source.user?.id || source.team?.role === 'owner';
  return (
    <li class="card">
      <div class="lead">
        <Avatar name={by} />
        <div>
          <h2>
            <InlineText text={record.task} />
          </h2>
          <p class="facts">
            <span>{`${record.corrected ? 'A correction' : current ? 'A revision' : 'A new memory'} by ${by}`}</span>
            <span>{project.name}</span>
            <TimeAgo at={at} />
          </p>
        </div>
      </div>
      {current && (
        <Section title="It would replace">
          <blockquote class="words">
            <InlineText text={current.entry.record.reasoning_trace.join('\n')} />
          </blockquote>
        </Section>
      )}
      <MemoryText memory={record} />
      {record.files.length > 0 && (
        <p class="path soft">{record.files.map(({ path, lines }) => formatLocation(path, lines, 4)).join(', ')}</p>
      )}
      <ErrorMessage error={error} />
      <div class="buttons">
        {mayApprove ? (
          <button type="button" class="primary" aria-disabled={busy} onClick={() => run(() => decide(true))}>
            Approve
          </button>
        ) : (
          <span class="soft">Someone else must approve this.</span>
        )}
        <ConfirmButton danger label="Reject" title="Reject this?" confirm="Reject and erase" act={() => decide(false)}>
          <p>The proposed words are erased from the server.</p>
        </ConfirmButton>
      </div>
    </li>
  );
}

/** Only this many of the oldest proposals are shown. More appear as they are approved or rejected. */
const SHOWN = 20;

export function Review({ source }: ViewProps) {
  const { data, error } = useData<Revision[]>(`${source.base}/proposals`);
  return (
    <div class="page narrow">
      <Heading title="Review" about="What waits here reaches no teammate’s agent until someone approves it" />
      <ErrorMessage error={error} />
      {data?.length === 0 && (
        <EmptyState icon="review" title="Nothing waits for review">
          {source.team?.review ? (
            'New memories and corrections will appear here.'
          ) : (
            <>
              This team shares memories at once. An owner can require review under{' '}
              <Link to={{ view: 'team' }}>Team</Link>.
            </>
          )}
        </EmptyState>
      )}
      <ul class="stack">
        {data?.slice(0, SHOWN).map((proposal) => (
          <Proposal key={proposal.seq} source={source} proposal={proposal} />
        ))}
      </ul>
      {data && data.length > SHOWN && <p class="waiting">More move up as you settle these.</p>}
    </div>
  );
}
