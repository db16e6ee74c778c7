// A record of what an agent did. It holds no file content and no output, and is all that the judging model sees.
import { resolve } from 'node:path';
import type { FileChange, ToolUse } from '../base/events';
import { withoutPrivate } from '../base/redact';
import { shellEffect } from '../base/shell/effects';
import { parseShell } from '../base/shell/parse';
import { changedPaths } from '../base/shell/paths';

export interface Action {
  /** `other` is any other tool by its name, or in `grov drift-test` a description. */
  kind: 'read' | 'edit' | 'delete' | 'run' | 'other';
  /** A path, a command's first line, or a name. */
  subject: string;
  /** Lines added and removed. */
  size?: [added: number, removed: number];
  /** Hashes of the lines that an edit removed and of those that it added, to notice when it is undone. */
  swap?: [from: number, to: number];
  /** The files that a command has changed, as far as its text tells. */
  paths?: string[];
  /** It is a command that changes nothing. */
  readOnly?: boolean;
  failed?: boolean;
  /** The judge found that it does not serve the request. */
  strayed?: boolean;
}

const MAX_COMMAND_PATHS = 50;

function hashLines(lines: readonly string[]): number {
  let hash = 0;
  for (const line of lines) {
    for (let at = 1; at < Math.min(line.length, 200); at++) hash = (Math.imul(hash, 31) + line.charCodeAt(at)) | 0;
    hash = (Math.imul(hash, 31) + line.length) | 0;
  }
  return hash;
}

export function changeAction(subject: string, { hunks, deleted }: Pick<FileChange, 'hunks' | 'deleted'>): Action {
  if (deleted) return { kind: 'delete', subject };
  const side = (sign: string) => hunks.flatMap(({ lines }) => lines.filter((line) => line[0] === sign));
  const added = side('+');
  const removed = side('-');
  if (added.length + removed.length === 0) return { kind: 'edit', subject };
  return { kind: 'edit', subject, size: [added.length, removed.length], swap: [hashLines(removed), hashLines(added)] };
}

export const changesFile = ({ kind }: Action): boolean => kind === 'edit' || kind === 'delete';

/** `subject` is the command's redacted first line. `storedPath` turns an absolute path into the form that is stored. */
export function commandAction(
  subject: string,
  { command = '', folder = '', failed }: Pick<ToolUse, 'command' | 'folder' | 'failed'>,
  cwd: string,
  storedPath: (path: string) => string,
): Action {
  const commands = parseShell(withoutPrivate(command));
  const changed = failed ? [] : changedPaths(commands, resolve(cwd, folder)).slice(0, MAX_COMMAND_PATHS);
  const paths = changed.length > 0 ? changed.map(({ path }) => storedPath(path)) : undefined;
  return { kind: 'run', subject, paths, readOnly: shellEffect(commands) === 'read-only' || undefined, failed };
}

export const pathsChanged = (action: Action): string[] =>
  changesFile(action) ? [action.subject] : (action.paths ?? []);

export function describeAction({ kind, subject, size, failed }: Action, quote: (text: string) => string): string {
  const verb = { read: 'read', edit: 'edited', delete: 'deleted', run: 'ran', other: 'did' }[kind];
  return `${verb} ${quote(subject)}${size ? ` (+${size[0]} -${size[1]} lines)` : ''}${failed ? ' (failed)' : ''}`;
}
