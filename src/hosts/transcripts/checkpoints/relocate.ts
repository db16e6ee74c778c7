// Rewrites a session's events as if it had run in this clone.

import { join, sep } from 'node:path';
import type { SessionEvent, ToolUse } from '../../../base/events';
import { escapeRegExp } from '../../../base/text';
import { pathBelow, portablePath, spellings } from './foreign-paths';

/** The Entire CLI puts this in place of whatever looks like a secret, which a long file name may. */
const REDACTED = 'REDACTED';

/**
 * `roots` are the session's checkouts, longest first, and each becomes `here`. The code in reads and changes is left as
 * it is, since pins are hashes of it. `keepsCwd` picks the folders outside the roots that must not be replaced by
 * `here`.
 */
export function createRelocator(
  roots: readonly string[],
  here: string,
  keepsCwd: (folder: string) => boolean,
): (event: SessionEvent) => SessionEvent {
  const anyRoot = roots.flatMap(spellings).map(escapeRegExp).join('|');
  const inText = new RegExp(`(?<![\\w./-])(?:${anyRoot})(?![\\w-]|\\.\\w)((?:\\\\[\\w.@-]+)*)`, 'g');
  const relocateText = (text: string) =>
    anyRoot ? text.replace(inText, (_, windowsTail: string) => here + windowsTail.replaceAll('\\', sep)) : text;

  function inClone(path: string): string | undefined {
    const below = roots.map((root) => pathBelow(root, path)).find((inside) => inside !== undefined);
    return below === undefined ? undefined : join(here, below);
  }

  /** A path outside the roots stays outside, where it may still be in an excluded folder. */
  const outside = (path: string) => (sep === '\\' ? path.replace(/^\/(?=[A-Z]:)/, '') : path);

  function relocateTool(tool: ToolUse, cwd: string): ToolUse {
    const relocate = (path?: string) => inClone(portablePath(cwd, path)) ?? outside(portablePath(cwd, path));
    const isNamed = ({ path }: { path: string }) => !path.includes(REDACTED);
    return {
      ...tool,
      reads: tool.reads?.filter(isNamed).map((read) => ({ ...read, path: relocate(read.path) })),
      changes: tool.changes?.filter(isNamed).map((change) => ({
        ...change,
        path: relocate(change.path),
        movedTo: change.movedTo && relocate(change.movedTo),
      })),
      folder: relocate(tool.folder),
      command: tool.command && relocateText(tool.command),
      output: tool.output && relocateText(tool.output),
      error: tool.error && relocateText(tool.error),
    };
  }

  return (event) => {
    const folder = portablePath(event.cwd);
    // Any other folder would make the memory another project's.
    const cwd = inClone(folder) ?? (keepsCwd(outside(folder)) ? outside(folder) : here);
    if ('tool' in event) return { ...event, cwd, tool: relocateTool(event.tool, event.cwd) };
    return 'text' in event && event.text ? { ...event, cwd, text: relocateText(event.text) } : { ...event, cwd };
  };
}
