import type { Overview } from '../src/server/dashboard/views';
import type { Account, Membership } from '../src/sync/protocol';
import type { ViewRoute } from './route';

/** Whose memories are on screen: this machine's, or a team's. */
export interface MemorySource {
  /** The prefix of its API paths. */
  base: string;
  team?: Membership;
  user?: Account;
}

export interface ViewProps {
  source: MemorySource;
  route: ViewRoute;
  overview?: Overview;
}
