// Pins for changed lines. Every hash is of the text in the diff. Today's file is asked only how many copies of that
// text it holds, since a line that was added beside its twin would otherwise still seem to be there after a revert.
import type { Hunk } from '../../base/events';
import { CodeText } from './code-text';
import { type Block, type FilePin, isLineNumber, type TokenSpan } from './pin';
import { commentedParts, type PinnedLine, pinIndent, settingFor, type Today } from './setting';
import { indentWidth, type Syntax, syntaxForPath } from './syntax';

const CONTEXT_LINES = 3;
/** An insertion of this many lines is taken to have no twin. */
const LONG_INSERTION = 5;
/** In one of this many, copies are counted only where they are whole lines, which takes far less time. */
const BULK_INSERTION = 100;
/** A line that this many neighbours do not make recognisable goes without a pin. */
const MAX_NEIGHBOURS = 30;

const UNPINNED_FILE =
  /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum|[^/]*\.lock|\.env(\.(?!example|sample)[^/]*)?|[^/]*\.(min\.js|map|pem|key))$/;

/** Lock files and built files change with every merge, and even a hash of a secret is not worth keeping. */
export const isPinnable = (path: string): boolean => !UNPINNED_FILE.test(path);

const coveringSpan = (text: CodeText, from: number, to: number): TokenSpan | undefined => {
  const span = text.isDistinctive(from, to) ? text.span(from, to) : undefined;
  return span && [span[0], span[1], 1, ...text.lineHashes(from, to)];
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

/** A run of changed lines: those that it removed, and where those that it added stand in the new text. */
interface ChangedLines {
  removed: string[];
  from: number;
  to: number;
}

function runsOf({ lines }: Hunk, syntax: Syntax): { after: CodeText; runs: ChangedLines[] } {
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
  return { after: new CodeText(after, syntax), runs };
}

const withCopies = ([tokens, hash, , ...lines]: TokenSpan, copies: number): TokenSpan => [
  tokens,
  hash,
  copies,
  ...lines,
];
const isIn = (text: CodeText | undefined, span: TokenSpan | undefined) =>
  !!text && !!span && text.find(span).length > 0;

/** One run of changed lines, with the line hashes by which it tells what it disturbed of the task's earlier work. */
export interface PinnedEdit {
  /** None if there is nothing to recognise it by. */
  block?: Block;
  /** The lines that it removed and those that it added, each with the line above and the line below. */
  was: number[];
  now: number[];
  /** It opened a block comment around lines that it did not touch. */
  movesComment?: boolean;
}

/** Of lines with the same tokens, whether they are the same lines, but indented otherwise. */
function isReindented(before: readonly string[], after: readonly string[]): boolean {
  const old = before.filter(hasWord);
  const next = after.filter(hasWord);
  return old.length === next.length && old.some((line, at) => indentWidth(line) !== indentWidth(next[at] ?? ''));
}

function pinRun(
  { removed, from, to }: ChangedLines,
  after: CodeText,
  start: number | undefined,
  file: Today,
): PinnedEdit[] {
  const today = file.text;
  const above = after.lines.slice(Math.max(0, from - CONTEXT_LINES), from);
  const before = new CodeText([...above, ...removed, ...after.lines.slice(to, to + CONTEXT_LINES)]);
  const old = [above.length, above.length + removed.length] as const;
  const gone = before.span(...old);
  const added = after.span(from, to);
  const isLayout = gone?.[1] === added?.[1];
  if (isLayout && !(after.syntax.indentation && isReindented(removed, after.lines.slice(from, to)))) return [];

  const worded = after.lines.slice(from, to).flatMap((line, index) => (hasWord(line) ? from + index : []));
  const found = worded.length > 0 ? worded.map((at) => pinLines(after, at)) : [added && pinLines(after, from, to)];
  const pinned = found.filter((line) => !!line);
  const parts = [...new Map(pinned.map(({ span }) => [span[1], span])).values()];
  const copiesIn = (text: CodeText | undefined, span: TokenSpan) =>
    (parts.length < BULK_INSERTION ? text?.find(span) : text?.findLines(span))?.length ?? 0;
  const expected = (span: TokenSpan) => withCopies(span, Math.max(1, copiesIn(after, span), copiesIn(today, span)));
  const counted = pinned.map((line) => ({ ...line, span: expected(line.span) }));
  const indents =
    after.syntax.indentation && counted.map((line) => pinIndent(after, line, today)).filter((indent) => !!indent);
  if (isLayout && !indents?.length) return [];

  // The old text, in its old surroundings, is the sign of a revert. After an insertion it is also the sign of a move,
  // so there it is used only if counting copies cannot tell the two apart.
  const oldText = coveringSpan(before, 0, before.lines.length);
  const mayHaveTwin = parts.length < LONG_INSERTION && (!today || (isIn(today, added) && isIn(today, oldText)));
  const guard: TokenSpan | undefined = oldText && [
    ...oldText,
    ...after.lineHashes(from - above.length, to + CONTEXT_LINES),
  ];
  const absent = gone || mayHaveTwin || !after.isDistinctive(from, to) ? [guard] : [];
  if (!added) absent.push(coveringSpan(before, ...old));
  const isApplied = isIn(today, after.span(0, after.lines.length)) || (oldText && !isIn(today, oldText));
  const applied = today && isApplied ? today : after;
  const tolerated = (span: TokenSpan) => withCopies(span, applied.find(span).length);

  const first = isLineNumber(start) ? start + from : undefined;
  const block: Block = {
    lines: first === undefined ? undefined : [first, Math.max(first, first + to - from - 1)],
    whole: added && parts.length > 1 && after.isDistinctive(from, to) ? expected(added) : undefined,
    parts: parts.map(expected),
    absent: isLayout ? [] : absent.filter((span) => !!span).map(tolerated),
    removed: before.lineHashes(...old),
    commented: commentedParts(after, counted, file),
    indents,
  };
  const isRecognisable = block.parts.length > 0 || (!added && block.absent.length > 0);
  const top = before.lineHashes(0, old[0]).at(-1) ?? 0;
  const bottom = before.lineHashes(old[1], before.lines.length)[0] ?? 0;
  const was = [top, ...block.removed, bottom];
  const now = [top, ...after.lineHashes(from, to), bottom];
  const movesComment = after.commented.slice(to, to + 1).some((inside) => inside && !after.commented[from]);
  return [{ block: isRecognisable ? block : undefined, was, now, movesComment: movesComment || undefined }];
}

/** A change of layout that has no meaning gives no pin, since no pin could tell whether it still holds. */
export function pinHunks(path: string, hunks: readonly Hunk[], today: Today): PinnedEdit[] {
  const syntax = today.text?.syntax ?? syntaxForPath(path);
  return hunks.flatMap((hunk) => {
    const { after, runs } = runsOf(hunk, syntax);
    return runs.flatMap((run) => pinRun(run, after, hunk.start, today));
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

/** What is left of a task's earlier blocks in a file after its own later edits there, followed by those. */
export function applyEdits(earlier: readonly Block[], edits: readonly PinnedEdit[]): Block[] {
  const mayBeBroken = overlapWith(edits.map(({ was }) => was));
  const mayBeRestored = overlapWith(edits.map(({ now }) => now));
  const mayBeCommented = edits.some(({ movesComment }) => movesComment);
  const left = earlier.flatMap((block) => {
    const parts = block.parts.filter((span) => !mayBeBroken(span));
    const absent = block.absent.filter((span) => !mayBeRestored(span) && !mayBeBroken(span));
    const whole = parts.length === block.parts.length ? block.whole : undefined;
    if ((block.parts.length > 0 ? parts : absent).length === 0) return [];
    const setting = settingFor(parts, block);
    if (mayBeCommented) setting.commented = parts.map(([, hash, copies]) => [hash, copies]);
    return { ...block, whole, parts, absent, ...setting };
  });
  return [...left, ...edits.flatMap(({ block }) => block ?? [])];
}

const bare = ([tokens, hash, copies]: TokenSpan): TokenSpan => [tokens, hash, copies];

const finishBlock = (block: Block): Block => ({
  ...block,
  parts: block.parts.map(bare),
  absent: block.absent.map(bare),
  removed: block.removed.slice(0, 50),
});

/** Pins as memories keep them. */
export const finishPins = (pins: readonly FilePin[]): FilePin[] =>
  pins.map((pin) => ({ ...pin, blocks: pin.blocks.map(finishBlock) }));
