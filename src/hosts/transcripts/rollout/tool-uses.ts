// Commands and patches as a rollout records them, in Codex's own events or in what it exchanged with the model.
import { posix, win32 } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { FileChange, ToolUse } from '../../../base/events';
import { hunkBetween, parseHunks } from '../../../base/hunks';
import { asArray, asNumber, asObject, asString, type JsonObject, tryParse } from '../../../base/json';
import { parseShell } from '../../../base/shell/parse';
import { scriptFromArgv } from '../../../base/shell/quote';
import { parsePatch } from '../../dialects/codex-tools';
import { shellReads } from '../../dialects/shell-reads';
import { isWindowsPath } from '../checkpoints/foreign-paths';

export interface Command {
  script: string;
  /** Empty for the session's own folder. */
  folder: string;
}

export interface Outcome {
  output?: string;
  /** Undefined while it runs, and if it was interrupted. */
  failed?: boolean;
  /** The id by which the model can ask for the rest of a command that is still running. */
  process?: string;
}

const PATCH_APPLIED = /Success\. Updated the following files/;
/** With no exit code, these say that a command was refused, or failed in the sandbox. */
const NOT_RUN = /^(?:\w+ failed|failed |error|execution error)|rejected/i;
const REPEATED_COMMAND = /^exec_command failed for `.*?`: /s;

/** Empty for a `file:` URL that is not valid on this system. */
function toFolderPath(cwd: string): string {
  try {
    return cwd.startsWith('file:') ? fileURLToPath(cwd) : cwd;
  } catch {
    return '';
  }
}

/** A checkpoint may come from Windows, whatever system reads it. */
const inFolder = (folder: string, path: string) =>
  win32.isAbsolute(path) ? path : (isWindowsPath(folder) ? win32 : posix).join(folder, path);

/** From an event, or from the arguments of any of the shell tools that Codex has had. */
export function toCommand({ cmd, command = cmd, cwd, workdir, working_directory }: JsonObject): Command {
  const words = asArray(command).flatMap((word) => asString(word) ?? []);
  return {
    script: asString(command) ?? scriptFromArgv(words),
    folder: toFolderPath(asString(cwd ?? workdir ?? working_directory) ?? ''),
  };
}

/** Reads what the model was told of a call: JSON, or lines such as `Exit code: 1` above the output. */
export function parseOutcome(text: string): Outcome {
  const json = asObject(text.startsWith('{') && tryParse(text));
  const reported = asNumber(asObject(json.metadata).exit_code ?? json.exit_code);
  if (typeof json.output === 'string')
    return { output: json.output, failed: reported === undefined ? undefined : reported !== 0 };
  const end = /^Output:(?:\n|$)/m.exec(text);
  if (!end) return { output: text.replace(REPEATED_COMMAND, ''), failed: NOT_RUN.test(text) || undefined };
  const head = text.slice(0, end.index);
  const code = /^(?:Exit code:|Process exited with code) (-?\d+)$/m.exec(head)?.[1];
  return {
    output: text.slice(end.index + end[0].length),
    failed: code === undefined ? undefined : code !== '0',
    process: /^Process running with session ID (\d+)$/m.exec(head)?.[1],
  };
}

function commandUse({ script, folder }: Command, { output, failed }: Outcome): ToolUse {
  const reads = shellReads(script, failed === false ? output : undefined);
  return {
    name: 'Bash',
    command: script,
    folder,
    reads: reads.map((read) => ({ ...read, path: inFolder(folder, read.path) })),
    failed,
    output,
    error: failed ? output : undefined,
  };
}

/** A patch as the model wrote it, which has no line numbers. */
export function patchUse(patch: string, folder: string, { output = '' }: Outcome): ToolUse {
  const changes = parsePatch(patch).map((change) => ({
    ...change,
    path: inFolder(folder, change.path),
    movedTo: change.movedTo && inFolder(folder, change.movedTo),
  }));
  return { name: 'apply_patch', changes, failed: !PATCH_APPLIED.test(output) };
}

/** The patches that a script gives to `apply_patch`, and the script itself if it does more than that. */
export function shellUses(command: Command, outcome: Outcome): ToolUse[] {
  const commands = (/apply_?patch/.test(command.script) && parseShell(command.script)) || [];
  const patches = commands.flatMap(({ program, args, stdin, folder }) =>
    /^apply_?patch$/.test(program) && folder !== undefined
      ? patchUse(args[0]?.text ?? stdin ?? '', inFolder(command.folder, folder), outcome)
      : [],
  );
  const isOnlyPatches =
    patches.length > 0 && commands.filter(({ program }) => program !== 'cd').length === patches.length;
  return isOnlyPatches ? patches : [...patches, commandUse(command, outcome)];
}

export function commandEventUses(event: JsonObject): ToolUse[] {
  const code = asNumber(event.exit_code);
  const failed = event.status === 'declined' || (code === undefined ? undefined : code !== 0);
  return shellUses(toCommand(event), { output: asString(event.aggregated_output), failed });
}

function toFileChange(path: string, value: unknown): FileChange {
  const change = asObject(value);
  if (change.type === 'delete') return { path, hunks: [], deleted: true };
  if (change.type === 'add') return { path, hunks: [hunkBetween('', asString(change.content) ?? '', 1)] };
  return {
    path,
    hunks: parseHunks((asString(change.unified_diff) ?? '').split('\n')),
    movedTo: asString(change.move_path),
  };
}

export const patchEventUse = ({ changes, status, success }: JsonObject): ToolUse => ({
  name: 'apply_patch',
  changes: Object.entries(asObject(changes)).map(([path, change]) => toFileChange(path, change)),
  failed: status === undefined ? success !== true : status !== 'completed',
});
