// One request to a model, as far as Grove understands it.
import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { findCheckout } from '../base/checkout';
import { checkoutProject } from '../session/clone-project';
import type { Grove } from '../session/grove';
import type { LiveSession } from '../session/live-sessions';
import { isExcluded } from '../session/places';
import type { OutlineEntry } from './outline';
import type { StepAncestry } from './steps';

/** The host of every session that the proxy alone knows. */
export const PROXY_HOST_NAME = 'proxy';

/** Holds none of the request's bytes, since it lasts as long as the reply does. */
export interface Exchange extends StepAncestry {
  entries: OutlineEntry[];
  isAuxiliary: boolean;
  /** Whether the provider may keep the reply, so that the next request need not repeat it. */
  isStored: boolean;
  /** Whether the model has Grove's chat tools. */
  canChat?: boolean;
  /** The session's record, if it came through another adapter. */
  hooked?: LiveSession;
  /** The client's folder, if it states one that exists here. */
  cwd?: string;
}

export const hookedSession = ({ db }: Grove, session: string): LiveSession | undefined =>
  db.get('SELECT * FROM live_sessions WHERE session = ? AND host != ?', session, PROXY_HOST_NAME);

export function localFolder(path: string | undefined): string | undefined {
  try {
    return path && isAbsolute(path) && statSync(path).isDirectory() ? path : undefined;
  } catch {
    // Whatever is wrong with the path, the conversation must still be followed, and its injections replayed.
    return undefined;
  }
}

export function findExchangeProject(grove: Grove, { hooked, cwd }: Exchange): string | undefined {
  if (hooked || !cwd || isExcluded(cwd, grove.env, grove.settings())) return hooked?.project || undefined;
  const checkout = findCheckout(cwd, grove.env);
  return checkout && checkoutProject(grove.db, checkout);
}
