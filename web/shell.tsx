// The frame around every view.
import type { FunctionComponent } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Rooms } from '../src/server/dashboard/local-chat';
import type { Overview } from '../src/server/dashboard/views';
import type { Membership } from '../src/sync/protocol';
import { isLocal } from './api';
import { stopLoading, useChanges, useData } from './live';
import { Chat } from './local/chat';
import { Sessions } from './local/sessions';
import { Spend } from './local/spend';
import { Memories } from './memories/memories';
import { People } from './memories/people';
import type { MemorySource, ViewProps } from './memory-source';
import { Icon, type IconName } from './parts/icon';
import { CountBadge } from './parts/labels';
import { Toasts } from './parts/notices';
import { Link, navigate, type ViewRoute } from './route';
import { Review } from './team/review';
import { Team } from './team/team';
import { sum } from './totals';

interface View {
  name: IconName;
  title: string;
  Page: FunctionComponent<ViewProps>;
}

const MEMORIES: View = { name: 'memories', title: 'Memories', Page: Memories };
const PEOPLE: View = { name: 'people', title: 'People', Page: People };

const VIEWS: readonly View[] = isLocal
  ? [
      MEMORIES,
      { name: 'sessions', title: 'Sessions', Page: Sessions },
      { name: 'chat', title: 'Chat', Page: Chat },
      { name: 'spend', title: 'Spend', Page: Spend },
      PEOPLE,
    ]
  : [MEMORIES, { name: 'review', title: 'Review', Page: Review }, PEOPLE, { name: 'team', title: 'Team', Page: Team }];

export const SignOut = () => (
  <form method="post" action="/logout" onSubmit={stopLoading}>
    <button type="submit">Sign out</button>
  </form>
);

export const SignedOut = () => (
  <main class="sheet">
    <h1>{isLocal ? 'This page needs its link' : 'You are signed out'}</h1>
    {isLocal ? (
      <p>
        Run <code>grov dashboard</code> and open the link that it prints. Each run has a new one.
      </p>
    ) : (
      <a class="button primary" href={`/${location.search}`}>
        Sign in
      </a>
    )}
  </main>
);

/** The number on each view's badge: unread messages, and memories that await review. */
function useBadgeCounts({ base }: MemorySource): Partial<Record<IconName, number>> {
  const chat = useData<Rooms>(isLocal ? '/api/chat/rooms' : undefined).data;
  const proposals = useData<unknown[]>(isLocal ? undefined : `${base}/proposals`).data;
  return { chat: sum(chat?.rooms ?? [], ({ unread }) => unread), review: proposals?.length };
}

export function Shell({
  source,
  teams,
  route,
}: {
  source: MemorySource;
  teams: readonly Membership[];
  route: ViewRoute;
}) {
  const connectionError = useChanges(source.base);
  const overview = useData<Overview>(`${source.base}/overview`).data;
  const waiting = useBadgeCounts(source);
  const view = VIEWS.find(({ name }) => name === route.view) ?? MEMORIES;
  useEffect(() => {
    document.title = `${view.title} · ${source.team?.name ?? 'Grove'}`;
  }, [view, source.team?.name]);
  // Put the team in the URL, so that a copied link opens the right one for someone who is in several.
  useEffect(() => {
    if (source.team && route.team !== source.team.id) navigate({ ...route, team: source.team.id }, 'replaceState');
  }, [route, source.team]);
  if (connectionError?.status === 401) return <SignedOut />;
  return (
    <div class="shell">
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <header class="side">
        <div class="brand">
          <img src="/assets/web.svg" alt="" width="30" height="30" />
          <div>
            <strong>Grove</strong>
            {teams.length > 1 ? (
              <select
                aria-label="Team"
                value={source.team?.id}
                onChange={(event) => navigate({ team: event.currentTarget.value })}
              >
                {teams.map(({ id, name }) => (
                  <option key={id} value={id}>
                    {name}
                  </option>
                ))}
              </select>
            ) : (
              <span>{source.team?.name ?? 'This machine'}</span>
            )}
          </div>
        </div>
        <nav aria-label="Views">
          {VIEWS.map(({ name, title }) => (
            <Link key={name} to={{ view: name }} aria-current={name === view.name ? 'page' : undefined}>
              <Icon name={name} />
              <span>{title}</span>
              <CountBadge of={waiting[name]} what="waiting" />
            </Link>
          ))}
        </nav>
        <div class="standing">
          <span role="status" class={`state ${connectionError ? 'bad' : 'good'}`} title={connectionError?.message}>
            {connectionError ? 'Reconnecting' : 'Live'}
          </span>
          {source.user && <span class="who">{source.user.name}</span>}
          {source.user && <SignOut />}
        </div>
      </header>
      <main id="main" tabIndex={-1}>
        <view.Page source={source} route={route} overview={overview} />
      </main>
      {connectionError?.status === 0 && (
        <p class="problem offline" role="alert">
          {isLocal ? (
            <>
              The dashboard has stopped. Run <code>grov dashboard</code> and open its new link.
            </>
          ) : (
            'The server does not answer, so this page may be out of date.'
          )}
        </p>
      )}
      <Toasts />
    </div>
  );
}
