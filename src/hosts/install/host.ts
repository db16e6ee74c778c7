import type { Env } from '../../base/paths';
import type { ConfigEdit, ConfigEntry } from './entries';
import type { ConfigFormat } from './format';
import type { HookLauncher } from './hook-entries';

export interface ConfigFile {
  path: string;
  format: ConfigFormat;
  entries: ConfigEntry[];
  /** Removes what Grove's entries replace, just before they are added. */
  cleanUp?(text: string): ConfigEdit | Promise<ConfigEdit>;
  /** Whether the host itself accepts a text, if it is stricter than `format`. */
  accepts?(text: string): boolean;
  /**
   * Set for a file that is not the host's own config, and so does not show that it is wired. A `guide` is text for the
   * model, which hosts may share. A `seed` is a chat state file, which the user is expected to change.
   */
  kind?: 'guide' | 'seed';
}

export interface Host {
  name: string;
  title: string;
  folder(env: Env): string;
  /** The host counts as installed if one of these exists; by default, its folder. */
  markerPaths?(env: Env): string[];
  /** It also counts as installed if this is on the PATH. */
  program?: string;
  /** In the order of writing: the MCP server comes before the hooks that call it. */
  files(env: Env): ConfigFile[];
  /** Its hooks for any way of launching Grove. Only for hosts that have a plugin, whose files are made from this. */
  hooks?(launch: HookLauncher): ConfigEntry[];
  /** What the user must know once the wiring has changed. */
  afterWiring?: string;
  /** What the user must know if removing Grove's hooks has moved theirs. */
  afterShift?: string;
}
