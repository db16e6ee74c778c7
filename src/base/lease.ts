// A lease gives something to one holder until a stored time, so that a holder that dies or hangs blocks nobody for long.
// These are the rules for all leases. Each user stores its own, in the transaction in which it asks.
import { isRunning } from './host-process';

export interface Lease {
  /** When it ends, in milliseconds of the wall clock. */
  until: number;
  /** The holder's process, where that is recorded. Null once the holder has released the lease. */
  pid?: number | null;
  pidSpace?: string | null;
}

/**
 * Whether the lease was taken before the clock was set back. Such a lease ends more than `horizonMs` from now, a time
 * that must be well above the longest term, since a process may read the clock a while before it reads the lease.
 */
export const predatesClockChange = ({ until }: Lease, now: number, horizonMs: number): boolean =>
  until - now > horizonMs;

/**
 * A holder that is known to be dead loses its lease at once; one that hangs, or cannot be seen from here, when the time
 * is up. With `horizonMs`, a lease from before the clock was set back is over too, or it could last for years.
 */
export function isHeld(lease: Lease | undefined, now: number, horizonMs = Number.POSITIVE_INFINITY): boolean {
  if (!lease || lease.pid === null || lease.until <= now || predatesClockChange(lease, now, horizonMs)) return false;
  return isRunning({ pid: lease.pid ?? null, pidSpace: lease.pidSpace ?? null }) !== false;
}

/** Whether `holder` may take or renew a lease that names its holder. */
export const mayTake = (
  lease: (Lease & { holder: string }) | undefined,
  holder: string,
  now: number,
  horizonMs: number,
): boolean => lease?.holder === holder || !isHeld(lease, now, horizonMs);

/** Calls `renew` three times a term, so that one late or failed renewal loses nothing. Returns the function that stops it. */
export function keepRenewing(termMs: number, renew: () => unknown, onError: (error: unknown) => void): () => void {
  const timer = setInterval(async () => {
    try {
      await renew();
    } catch (error) {
      onError(error);
    }
  }, termMs / 3);
  return () => clearInterval(timer);
}
