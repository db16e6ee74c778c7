import type { Database, OpenOptions } from '../base/database';
import type { Env } from '../base/paths';
import { loadSettings, type Settings } from '../base/settings';
import { openChat } from '../chat/store';
import { openStore } from './store';

/** What one process holds of Grove. */
export interface Grove {
  readonly env: Env;
  /** Opened at first use, so a broken store fails only the work that needs it. */
  readonly db: Database;
  readonly chat: Database;
  /** Whether `db` is open, so that using it opens nothing. */
  readonly isOpen: boolean;
  /** See `OpenOptions`. */
  readonly isShortLived?: boolean;
  /** Read anew each time, so that a long-lived process sees `grov pause` at once. */
  settings(): Settings;
  close(): void;
  /** See `Database.leaveOpenUntilExit`. */
  leaveOpenUntilExit(): void;
}

/** `lockTimeoutMs` is how long to wait for a locked store, in milliseconds. `fixed` beats the user's settings. */
export function openGrove(env: Env, lockTimeoutMs?: number, fixed?: Partial<Settings>, options?: OpenOptions): Grove {
  let db: Database | undefined;
  let chat: Database | undefined;
  function end(method: 'close' | 'leaveOpenUntilExit'): void {
    // Deferred writes are made now, and may ask for their store: a second connection would wait for the first.
    try {
      db?.[method]();
    } finally {
      try {
        chat?.[method]();
      } finally {
        db = chat = undefined;
      }
    }
  }
  return {
    env,
    get db() {
      db ??= openStore(env, lockTimeoutMs, options);
      return db;
    },
    get chat() {
      chat ??= openChat(env, lockTimeoutMs);
      return chat;
    },
    get isOpen() {
      return !!db;
    },
    isShortLived: options?.isShortLived,
    settings: () => ({ ...loadSettings(env), ...fixed }),
    close: () => end('close'),
    leaveOpenUntilExit: () => end('leaveOpenUntilExit'),
  };
}
