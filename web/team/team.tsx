import { useEffect, useState } from 'preact/hooks';
import type { listTokens } from '../../src/server/team/accounts';
import { request } from '../api';
import { useAction, useData } from '../live';
import type { MemorySource, ViewProps } from '../memory-source';
import { TimeAgo } from '../parts/labels';
import { ErrorMessage, Heading } from '../parts/notices';
import { Invitations } from './invitations';
import { Members } from './members';

function ReviewRule({ source: { base, team } }: { source: MemorySource }) {
  const { run, error } = useAction();
  const [isOn, setOn] = useState(!!team?.review);
  useEffect(() => setOn(!!team?.review), [team?.review, error]);
  function toggle() {
    run(() => {
      setOn(!isOn);
      return request('PATCH', base, { review: !isOn });
    });
  }
  return (
    <section class="card" aria-labelledby="rule">
      <h2 id="rule">Review</h2>
      <label class="check">
        <input type="checkbox" checked={isOn} disabled={team?.role !== 'owner'} onChange={toggle} />
        Require approval before a memory or a correction reaches the team
      </label>
      <ErrorMessage error={error} />
    </section>
  );
}

type SignIn = Awaited<ReturnType<typeof listTokens>>[number] & { current: boolean };

function SignIns() {
  const { data } = useData<SignIn[]>('/api/me/tokens');
  const { run, error } = useAction();
  return (
    <section class="card" aria-labelledby="sign-ins">
      <h2 id="sign-ins">Your sign-ins</h2>
      <p class="soft">
        To connect a terminal, run <code>grov login {location.origin}</code>.
      </p>
      <ul class="rows">
        {data?.map(({ id, kind, label, created_at, current }) => (
          <li key={id}>
            <div>
              <strong>{current ? 'This browser' : kind === 'command' ? 'A terminal' : 'A browser'}</strong>
              <p class="soft clipped">
                <TimeAgo at={created_at} />
                {label && `, ${label}`}
              </p>
            </div>
            {!current && (
              <button type="button" onClick={() => run(() => request('DELETE', `/api/me/tokens/${id}`))}>
                Revoke
              </button>
            )}
          </li>
        ))}
      </ul>
      <ErrorMessage error={error} />
    </section>
  );
}

export const Team = ({ source }: ViewProps) => (
  <div class="page narrow">
    <Heading title={source.team?.name ?? 'Team'} about="Who is in the team, and how its memories are shared" />
    <div class="stack">
      <Members source={source} />
      {source.team?.role === 'owner' && <Invitations source={source} />}
      <ReviewRule source={source} />
      <SignIns />
    </div>
  </div>
);
