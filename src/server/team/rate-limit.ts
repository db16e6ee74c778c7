/** Requests a second for one account. */
export const DEFAULT_RATE = 100;
const MAX_KEYS = 50_000;

/** Takes one token from the caller's bucket. Returns false if it is empty. */
type RateLimit = (key: string) => boolean;

/** A token bucket for each caller, on this node alone. */
function rateLimit(perSecond: number, burst: number, now: () => number): RateLimit {
  const buckets = new Map<string, { left: number; at: number }>();
  return (key) => {
    const at = now();
    const bucket = buckets.get(key);
    const left = bucket ? Math.min(burst, bucket.left + ((at - bucket.at) * perSecond) / 1000) : burst;
    if (!bucket && buckets.size >= MAX_KEYS) buckets.delete(buckets.keys().next().value ?? '');
    buckets.set(key, { left: left >= 1 ? left - 1 : left, at });
    return left >= 1;
  };
}

export const rateLimits = (rate: number, now = () => performance.now()) => ({
  allowAccount: rateLimit(rate, rate * 10, now),
  allowAnonymous: rateLimit(rate / 20, rate * 3, now),
});
