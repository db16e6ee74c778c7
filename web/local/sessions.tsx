import { plural } from '../../src/base/text';
import type { Level } from '../../src/drift/levels';
import { costText, hitRate } from '../../src/proxy/spend-figures';
import type { SessionView } from '../../src/server/dashboard/local-activity';
import { request } from '../api';
import { useAction, useData } from '../live';
import { Avatar, InlineText, TimeAgo, type Tone } from '../parts/labels';
import { EmptyState, ErrorMessage, Heading } from '../parts/notices';
import { Link } from '../route';

const DRIFT_LABELS: Readonly<Record<Level, { label: string; tone: Tone }>> = {
  none: { label: 'On track', tone: 'good' },
  nudge: { label: 'Nudged', tone: 'warn' },
  correct: { label: 'Being corrected', tone: 'warn' },
  intervene: { label: 'Far off its goal', tone: 'bad' },
  halt: { label: 'Halted', tone: 'bad' },
};

function Card({
  session: { host, session, goal, seen_at, project, branch, agent, drift, figures },
}: {
  session: SessionView;
}) {
  const { run, error } = useAction();
  const { label, tone } = drift?.level ? DRIFT_LABELS[drift.level] : { label: 'Not scored', tone: 'quiet' };
  const name = agent?.name ?? `${host} ${session.slice(0, 8)}`;
  return (
    <li class="card">
      <div class="lead">
        <Avatar name={name} />
        <div>
          <h2>{name}</h2>
          <p class="facts">
            {project && <span>{project}</span>}
            {branch && <span class="path">{branch}</span>}
            {agent && <span>{agent.status}</span>}
            <TimeAgo at={seen_at} />
          </p>
        </div>
        <span class={`state ${tone}`}>{label}</span>
      </div>
      <p class={goal ? 'goal' : 'soft'}>{goal ?? 'It has no goal yet.'}</p>
      {drift?.agents.map(
        ({ agent: subagent, score, reason, strayed }) =>
          (score || reason || strayed.length > 0) && (
            <blockquote key={subagent} class="words">
              <strong>
                {[subagent && `Subagent ${subagent}.`, score && `Scored ${score} of 10 for keeping to its goal.`]
                  .filter(Boolean)
                  .join(' ')}
              </strong>{' '}
              {reason}
              {strayed.map((action) => (
                <p key={action}>
                  Strayed: <InlineText text={action} />
                </p>
              ))}
            </blockquote>
          ),
      )}
      {!!agent?.files.length && (
        <p class="soft">
          Editing <span class="path">{agent.files.join(', ')}</span>
        </p>
      )}
      {!!drift?.not_to_touch.length && (
        <p class="soft">
          Not to touch <span class="path">{drift.not_to_touch.join(', ')}</span>
        </p>
      )}
      <ErrorMessage error={error} />
      <div class="buttons foot">
        <p class="facts wide">
          {!!figures?.steps && <span>{plural(figures.steps, 'step')}</span>}
          {!!figures?.requests && <span>{costText(figures)}</span>}
          {!!figures?.requests && <span>{hitRate(figures)} from cache</span>}
        </p>
        {drift?.level === 'halt' && (
          <button
            type="button"
            class="primary"
            onClick={() => run(() => request('POST', '/api/sessions/resume', { host, session }))}
          >
            Resume
          </button>
        )}
        {agent && (
          <Link class="button" to={{ view: 'chat', room: '@me', to: agent.name }}>
            Message
          </Link>
        )}
      </div>
    </li>
  );
}

export function Sessions() {
  const { data, error } = useData<SessionView[]>('/api/sessions');
  return (
    <div class="page">
      <Heading title="Sessions" about="The agents at work on this machine, and how they stand with their goals" />
      <ErrorMessage error={error} />
      {data?.length === 0 && (
        <EmptyState icon="sessions" title="No agent is at work">
          Start Claude Code, Codex or <code>gro</code>, and it appears here. If one is running, <code>grov doctor</code>{' '}
          says why Grove does not see it.
        </EmptyState>
      )}
      <ul class="grid">
        {data?.map((session) => (
          <Card key={`${session.host} ${session.session}`} session={session} />
        ))}
      </ul>
    </div>
  );
}
