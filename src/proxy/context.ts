import { HOOK_LOCK_TIMEOUT_MS } from '../base/database';
import { errorMessage } from '../base/errors';
import { logFault } from '../base/fault-log';
import type { Env } from '../base/paths';
import { type Grove, openGrove } from '../session/grove';
import type { ProxyStep, StepSource } from './steps';

/** The proxy looks at the clock every second, so a longer gap means that the machine slept or its clock was set. */
const MAX_GAP_MS = 30_000;
const MAX_REMEMBERED_LINES = 1000;

export interface ContextOptions {
  env: Env;
  log(line: string): void;
  now?: () => number;
  /** Started by a hook, not by hand. It closes once no session needs it. */
  onDemand?: boolean;
}

/** What the parts of a running proxy share. */
export interface ProxyContext {
  grove: Grove;
  isStartedByHand: boolean;
  steps(): StepSource;
  now(): number;
  /** Milliseconds that the proxy has run, without system sleep, which Node's monotonic clock counts on some systems. */
  awake(): number;
  /** Logs each distinct line once. */
  log(line: string): void;
  /** Reports a failure of Grove's own, after which the traffic goes on. */
  fault(error: unknown): undefined;
}

export function openContext({ env, log, now = Date.now, onDemand }: ContextOptions): ProxyContext {
  const logged = new Set<string>();
  function isFirstTime(line: string): boolean {
    if (logged.size > MAX_REMEMBERED_LINES) logged.clear();
    return logged.size < logged.add(line).size;
  }

  let ran = 0;
  let seenAt = now();
  function awake(): number {
    const gap = now() - seenAt;
    seenAt += gap;
    if (gap > 0 && gap <= MAX_GAP_MS) ran += gap;
    return ran;
  }

  const grove = openGrove(env, HOOK_LOCK_TIMEOUT_MS);
  const unsaved = new Map<string, ProxyStep>();
  return {
    grove,
    steps: () => ({ db: grove.db, unsaved }),
    isStartedByHand: !onDemand,
    now,
    awake,
    log: (line) => void (isFirstTime(line) && log(line)),
    fault(error) {
      const line = `The traffic goes on, but Grove failed: ${errorMessage(error)}`;
      if (!isFirstTime(line)) return;
      log(line);
      logFault(env, 'proxy', error);
    },
  };
}
