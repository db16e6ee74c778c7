// Which sessions still need the proxy. It is kept in memory, so that it holds with Grove paused or the store broken.
import type { SessionReport } from '../hosts/proxy/handshake';

/** Long, because a session with hooks reports its end. If it is merely idle, its next prompt starts a new proxy. */
const HOOKED_MS = 12 * 3_600_000;
const UNHOOKED_MS = 30 * 60_000;
/** Time for the hook that started the proxy to greet it, and for the session that follows a `/clear`. */
const GRACE_MS = 3000;

/** `now` must not count system sleep: a turn that resumes after it fires no hook that would start the proxy again. */
export function createSessionLeases(now: () => number) {
  /** `leaseMs` is how far each request extends `until`, and is 0 for a session that has ended. */
  const sessions = new Map<string, { until: number; leaseMs: number }>();
  let graceUntil = now() + GRACE_MS;

  return {
    visit({ session, ended }: SessionReport): void {
      sessions.set(session, { until: now() + (ended ? UNHOOKED_MS : HOOKED_MS), leaseMs: ended ? 0 : HOOKED_MS });
      graceUntil = now() + GRACE_MS;
    },

    touch(session: string): void {
      const { leaseMs = UNHOOKED_MS } = sessions.get(session) ?? {};
      if (leaseMs > 0) sessions.set(session, { until: now() + leaseMs, leaseMs });
    },

    /** Whether its hooks have greeted this proxy. */
    isHooked: (session: string): boolean => sessions.get(session)?.leaseMs === HOOKED_MS,

    hasEnded: (session: string): boolean => sessions.get(session)?.leaseMs === 0,

    /** Drops expired leases, and says whether the proxy is still needed. */
    sweep(): boolean {
      for (const [session, { until }] of sessions) if (until <= now()) sessions.delete(session);
      return now() < graceUntil || [...sessions.values()].some(({ leaseMs }) => leaseMs > 0);
    },
  };
}

export type SessionLeases = ReturnType<typeof createSessionLeases>;
