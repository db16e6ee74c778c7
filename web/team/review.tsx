import { formatLocation } from '../../src/memory/pins/pin';
import type { Revision } from '../../src/server/team/curation';
import { request } from '../api';
import { useAction, useData } from '../live';
import { memoryPath } from '../memories/curate';
import { Section, Trace } from '../memories/trace';
import { Ask } from '../parts/ask';
import { Ago, Avatar, Prose } from '../parts/labels';
import { Empty, Heading, Problem, toast } from '../parts/notices';
import { Link } from '../route';
import type { Space, ViewProps } from '../space';

function Proposal({ space, proposal: { seq, at, by, by_id, entry } }: { space: Space; proposal: Revision }) {
  const { record, project } = entry;
  const mayReplace = record.corrected || record.revision > 1;
  const current = useData<Revision[]>(mayReplace ? `${memoryPath(space, record.id)}/history` : undefined).data?.at(-1);
  const { run, busy, error } = useAction();
  async function decide(approve: boolean) {
    await request('POST', `${space.base}/proposals/${seq}`, { approve });
    toast(approve ? 'Approved. The team’s agents now have it.' : 'Rejected.');
  }
  const mayApprove = by_id !== space.user?.id || space.team?.role === 'owner';
  return (
    <li class="card">
      <div class="lead">
        <Avatar name={by} />
        <div>
          <h2>
            <Prose text={record.task} />
          </h2>
          <p class="facts">
            <span>{`${record.corrected ? 'A correction' : current ? 'A revision' : 'A new memory'} by ${by}`}</span>
            <span>{project.name}</span>
            <Ago at={at} />
          </p>
        </div>
      </div>
      {current && (
        <Section title="It would replace">
          <blockquote class="words">
            <Prose text={current.entry.record.reasoning_trace.join('\n')} />
          </blockquote>
        </Section>
      )}
      <Trace memory={record} />
      {record.files.length > 0 && (
        <p class="path soft">{record.files.map(({ path, lines }) => formatLocation(path, lines, 4)).join(', ')}</p>
      )}
      <Problem error={error} />
      <div class="buttons">
        {mayApprove ? (
          <button type="button" class="primary" aria-disabled={busy} onClick={() => run(() => decide(true))}>
            Approve
          </button>
        ) : (
          <span class="soft">Someone else must approve this.</span>
        )}
        <Ask danger label="Reject" title="Reject this?" confirm="Reject and erase" act={() => decide(false)}>
          <p>The proposed words are erased from the server.</p>
        </Ask>
      </div>
    </li>
  );
}

/** The oldest. Others move up as these are settled. */
const SHOWN = 20;

export function Review({ space }: ViewProps) {
  const { data, error } = useData<Revision[]>(`${space.base}/proposals`);
  return (
    <div class="page narrow">
      <Heading title="Review" about="What waits here reaches no teammate’s agent until someone approves it" />
      <Problem error={error} />
      {data?.length === 0 && (
        <Empty icon="review" title="Nothing waits for review">
          {space.team?.review ? (
            'New memories and corrections will appear here.'
          ) : (
            <>
              This team shares memories at once. An owner can require review under{' '}
              <Link to={{ view: 'team' }}>Team</Link>.
            </>
          )}
        </Empty>
      )}
      <ul class="stack">
        {data?.slice(0, SHOWN).map((proposal) => (
          <Proposal key={proposal.seq} space={space} proposal={proposal} />
        ))}
      </ul>
      {data && data.length > SHOWN && <p class="waiting">More move up as you settle these.</p>}
    </div>
  );
}
