// Renews the prompt caches of idle sessions for as long as that can pay. Credentials stay in this process's memory.
import { errorMessage } from '../base/errors';
import type { Settings } from '../base/settings';
import type { ModelInfo } from '../models/catalog';
import { spentToday } from '../models/daily-cap';
import { recordSpend, type SpendAccount } from '../models/ledger';
import { dollars, type Usage, usageCost } from '../models/usage';
import { CACHE_LIFETIME_MS, cacheSaving, KEEP_ALIVE } from './cache-miss';
import { totalLength } from './chunks';
import type { ProxyContext } from './context';
import { hookedSession } from './exchange';
import { buildRenewal, type Renewal, sendRenewal } from './renewal';
import type { SessionLeases } from './session-leases';
import type { Upstream } from './upstream';

const RENEW_AFTER_MS = 4 * 60_000;
const CLOCK_SLACK_MS = 10_000;
const MAX_HELD_BYTES = 32 * 1024 * 1024;

/** The last request of a session, as it went upstream. */
export interface CachedRequest {
  account: Omit<SpendAccount, 'purpose'>;
  session: string;
  /** When it started, by the clock and by the proxy's time awake. */
  at: number;
  awakeAt: number;
  model: string;
  prices: ModelInfo;
  usage: Usage;
  upstream: Upstream;
  path: string;
  rawHeaders: string[];
  body: Buffer[];
}

interface HeldRequest extends CachedRequest {
  renewal?: Renewal;
  spent: number;
  busy?: boolean;
}

export function createKeepAlive({ grove, now, awake, log }: ProxyContext, leases: SessionLeases, forced = false) {
  const isOn = (settings: Settings) => (forced || settings['proxy.extendedCache']) && !settings.paused;
  const held = new Map<string, HeldRequest>();
  /** The most that the renewals under way can cost, which the ledger does not hold yet. */
  let reserved = 0;

  /** Renews once, or says why renewing ends here. */
  async function renew(request: HeldRequest): Promise<string | undefined> {
    const { db } = grove;
    const settings = grove.settings();
    const { session } = request;
    if (leases.hasEnded(session) || hookedSession(grove, session)?.ended_at) return 'the session has ended';
    const at = now();
    const awakeAt = awake();
    // With the clock set back, the cache's age is unknown, and renewing an expired cache pays for a whole new one.
    if (at - request.at < awakeAt - request.awakeAt - CLOCK_SLACK_MS) return 'the clock was set back';
    if (at - request.at >= CACHE_LIFETIME_MS) return 'the cache has expired';
    if (!isOn(settings)) return 'it was switched off';
    request.renewal ??= buildRenewal(Buffer.concat(request.body));
    const cacheRead = request.usage.cacheRead + request.usage.cacheWrite;
    const expected = { input: request.usage.input, cacheRead, cacheWrite: 0, output: request.renewal.output };
    const cost = usageCost(request.prices, expected);
    if (cost === undefined) return `${request.model} has no price in models.json`;
    if (request.spent + cost > cacheSaving(request.prices, expected)) return 'more would cost more than it can save';
    if (spentToday(db, at) + reserved + cost > settings.dailyCap)
      return `the daily cap of ${dollars(settings.dailyCap)} is reached`;

    reserved += cost;
    try {
      const usage = await sendRenewal(request.upstream, request.path, request.rawHeaders, request.renewal);
      const paid = usageCost(request.prices, usage) ?? cost;
      const detail = request.renewal.streams ? 'estimated' : undefined;
      const spend = { ...request.account, ...usage, at, model: request.model, purpose: KEEP_ALIVE, cost: paid, detail };
      db.writeSoon(() => recordSpend(db, spend));
      if (usage.cacheRead < cacheRead * 0.95) return 'a renewal missed the cache';
      Object.assign(request, { at, awakeAt, spent: request.spent + paid });
      return undefined;
    } finally {
      reserved -= cost;
    }
  }

  return {
    isOn: () => isOn(grove.settings()),

    hold(request: CachedRequest): void {
      held.delete(request.session);
      held.set(request.session, { ...request, spent: 0 });
      let bytes = 0;
      for (const [session, { body }] of [...held].reverse()) {
        bytes += totalLength(body);
        if (bytes > MAX_HELD_BYTES) held.delete(session);
      }
    },

    release: (session: string): void => void held.delete(session),

    /** Renews what is due. */
    async tick(): Promise<void> {
      const cacheAge = ({ at, awakeAt }: CachedRequest) => Math.max(now() - at, awake() - awakeAt);
      const due = [...held].filter(([, request]) => !request.busy && cacheAge(request) >= RENEW_AFTER_MS);
      const renewals = due.map(async ([session, request]) => {
        request.busy = true;
        const reason = await renew(request).catch(errorMessage);
        request.busy = false;
        if (!reason || held.get(session) !== request) return;
        held.delete(session);
        log(`Stopped renewing the cache of session ${session}: ${reason}.`);
      });
      await Promise.all(renewals);
    },
  };
}

export type KeepAlive = ReturnType<typeof createKeepAlive>;
