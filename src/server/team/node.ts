// The context that the team server's routes get.
import type { HttpBindings } from '@hono/node-server';
import type { Database } from '../../base/database';
import type { Membership } from '../../sync/protocol';
import type { Principal } from './accounts';
import type { Logger } from './engine';
import type { Actor } from './log';
import type { TeamStore } from './store';

export interface GithubApp {
  clientId: string;
  clientSecret: string;
  /** Of GitHub Enterprise Server, where that is used. */
  url?: string;
}

/** One running server process. */
export interface TeamNode {
  store: TeamStore;
  /** An origin, with no slash at the end. */
  publicUrl: string;
  github?: GithubApp;
  /** Whether a reverse proxy appends the caller's address to X-Forwarded-For. */
  trustProxy: boolean;
  /** Requests a second for one account. */
  rate: number;
  /** Aborts when the node shuts down. Whatever waits or streams must end then. */
  stopping: AbortSignal;
  /** This node's copy of a team's memories, caught up with the log, for the functions of `memory/` to read. */
  replica(team: string): Promise<Database>;
  log: Logger;
}

export interface PublicRoute {
  Bindings: HttpBindings;
  Variables: { node: TeamNode; principal?: Principal };
}

/** A route under /api/teams/:team, which only a member reaches. */
export interface TeamRoute {
  Bindings: HttpBindings;
  Variables: { node: TeamNode; principal: Principal; actor: Actor; membership: Membership };
}
