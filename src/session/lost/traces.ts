// What a transcript shows of folders that no longer exist.
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { normaliseRemote } from '../../base/checkout';
import type { SessionEvent } from '../../base/events';
import { realPath } from '../../base/files';
import { joinPath, splitArguments, withGitSubcommand } from '../../base/shell/command';
import { parseShell } from '../../base/shell/parse';
import { startFolder } from '../../base/shell/paths';

const MAX_PATHS = 2000;
const MAX_LINES_A_FILE = 20;
/** A shorter line is in too many files to show anything. */
const MIN_LINE_LENGTH = 12;
const MAKES_CHECKOUT = /\bgit\b.*\b(?:worktree +(?:add|move|remove)|clone)\b/;
const VALUE_OPTIONS = 'b B o c j reason branch origin depth reference config filter jobs template'.split(' ');

/** A checkout that a command made, moved or removed. */
export interface Declared {
  root: string;
  /** For a worktree, where the command ran. */
  from?: string;
  branch?: string;
  /** For a clone. */
  url?: string;
}

export interface Traces {
  /** The folders that the session ran in and that still exist. */
  standing: Set<string>;
  /** The others, with the branch that each was on. */
  folders: Map<string, string | undefined>;
  /** The files that it used in folders that are gone, with some of the lines that it added to each. */
  files: Map<string, string[]>;
  /** For a folder that is gone, the remote that the transcript names. */
  remotes: Map<string, string>;
  declared: Declared[];
}

const usedFiles = (event: SessionEvent) =>
  event.type === 'afterTool' && !event.tool.failed ? [...(event.tool.reads ?? []), ...(event.tool.changes ?? [])] : [];

const workingFolder = (event: SessionEvent) => resolve(event.cwd, ('tool' in event && event.tool.folder) || '');

/** Whether an event may have happened in a checkout that is gone. Remembers the folders that it has looked for. */
export function lossDetector(): (event: SessionEvent) => boolean {
  const standing = new Set<string>();
  const isMissing = (folder: string) => !standing.has(folder) && !(existsSync(folder) && standing.add(folder));
  return (event) =>
    (event.type === 'afterTool' && MAKES_CHECKOUT.test(event.tool.command?.slice(0, 2000) ?? '')) ||
    [event.cwd, workingFolder(event), ...usedFiles(event).map(({ path }) => dirname(resolve(event.cwd, path)))].some(
      isMissing,
    );
}

function declaredBy(script: string, cwd: string): Declared[] {
  const commands = (MAKES_CHECKOUT.test(script.slice(0, 2000)) && parseShell(script)) || [];
  const start = startFolder(commands, cwd);
  return commands.map(withGitSubcommand).flatMap(({ program, args, folder }): Declared[] => {
    const { options, operands } = splitArguments(args, VALUE_OPTIONS);
    const [first, second, third] = operands;
    const rootAt = (word: typeof first) =>
      [joinPath(folder, word) ?? []].flat().map((path) => realPath(resolve(start, path)));
    if (program === 'git clone' && first?.isLiteral) {
      const name = { text: /([^/:]*?)(?:\.git)?\/*$/.exec(first.text.slice(-300))?.[1] ?? '', isLiteral: true };
      return rootAt(second ?? name).map((root) => ({ root, from: resolve(start, folder ?? ''), url: first.text }));
    }
    if (program !== 'git worktree' || folder === undefined || !/^(?:add|move|remove)$/.test(first?.text ?? ''))
      return [];
    const roots = [...rootAt(second), ...(first?.text === 'move' ? rootAt(third) : [])];
    const branch = (options.get('b') ?? options.get('B'))?.text;
    return roots.map((root) => ({ root, from: realPath(resolve(start, folder)), branch }));
  });
}

export async function collectTraces(events: AsyncIterable<SessionEvent>): Promise<Traces> {
  const traces: Traces = {
    standing: new Set(),
    folders: new Map(),
    files: new Map(),
    remotes: new Map(),
    declared: [],
  };
  const { standing, folders, files, remotes, declared } = traces;
  const seen = new Set<string>();
  for await (const event of events) {
    for (const folder of [event.cwd, workingFolder(event)]) {
      if (seen.has(folder) || seen.add(folder).size > MAX_PATHS) continue;
      if (existsSync(folder)) standing.add(realPath(folder));
      else folders.set(realPath(folder), folder === event.cwd ? event.branch : undefined);
      if (folder === event.cwd && event.remote) remotes.set(realPath(folder), normaliseRemote(event.remote));
    }
    for (const file of usedFiles(event)) {
      const named = resolve(event.cwd, file.path);
      if (files.size >= MAX_PATHS || existsSync(dirname(named))) continue;
      const path = realPath(named);
      const added = ('hunks' in file ? file.hunks : [])
        .flatMap(({ lines }) => lines.flatMap((line) => (line[0] === '+' ? line.slice(1).trim() : [])))
        .filter(({ length }) => length >= MIN_LINE_LENGTH);
      files.set(path, [...(files.get(path) ?? []), ...added].slice(-MAX_LINES_A_FILE));
    }
    if (event.type === 'afterTool' && event.tool.command && declared.length < MAX_PATHS)
      declared.push(...declaredBy(event.tool.command, workingFolder(event)));
  }
  return traces;
}
