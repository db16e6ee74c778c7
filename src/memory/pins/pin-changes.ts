// Pins for changed lines. Every hash is of the text in the diff. The current file is used only to count copies of that
// text: without the count, a line added next to an identical one would still seem to be there after a revert.

import type { Hunk } from '../../base/events';
import { CodeText } from './code-text';
import { decorates } from './form';
import { isSameForm, type Setting, settingOf, withMarks, withoutScopes, withUsedScopes } from './marks';
import { type Block, type FilePin, isLineNumber, spanHash, spanLength, type TokenSpan } from './pin';
import { changesNesting } from './scopes';
import { type CurrentFile, commentedParts, type PinnedLine, pinIndent, surroundingsFor } from './surroundings';
import { indentWidth, type Syntax, syntaxForPath } from './syntax';

const CONTEXT_LINES = 3;
/** An insertion of this many lines is assumed to have no duplicate in its file. */
const LONG_INSERTION = 5;
/**
 * In an insertion of this many lines, copies are counted only where they are whole lines, which takes
 * far less time.
 */
const BULK_INSERTION = 100;
/** A line gets no pin if it is still not distinctive together with this many neighbours. */
const MAX_NEIGHBOURS = 30;

/** A file has each of its imports once, and formatters sort them. The last form is Go's. */
const IMPORT = /^(?:(?:import|use|using|#include) |from \S+ import |\t(?:\w+ )?"[\w./-]+"\s*$)/;

const UNPINNED_FILE =
  /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum|[^/]*\.lock|\.env(\.(?!example|sample)[^/]*)?|[^/]*\.(min\.js|map|pem|key))$/;

/** Lock files and built files change with every merge, and even a hash of a secret is not worth keeping. */
export const isPinnable = (path: string): boolean => !UNPINNED_FILE.test(path);

const coveringSpan = (text: CodeText, from: number, to: number): TokenSpan | undefined => {
  const span = text.isDistinctive(from, to) ? text.span(from, to) : undefined;
  return span && [spanLength(span), spanHash(span), 1, ...text.lineHashes(from, to)];
};

/** The lines, with as many of their neighbours as it takes to recognise them. */
export function pinLines(text: CodeText, first: number, last = first + 1): PinnedLine | undefined {
  let from = first;
  let to = last;
  while (!text.isDistinctive(from, to)) {
    if ((from === 0 && to === text.lines.length) || first - from + to - last >= MAX_NEIGHBOURS) return undefined;
    if (from > 0 && (first - from <= to - last + 1 || to === text.lines.length)) from--;
    else to++;
  }
  const span = coveringSpan(text, from, to);
  return span && { at: first, from, span };
}

export const hasWord = (line: string | undefined): boolean => /[\w\xa1-\uffff]/.test(line ?? '');

/** A run of changed lines: those that it removed, and the position of the added ones in the new text. */
interface ChangedLines {
  removed: string[];
  from: number;
  to: number;
}

function splitIntoRuns({ lines, start }: Hunk, syntax: Syntax): { after: CodeText; runs: ChangedLines[] } {
  const after: string[] = [];
  const runs: ChangedLines[] = [];
  let run: ChangedLines | undefined;
  for (const line of lines) {
    if (line[0] === '+' || line[0] === '-') {
      if (!run) runs.push({ removed: [], from: after.length, to: after.length });
      run = runs.at(-1);
    } else run = undefined;
    if (line[0] === '-') run?.removed.push(line.slice(1));
    else if (line[0] !== '\\') after.push(line.slice(1));
    if (run) run.to = after.length;
  }
  return { after: new CodeText(after, syntax, start !== 1), runs };
}

const withCopies = ([tokens, hash, , ...lines]: TokenSpan, copies: number): TokenSpan => [
  tokens,
  hash,
  copies,
  ...lines,
];
const isIn = (text: CodeText | undefined, span: TokenSpan | undefined) =>
  !!text && !!span && text.find(span).length > 0;

/** One run of changed lines. `was` and `now` let `applyEdits` find the task's earlier pins that it has overwritten. */
export interface PinnedEdit {
  /** Undefined if its text is not distinctive enough to pin. */
  block?: Block;
  /** Hashes of the lines that it removed and of those that it added, each with the line above and the line below. */
  was: number[];
  now: number[];
  /** It opened a block comment around lines that it did not touch. */
  movesComment?: boolean;
  /** It may have changed the scopes of lines that it did not touch. This is the hash of the file as it was seen then. */
  reshapes?: number;
}

/** For two runs with the same tokens: whether they have the same lines, with different indentation. */
function isReindented(before: readonly string[], after: readonly string[]): boolean {
  const old = before.filter(hasWord);
  const next = after.filter(hasWord);
  return old.length === next.length && old.some((line, at) => indentWidth(line) !== indentWidth(next[at] ?? ''));
}

function pinRun(
  { removed, from, to }: ChangedLines,
  after: CodeText,
  start: number | undefined,
  file: CurrentFile,
  setting: Setting,
): PinnedEdit[] {
  const current = file.text;
  const above = after.lines.slice(Math.max(0, from - CONTEXT_LINES), from);
  const before = new CodeText([...above, ...removed, ...after.lines.slice(to, to + CONTEXT_LINES)], after.syntax, true);
  const oldFrom = above.length;
  const oldTo = oldFrom + removed.length;
  const gone = before.span(oldFrom, oldTo);
  const added = after.span(from, to);
  const hasSameTokens = (gone && spanHash(gone)) === (added && spanHash(added));
  const stretch = (text: CodeText, line: number) => ({ text, start: text.firstToken(line), length: added?.[0] ?? 0 });
  const isFormattingOnly = hasSameTokens && (!added || isSameForm(stretch(before, oldFrom), stretch(after, from)));
  if (isFormattingOnly && !(after.syntax.indentation && isReindented(removed, after.lines.slice(from, to)))) return [];

  const worded = after.lines.slice(from, to).flatMap((line, index) => (hasWord(line) ? from + index : []));
  const found = worded.length > 0 ? worded.map((at) => pinLines(after, at)) : [added && pinLines(after, from, to)];
  const pinned = found.filter((line) => !!line);
  const parts = [...new Map(pinned.map(({ span }) => [spanHash(span), span])).values()];
  const copiesIn = (text: CodeText | undefined, span: TokenSpan) =>
    (parts.length < BULK_INSERTION ? text?.find(span) : text?.findLines(span))?.length ?? 0;
  const expected = (span: TokenSpan) => withCopies(span, Math.max(1, copiesIn(after, span), copiesIn(current, span)));
  const counted = pinned.map((line) => ({ ...line, span: expected(line.span) }));
  const indents =
    after.syntax.indentation && counted.map((line) => pinIndent(after, line, current)).filter((indent) => !!indent);
  if (isFormattingOnly && !indents?.length) return [];

  // If the old text reappears with its context, the edit was reverted. Moving inserted lines elsewhere restores it too,
  // so for a pure insertion this check is added only when counting copies could not detect a revert.
  const oldText = coveringSpan(before, 0, before.lines.length);
  const isImport = worded.length > 0 && worded.every((at) => IMPORT.test(after.lines[at] ?? ''));
  const mayHaveDuplicate =
    parts.length < LONG_INSERTION && !isImport && (!current || (isIn(current, added) && isIn(current, oldText)));
  const guard: TokenSpan | undefined = oldText && [
    ...oldText,
    ...after.lineHashes(from - above.length, to + CONTEXT_LINES),
  ];
  const absent = gone || mayHaveDuplicate || !after.isDistinctive(from, to) ? [guard] : [];
  if (!added) absent.push(coveringSpan(before, oldFrom, oldTo));
  const isApplied = isIn(current, after.span(0, after.lines.length)) || (oldText && !isIn(current, oldText));
  const applied = current && isApplied ? current : after;
  const tolerated = (span: TokenSpan) => withCopies(span, applied.find(span).length);

  const first = isLineNumber(start) ? start + from : undefined;
  const tokens: Block = {
    lines: first === undefined ? undefined : [first, Math.max(first, first + to - from - 1)],
    whole: added && parts.length > 1 && after.isDistinctive(from, to) ? expected(added) : undefined,
    parts: parts.map(expected),
    absent: hasSameTokens ? [] : absent.filter((span) => !!span).map(tolerated),
    removed: before.lineHashes(oldFrom, oldTo),
    commented: commentedParts(after, counted, file),
    indents,
  };
  const block = withMarks(tokens, { excerpt: after, from, to, lines: counted }, setting, file);
  const isRecognisable = block.parts.length > 0 || (!added && block.absent.length > 0);
  const top = before.lineHashes(0, oldFrom).at(-1) ?? 0;
  const bottom = before.lineHashes(oldTo, before.lines.length)[0] ?? 0;
  const was = [top, ...block.removed, bottom];
  const now = [top, ...after.lineHashes(from, to), bottom];
  const movesComment = after.commented.slice(to, to + 1).some((inside) => inside && !after.commented[from]);
  const reshapes = changesNesting(removed, after.lines.slice(from, to), after.syntax.grammar)
    ? (current?.hash ?? 0)
    : undefined;
  return [{ block: isRecognisable ? block : undefined, was, now, movesComment: movesComment || undefined, reshapes }];
}

/** A change of formatting alone gives no pin, since the tokens before and after it are the same. */
export function pinHunks(path: string, hunks: readonly Hunk[], current: CurrentFile): PinnedEdit[] {
  const syntax = current.text?.syntax ?? syntaxForPath(path);
  return hunks.flatMap((hunk) => {
    const { after, runs } = splitIntoRuns(hunk, syntax);
    const setting = settingOf(after, hunk.start, current.text);
    return runs.flatMap((run) => pinRun(run, after, hunk.start, current, setting));
  });
}

/** Whether a span holds one of the inner lines of these runs, or two lines that are neighbours in one. */
function overlapWith(runs: readonly number[][]): (span: TokenSpan) => boolean {
  const inner = new Set(runs.flatMap((lines) => lines.slice(1, -1)));
  const pairs = new Set(runs.flatMap((lines) => lines.slice(1).map((line, index) => `${lines[index]} ${line}`)));
  // A neighbour is not known when the diff's context is blank.
  const isPair = (a: number, b?: number) =>
    b !== undefined && [`${a} ${b}`, `0 ${b}`, `${a} 0`].some((pair) => pairs.has(pair));
  return ([, , , ...lines]) =>
    lines.length === 1 ? inner.has(lines[0] ?? 0) : lines.some((line, index) => isPair(line, lines[index + 1]));
}

/**
 * Drops what a task's later edits have overwritten from its earlier blocks in a file, and adds the
 * edits' own blocks.
 */
export function applyEdits(earlier: readonly Block[], edits: readonly PinnedEdit[]): Block[] {
  const mayBeBroken = overlapWith(edits.map(({ was }) => was));
  const mayBeRestored = overlapWith(edits.map(({ now }) => now));
  const mayBeCommented = edits.some(({ movesComment }) => movesComment);
  const left = earlier.flatMap((block) => {
    const neighbours = block.neighbours?.filter(([, hash]) => !mayBeBroken([1, hash, 1, hash]));
    // The edit may have renamed what one of the block's decorators belongs to.
    const isTouched = block.parts.some(mayBeBroken) || neighbours?.length !== block.neighbours?.length;
    const parts = block.parts.filter(
      (span, at) => !mayBeBroken(span) && !(isTouched && decorates(block.marks?.[at]?.[0] ?? 0)),
    );
    const absent = block.absent.filter((span) => !mayBeRestored(span) && !mayBeBroken(span));
    const whole = parts.length === block.parts.length ? block.whole : undefined;
    if ((block.parts.length > 0 ? parts : absent).length === 0) return [];
    const surroundings = surroundingsFor(parts, block);
    if (mayBeCommented) surroundings.commented = parts.map(([, hash, copies]) => [hash, copies]);
    const kept = { ...block, whole, parts, absent, ...surroundings, neighbours };
    // Scopes that were taken from the same file as the later edit saw already show that edit.
    return edits.some(({ reshapes }) => reshapes !== undefined && reshapes !== block.seenIn)
      ? withoutScopes(kept)
      : kept;
  });
  return [...left, ...edits.flatMap(({ block }) => block ?? [])];
}

const withoutLineHashes = ([tokens, hash, copies]: TokenSpan): TokenSpan => [tokens, hash, copies];

const finishBlock = (block: Block): Block => ({
  ...withUsedScopes({ ...block, wholeMark: block.whole && block.wholeMark }),
  seenIn: undefined,
  parts: block.parts.map(withoutLineHashes),
  absent: block.absent.map(withoutLineHashes),
  removed: block.removed.slice(0, 50),
});

/** Drops the line hashes that were needed only while the task was under way. */
export const finishPins = (pins: readonly FilePin[]): FilePin[] =>
  pins.map((pin) => ({ ...pin, blocks: pin.blocks.map(finishBlock) }));
