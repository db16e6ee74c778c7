import type { listMembers } from '../../src/server/team/teams';
import { request } from '../api';
import { useAction, useData } from '../live';
import type { MemorySource } from '../memory-source';
import { ConfirmButton } from '../parts/confirm-button';
import { Avatar, TimeAgo } from '../parts/labels';
import { ErrorMessage } from '../parts/notices';
import { Select, toOptions } from '../parts/select';

export const ROLES = toOptions({ member: 'Member', owner: 'Owner' });

export function Members({ source: { base, team, user } }: { source: MemorySource }) {
  const members = useData<Awaited<ReturnType<typeof listMembers>>>(`${base}/members`);
  const { run, error } = useAction();
  const isOwner = team?.role === 'owner';
  async function remove(id: string) {
    await request('DELETE', `${base}/members/${id}`);
    if (id === user?.id) location.assign('/');
  }
  return (
    <section class="card" aria-labelledby="members">
      <h2 id="members">Members</h2>
      <ul class="rows">
        {members.data?.map(({ id, name, role, joined_at }) => {
          const isMe = id === user?.id;
          return (
            <li key={id}>
              <Avatar name={name} />
              <div>
                <strong>{name}</strong> {isMe && <span class="soft">(you)</span>}
                <p class="soft">
                  Joined <TimeAgo at={joined_at} />
                </p>
              </div>
              <div class="buttons">
                {isOwner ? (
                  <Select
                    label={`Role of ${name}`}
                    value={role}
                    options={ROLES}
                    onChange={(to) => run(() => request('PATCH', `${base}/members/${id}`, { role: to }))}
                  />
                ) : (
                  <span class="soft">{role}</span>
                )}
                {(isOwner || isMe) && (
                  <ConfirmButton
                    danger
                    label={isMe ? 'Leave' : 'Remove'}
                    title={isMe ? `Leave ${team?.name}?` : `Remove ${name}?`}
                    confirm={isMe ? 'Leave the team' : 'Remove from the team'}
                    act={() => remove(id)}
                  >
                    <p>Access ends at once. The memories that were shared stay with the team.</p>
                  </ConfirmButton>
                )}
              </div>
            </li>
          );
        })}
      </ul>
      <ErrorMessage error={error ?? members.error} />
    </section>
  );
}
