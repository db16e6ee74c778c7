// The buttons that correct and retract a memory.
import type { Detail } from '../../src/server/dashboard/views';
import { request } from '../api';
import type { MemorySource } from '../memory-source';
import { ConfirmButton } from '../parts/confirm-button';
import { toast } from '../parts/notices';
import { currentRoute, navigate } from '../route';

export const memoryPath = ({ base }: MemorySource, id: string): string => `${base}/memories/${encodeURIComponent(id)}`;

const RETRACTION_SCOPE = {
  unshared: 'from this machine, and no import brings them back.',
  mine: 'from the team’s server, and from every member’s machine.',
  theirs: 'from this machine only. It is a teammate’s, and the team keeps it.',
};

export function MemoryActions({ source, memory }: { source: MemorySource; memory: Detail }) {
  const { team, user } = source;
  const path = memoryPath(source, memory.id);
  async function correct(form: FormData) {
    const { status } = await request<{ status: string }>('POST', `${path}/correction`, { text: form.get('text') });
    toast(status === 'pending' ? 'Your correction waits for review.' : 'Corrected.');
  }
  async function retract() {
    await request('DELETE', path);
    navigate({ ...currentRoute(), id: undefined }, 'replaceState');
    toast('Retracted.');
  }
  return (
    <div class="buttons">
      <ConfirmButton label="Correct" title="Correct this memory" confirm="Save correction" act={correct}>
        <label for="correction">What agents should be told instead</label>
        <textarea id="correction" name="text" rows={8} required defaultValue={memory.reasoning_trace.join('\n\n')} />
        <p>This replaces its reasoning, decisions and constraints. The earlier words stay in its history.</p>
      </ConfirmButton>
      {(!team || team.role === 'owner' || memory.author === user?.name) && (
        <ConfirmButton danger label="Retract" title="Retract this memory?" confirm="Retract for good" act={retract}>
          <p>Its words and its history are erased {RETRACTION_SCOPE[team ? 'mine' : (memory.shared ?? 'unshared')]}</p>
        </ConfirmButton>
      )}
    </div>
  );
}
