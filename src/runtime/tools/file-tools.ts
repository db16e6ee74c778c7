import { isUtf8 } from 'node:buffer';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { structuredPatch } from 'diff';
import writeAtomically from 'write-file-atomic';
import * as z from 'zod';
import type { FileChange } from '../../base/events';
import { hunkBetween, splitLines } from '../../base/hunks';
import { escapeRegExp, estimateTokens, plural } from '../../base/text';
import { defineAgentTool, type ParsedInput } from './define-agent-tool';
import type { AgentTool } from './tool';
import { resolveInWorkspace, type Workspace, whyProtected } from './workspace';

const MAX_FILE_BYTES = 32 * 1024 * 1024;
const DEFAULT_LINES = 2000;

/** Undefined if there is no such file. */
function readBytes(real: string, path: string): Buffer | undefined {
  const stats = statSync(real, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error(`${path} is not a file. Use glob to list a folder.`);
  if (stats.size > MAX_FILE_BYTES) throw new Error(`${path} is larger than 32 MB. Use grep.`);
  return readFileSync(real);
}

function readExisting(real: string, path: string): Buffer {
  const bytes = readBytes(real, path);
  if (!bytes) throw new Error(`There is no file ${path}.`);
  if (bytes.subarray(0, 8000).includes(0)) throw new Error(`${path} is binary or UTF-16, not UTF-8 text.`);
  return bytes;
}

const read = (workspace: Workspace) =>
  defineAgentTool({
    name: 'read',
    description: 'Read a text file. offset is the first line, limit the number of lines.',
    input: { path: z.string(), offset: z.number().optional(), limit: z.number().optional() },
    readOnly: true,
    run({ path, offset = 1, limit = DEFAULT_LINES }, { tokens }) {
      const real = resolveInWorkspace(workspace, path);
      const text = new TextDecoder().decode(readExisting(real, path));
      if (!text) return 'The file is empty.';
      const lines = splitLines(text);
      const start = Math.max(1, Math.floor(offset));
      if (start > lines.length) throw new Error(`${path} has only ${plural(lines.length, 'line')}.`);
      let left = tokens - 30;
      const shown = lines.slice(start - 1, start - 1 + Math.max(1, limit)).filter((line, at) => {
        left -= estimateTokens(line) + 2;
        return at === 0 || left >= 0;
      });
      const next = start + shown.length;
      const numbered = shown.map((line, at) => `${start + at}\t${line}`);
      if (next <= lines.length)
        numbered.push(`[The file has ${plural(lines.length, 'line')}. Go on with offset ${next}.]`);
      return { text: numbered.join('\n'), reads: [{ path: real, start, text: shown.join('\n') }] };
    },
  });

function describeChange(path: string, before: string, after: string): FileChange {
  const options = { context: 2, timeout: 500, stripTrailingCr: true };
  const hunks = structuredPatch('', '', before, after, '', '', options)?.hunks;
  if (!hunks) return { path, hunks: [hunkBetween(before, after, 1)] };
  return {
    path,
    hunks: hunks.map(({ newStart, lines }) => ({ start: newStart, lines: lines.filter((line) => line[0] !== '\\') })),
  };
}

/** A tool that gives a file new text. `rewrite` runs again after the approval, since the file may have changed. */
function defineWritingTool<Shape extends z.ZodRawShape>(
  workspace: Workspace,
  tool: { name: string; description: string; input: Shape },
  getPath: (input: ParsedInput<Shape>) => string,
  rewrite: (input: ParsedInput<Shape>, real: string) => { before: string; after: string },
): AgentTool {
  const plan = (input: ParsedInput<Shape>) => {
    const real = resolveInWorkspace(workspace, getPath(input), 'write');
    // A hook or config written into .git would later be run by git, outside any sandbox.
    if (/[\\/]\.git([\\/]|$)/i.test(real)) throw new Error(`${getPath(input)} is one of git's own files. Use git.`);
    const { before, after } = rewrite(input, real);
    return { real, after, changes: [describeChange(real, before, after)] };
  };
  return defineAgentTool({
    ...tool,
    preview: (input) => ({ changes: plan(input).changes, needsPerson: whyProtected(workspace, getPath(input)) }),
    async run(input) {
      const { real, after, changes } = plan(input);
      mkdirSync(dirname(real), { recursive: true });
      await writeAtomically(real, after);
      return { text: `Wrote ${getPath(input)}.`, changes };
    },
  });
}

const write = (workspace: Workspace) =>
  defineWritingTool(
    workspace,
    {
      name: 'write',
      description: 'Create a file, or replace all of it.',
      input: { path: z.string(), content: z.string() },
    },
    ({ path }) => path,
    ({ path, content }, real) => ({ before: readBytes(real, path)?.toString() ?? '', after: content }),
  );

const edit = (workspace: Workspace) =>
  defineWritingTool(
    workspace,
    {
      name: 'edit',
      description: 'Replace exact text in a file. old must occur once, unless all is set.',
      input: { path: z.string(), old: z.string(), new: z.string(), all: z.boolean().optional() },
    },
    ({ path }) => path,
    (input, real) => {
      const bytes = readExisting(real, input.path);
      if (!isUtf8(bytes)) throw new Error(`${input.path} is not UTF-8, and an edit would damage it.`);
      if (!input.old) throw new Error('old is empty. Use write to create a file.');
      const before = bytes.toString();
      // The model reads and writes LF, even if the file has CRLF.
      const pattern = escapeRegExp(input.old).replace(/\r?\n/g, '\\r?\\n');
      const pieces = before.split(new RegExp(pattern));
      if (pieces.length === 1) throw new Error(`old does not occur in ${input.path}. Read the file again.`);
      if (pieces.length > 2 && !input.all) {
        throw new Error(`old occurs ${pieces.length - 1} times in ${input.path}. Add context to it, or set all.`);
      }
      const ending = /\r?\n/.exec(before)?.[0];
      return { before, after: pieces.join(ending ? input.new.replace(/\r?\n/g, ending) : input.new) };
    },
  );

export const fileTools = (workspace: Workspace): AgentTool[] => [read(workspace), write(workspace), edit(workspace)];
