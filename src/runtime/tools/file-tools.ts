import { accessSync, constants, readFileSync, statSync } from 'node:fs';
import { structuredPatch } from 'diff';
import * as z from 'zod';
import type { FileChange } from '../../base/events';
import { hunkBetween } from '../../base/hunks';
import { estimateTokens, plural } from '../../base/text';
import { planEdit } from '../files/plan-edit';
import { reviseParts, reviseWhole } from '../files/revise';
import { saveFile } from '../files/save-file';
import { openSeenFiles, type SeenFiles } from '../files/seen-files';
import { decodeFile, encodeFile, plainText, type TextFile } from '../files/text-file';
import type { Run } from '../run-store';
import { defineAgentTool, type ParsedInput } from './define-agent-tool';
import type { AgentTool } from './tool';
import { resolveInWorkspace, type Workspace, whyProtected } from './workspace';

const MAX_FILE_BYTES = 32 * 1024 * 1024;
const DEFAULT_LINES = 2000;
/** Room for the notes after the lines that `read` shows. */
const NOTE_TOKENS = 45;

type OpenFile = TextFile & { bytes: Buffer };

/** Undefined if there is no such file. */
function openFile(real: string, path: string): OpenFile | undefined {
  const stats = statSync(real, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error(`${path} is not a file. Use glob to list a folder.`);
  if (stats.size > MAX_FILE_BYTES) throw new Error(`${path} is larger than 32 MB. Use grep.`);
  const bytes = readFileSync(real);
  const file = decodeFile(bytes);
  if (!file) throw new Error(`${path} is binary, not text.`);
  return { ...file, bytes };
}

function requireFile(file: OpenFile | undefined, path: string): OpenFile {
  if (!file) throw new Error(`There is no file ${path}.`);
  return file;
}

const read = (workspace: Workspace, seen: SeenFiles) =>
  defineAgentTool({
    name: 'read',
    description: 'Read a text file. offset is the first line, limit the number of lines.',
    input: { path: z.string(), offset: z.number().optional(), limit: z.number().optional() },
    readOnly: true,
    run({ path, offset = 1, limit = DEFAULT_LINES }, { tokens }) {
      const real = resolveInWorkspace(workspace, path);
      const file = requireFile(openFile(real, path), path);
      const { lines } = file;
      if (lines.length === 0) return 'The file is empty.';
      const start = Math.max(1, Math.floor(offset));
      if (start > lines.length) throw new Error(`${path} has only ${plural(lines.length, 'line')}.`);
      let left = tokens - NOTE_TOKENS;
      const shown = lines.slice(start - 1, start - 1 + Math.max(1, limit)).filter((line, at) => {
        left -= estimateTokens(`${start + at}\t${line}\n`);
        return at === 0 || left >= 0;
      });
      const next = start + shown.length;
      const numbered = shown.map((line, at) => `${start + at}\t${line}`);
      if (file.legacy.size > 0) numbered.push('[Not UTF-8. Shown as Windows-1252.]');
      if (next <= lines.length)
        numbered.push(`[The file has ${plural(lines.length, 'line')}. Go on with offset ${next}.]`);
      const text = numbered.join('\n');
      // Only a single line can be too long, and the model then gets its two ends.
      const clipped = estimateTokens(text) > tokens ? start - 1 : undefined;
      return {
        text,
        reads: [{ path: real, start, text: shown.join('\n') }],
        onStored: () => seen.noteRead(real, file, start - 1, clipped ?? next - 1, clipped),
      };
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

/** What a change adds and removes, wherever in the file that is by now. */
const gistOf = ({ path, hunks = [] }: FileChange) =>
  [path, ...hunks.flatMap(({ lines }) => lines.filter((line) => line[0] !== ' '))].join('\n');

function requireWritable(real: string, path: string): void {
  try {
    accessSync(real, constants.W_OK);
    // The superuser has access to any file, but one that is marked read-only is still meant to be left alone.
    if (statSync(real).mode & 0o222) return;
  } catch {
    // Refused below.
  }
  throw new Error(`${path} is read-only. Nothing was written.`);
}

function requireWellFormed(text: string): void {
  if (!text.isWellFormed()) throw new Error('The text has half of a surrogate pair, which a file cannot hold.');
}

interface Rewrite {
  bytes: Buffer;
  /** Added to the result. */
  remark?: string;
  /** Records what the model knows of the file once it is written. */
  noteSeen(after: TextFile): void;
}

/** A tool that gives a file new text. `rewrite` runs again after the approval, since the file may have changed. */
function defineWritingTool<Shape extends z.ZodRawShape>(
  workspace: Workspace,
  tool: { name: string; description: string; input: Shape },
  getPath: (input: ParsedInput<Shape>) => string,
  rewrite: (input: ParsedInput<Shape>, real: string, file: OpenFile | undefined) => Rewrite,
): AgentTool {
  const plan = (input: ParsedInput<Shape>) => {
    const path = getPath(input);
    const real = resolveInWorkspace(workspace, path, 'write');
    // A hook or config written into .git would later be run by git, outside any sandbox.
    if (/[\\/]\.git([\\/]|$)/i.test(real)) throw new Error(`${path} is one of git's own files. Use git.`);
    const before = openFile(real, path);
    if (before) requireWritable(real, path);
    const rewritten = rewrite(input, real, before);
    const after = decodeFile(rewritten.bytes);
    const newText = after ? plainText(after) : rewritten.bytes.toString();
    return {
      ...rewritten,
      real,
      before,
      after,
      change: describeChange(real, before ? plainText(before) : '', newText),
    };
  };
  // Calls that write run one at a time, each straight after its preview.
  let previewed: { bytes?: Buffer; change: FileChange } | undefined;
  return defineAgentTool({
    ...tool,
    preview(input) {
      const { before, change } = plan(input);
      previewed = { bytes: before?.bytes, change };
      return { changes: [change], needsPerson: whyProtected(workspace, getPath(input)) };
    },
    run(input) {
      const path = getPath(input);
      const { real, before, after, bytes, change, remark = '', noteSeen } = plan(input);
      const approved = previewed;
      previewed = undefined;
      const isSameFile = approved?.change.path === real && before && approved.bytes?.equals(before.bytes);
      if (approved && !isSameFile && gistOf(approved.change) !== gistOf(change))
        throw new Error(`${path} changed while this call waited. Nothing was written. Read it again.`);
      const isUnchanged = before?.bytes.equals(bytes);
      if (!isUnchanged) saveFile(real, before?.bytes, bytes);
      if (after) noteSeen(after);
      if (isUnchanged) return `${path} already has this text. Its line endings and encoding are always kept.`;
      return { text: `Wrote ${path}.${remark}`, changes: [change] };
    },
  });
}

const write = (workspace: Workspace, seen: SeenFiles) =>
  defineWritingTool(
    workspace,
    {
      name: 'write',
      description: 'Create a file, or replace all of one you have read.',
      input: { path: z.string(), content: z.string() },
    },
    ({ path }) => path,
    ({ path, content }, real, file) => {
      requireWellFormed(content);
      const isVerbatim = !file?.bytes.length || seen.isOwn(real, file);
      const noteSeen = (after: TextFile) => seen.noteWrite(real, after, isVerbatim);
      if (!file || isVerbatim) return { bytes: Buffer.from(content), noteSeen };
      const revision = reviseWhole(file, content);
      const losesNothing = file.lines.length === 0 || plainText(revision) === plainText(file);
      const unseen = losesNothing ? undefined : seen.whyUnseen(real, file, path);
      if (unseen) throw new Error(`Not written. ${unseen}`);
      return { bytes: encodeFile(file, revision), noteSeen };
    },
  );

const edit = (workspace: Workspace, seen: SeenFiles) =>
  defineWritingTool(
    workspace,
    {
      name: 'edit',
      description: 'Replace exact text in a file. old must occur once, unless all is set.',
      input: { path: z.string(), old: z.string(), new: z.string(), all: z.boolean().optional() },
    },
    ({ path }) => path,
    // An edit replaces only the text that it quotes, so the file need not have been read.
    (input, real, found) => {
      const file = requireFile(found, input.path);
      for (const text of [input.old, input.new]) requireWellFormed(text);
      const { replacements, looseAt } = planEdit(file, input);
      const revision = reviseParts(file, replacements);
      return {
        bytes: encodeFile(file, revision),
        remark: looseAt ? ` old matched at line ${looseAt} apart from spacing or quotes; the file's were kept.` : '',
        noteSeen: (after) => seen.noteEdit(real, file, after, revision.origins),
      };
    },
  );

export function fileTools(workspace: Workspace, run: Run): AgentTool[] {
  const seen = openSeenFiles(run);
  return [read, write, edit].map((define) => define(workspace, seen));
}
