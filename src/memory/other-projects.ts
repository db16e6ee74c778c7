// An agent's words may tell of any project that it has just seen, so a memory records which those were.
import { type Checkout, distinctCheckouts } from '../base/checkout';
import { findProject } from '../base/clones';
import type { Database } from '../base/database';
import type { SessionKey } from '../base/events';
import { cloneFolder, projectKeys } from '../base/project';
import { briefedProjects } from './briefing-log';
import { waitingSteps } from './capture/step-log';

/** A key for each project but `own` among the checkouts that were `used`, and the memories that were briefed `since`. */
export function otherProjectKeys(
  db: Database,
  own: string,
  { host, session }: SessionKey,
  used: readonly Checkout[],
  since: number,
): string[] {
  const keyOf = (project: string) => (project === own ? [] : (projectKeys(db, project).at(-1) ?? project));
  const keys = used.flatMap((checkout) => {
    const project = findProject(db, checkout)?.id;
    const remote = checkout.git?.remote;
    return project ? keyOf(project) : remote ? `remote:${remote}` : `path:${cloneFolder(checkout)}`;
  });
  return [...new Set([...keys, ...briefedProjects(db, host, session, since).flatMap(keyOf)])];
}

/** For a note that an agent writes in the middle of its turn. */
export function otherProjectsOfTurn(db: Database, own: string, session: SessionKey, now: number): string[] {
  const steps = waitingSteps(db, session).map(({ step }) => step);
  const used = steps.flatMap((step) => (step.type === 'tool' && step.checkouts?.filter(({ git }) => git)) || []);
  return otherProjectKeys(db, own, session, distinctCheckouts(used), steps[0]?.at ?? now);
}
