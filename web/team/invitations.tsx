import { useState } from 'preact/hooks';
import type { Invitation, listInvitations } from '../../src/server/team/invitations';
import { request } from '../api';
import { useAction, useData } from '../live';
import type { MemorySource } from '../memory-source';
import { ErrorMessage, toast } from '../parts/notices';
import { Select, toOptions } from '../parts/select';
import { ROLES } from './members';

const DURATIONS = toOptions({ 1: 'For a day', 7: 'For a week', 30: 'For 30 days' });

export function Invitations({ source: { base } }: { source: MemorySource }) {
  const path = `${base}/invitations`;
  const open = useData<Awaited<ReturnType<typeof listInvitations>>>(path);
  const [role, setRole] = useState('member');
  const [days, setDays] = useState('7');
  const [made, setMade] = useState<Invitation>();
  const { run, busy, error } = useAction();
  const invite = async () => setMade(await request<Invitation>('POST', path, { role, days: Number(days) }));
  const copy = (url: string) => navigator.clipboard.writeText(url).then(() => toast('Copied.'));
  return (
    <section class="card" aria-labelledby="invitations">
      <h2 id="invitations">Invitations</h2>
      <p class="soft">
        A link lets one person in, from a browser or with <code>grov login</code>. It is shown only once.
      </p>
      <div class="buttons">
        <Select label="Role of the guest" value={role} options={ROLES} onChange={setRole} />
        <Select label="How long it lasts" value={days} options={DURATIONS} onChange={setDays} />
        <button type="button" class="primary" aria-disabled={busy} onClick={() => run(invite)}>
          Create invitation
        </button>
      </div>
      {made && open.data?.some(({ id }) => id === made.id) && (
        <div class="buttons">
          <input
            class="path wide"
            aria-label="Invitation link"
            readOnly
            value={made.url}
            onFocus={(event) => event.currentTarget.select()}
          />
          <button type="button" onClick={() => run(() => copy(made.url))}>
            Copy
          </button>
        </div>
      )}
      <ul class="rows">
        {open.data?.map(({ id, role, created_by, expires_at }) => (
          <li key={id}>
            <div>
              <strong>For {role === 'owner' ? 'an owner' : 'a member'}</strong>
              <p class="soft">
                From {created_by ?? 'the server’s operator'}, until{' '}
                {new Date(expires_at).toLocaleDateString(undefined, { dateStyle: 'medium' })}
              </p>
            </div>
            <button type="button" onClick={() => run(() => request('DELETE', `${path}/${id}`))}>
              Withdraw
            </button>
          </li>
        ))}
      </ul>
      <ErrorMessage error={error ?? open.error} />
    </section>
  );
}
