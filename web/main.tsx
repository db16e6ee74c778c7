import { render } from 'preact';
import type { Me } from '../src/sync/protocol';
import { isLocal, takeToken } from './api';
import { useData } from './live';
import { EmptyState, ErrorMessage } from './parts/notices';
import { useRoute } from './route';
import { Shell, SignedOut, SignOut } from './shell';

function TeamApp() {
  const route = useRoute();
  const { data: me, error } = useData<Me>('/api/me');
  if (error?.status === 401) return <SignedOut />;
  if (!me) return <ErrorMessage error={error} />;
  const team = me.teams.find(({ id }) => id === route.team) ?? me.teams[0];
  if (team)
    return (
      <Shell
        key={team.id}
        route={route}
        source={{ base: `/api/teams/${team.id}`, team, user: me.user }}
        teams={me.teams}
      />
    );
  return (
    <main class="sheet">
      <h1>Signed in as {me.user.name}</h1>
      <EmptyState icon="people" title="You are in no team yet">
        Ask one of the team’s owners for an invitation, and open its link.
      </EmptyState>
      <SignOut />
    </main>
  );
}

const LocalApp = () => <Shell route={useRoute()} source={{ base: '/api' }} teams={[]} />;

async function start() {
  const app = !isLocal ? <TeamApp /> : (await takeToken()) ? <LocalApp /> : <SignedOut />;
  render(null, document.body);
  render(app, document.body);
}

start();
// A new link pasted over an open tab changes only the fragment.
addEventListener('hashchange', () => location.hash.startsWith('#token=') && start());
