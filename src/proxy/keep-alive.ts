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
import type { Upstream } from './upstream';
import type { Users } from './users';

const RENEW_AFTER_MS = 4 * 60_000;
const CLOCK_SLACK_MS = 10_000;
const MAX_HELD_BYTES = 32 * 1024 * 1024;

/** The last request of a session, as it went upstream. */
export interface Warm {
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

interface Held extends Warm {
  renewal?: Renewal;
  spent: number;
  busy?: boolean;
}

export function createKeepAlive({ grove, now, awake, log }: ProxyContext, users: Users, forced = false) {
  const isOn = (settings: Settings) => (forced || settings['proxy.extendedCache']) && !settings.paused;
  const held = new Map<string, Held>();
  /** The most that the renewals under way can cost, which the ledger does not hold yet. */
  let reserved = 0;

  /** Renews once, or says why renewing ends here. */
  async function renew(warm: Held): Promise<string | undefined> {
    const { db } = grove;
    const settings = grove.settings();
    const { session } = warm;
    if (users.hasEnded(session) || hookedSession(grove, session)?.ended_at) return 'the session has ended';
    const at = now();
    const awakeAt = awake();
    // Then nothing tells how long the machine slept, and a renewal that comes too late pays for a whole new cache.
    if (at - warm.at < awakeAt - warm.awakeAt - CLOCK_SLACK_MS) return 'the clock was set back';
    if (at - warm.at >= CACHE_LIFETIME_MS) return 'the cache has expired';
    if (!isOn(settings)) return 'it was switched off';
    warm.renewal ??= buildRenewal(Buffer.concat(warm.body));
    const cacheRead = warm.usage.cacheRead + warm.usage.cacheWrite;
    const expected = { input: warm.usage.input, cacheRead, cacheWrite: 0, output: warm.renewal.output };
    const cost = usageCost(warm.prices, expected);
    if (cost === undefined) return `${warm.model} has no price in models.json`;
    if (warm.spent + cost > cacheSaving(warm.prices, expected)) return 'more would cost more than it can save';
    if (spentToday(db, at) + reserved + cost > settings.dailyCap)
      return `the daily cap of ${dollars(settings.dailyCap)} is reached`;

    reserved += cost;
    try {
      const usage = await sendRenewal(warm.upstream, warm.path, warm.rawHeaders, warm.renewal);
      const paid = usageCost(warm.prices, usage) ?? cost;
      const detail = warm.renewal.streams ? 'estimated' : undefined;
      const spend = { ...warm.account, ...usage, at, model: warm.model, purpose: KEEP_ALIVE, cost: paid, detail };
      db.writeSoon(() => recordSpend(db, spend));
      if (usage.cacheRead < cacheRead * 0.95) return 'a renewal missed the cache';
      Object.assign(warm, { at, awakeAt, spent: warm.spent + paid });
      return undefined;
    } finally {
      reserved -= cost;
    }
  }

  return {
    isOn: () => isOn(grove.settings()),

    hold(warm: Warm): void {
      held.delete(warm.session);
      held.set(warm.session, { ...warm, spent: 0 });
      let bytes = 0;
      for (const [session, { body }] of [...held].reverse()) {
        bytes += totalLength(body);
        if (bytes > MAX_HELD_BYTES) held.delete(session);
      }
    },

    release: (session: string): void => void held.delete(session),

    /** Renews what is due. */
    async tick(): Promise<void> {
      const ageOf = ({ at, awakeAt }: Warm) => Math.max(now() - at, awake() - awakeAt);
      const due = [...held].filter(([, warm]) => !warm.busy && ageOf(warm) >= RENEW_AFTER_MS);
      const renewals = due.map(async ([session, warm]) => {
        warm.busy = true;
        const reason = await renew(warm).catch(errorMessage);
        warm.busy = false;
        if (!reason || held.get(session) !== warm) return;
        held.delete(session);
        log(`Stopped renewing the cache of session ${session}: ${reason}.`);
      });
      await Promise.all(renewals);
    },
  };
}

export type KeepAlive = ReturnType<typeof createKeepAlive>;
