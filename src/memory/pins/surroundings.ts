// What a pin records about a line besides its tokens: whether a block comment holds it, and how far it is indented.

import type { CodeText } from './code-text';
import type { Block, Indent, TokenSpan } from './pin';
import { spanCopies, spanHash } from './pin';
import { indentWidth } from './syntax';

/** The file as it is in the checkout now. A diff or an excerpt shows only part of it. */
export interface CurrentFile {
  text: CodeText | undefined;
  /** The work is being imported after the fact, so the file may have changed since. */
  isLater?: boolean;
}

/** A pinned line, counted from 0, with the span that pins it and the line on which that begins. */
export interface PinnedLine {
  at: number;
  from: number;
  span: TokenSpan;
}

type BlockSurroundings = Pick<Block, 'commented' | 'indents' | 'marks'>;

const CODE = /[;{}]\s*$|\w\(.*\)[:,]?\s*$|^\s*(?:[\w.]+ [-+*]?= |(?:return|import|raise) |<\w.*>)/;

/** Tries the faster whole-line search first. */
function findOccurrences(text: CodeText, span: TokenSpan, wanted: number): readonly number[] {
  const lines = text.findLines(span);
  return lines.length >= wanted ? lines : text.find(span);
}

const isCommented = (text: CodeText, token: number) => !!text.commented[text.lineAtToken(token)];

/** The lines that start with the span's token at `offset`, and are indented by `width`. */
const linesIndented = (text: CodeText, span: TokenSpan, offset: number, width: number) =>
  findOccurrences(text, span, 1)
    .flatMap((start) => text.lineOpenedBy(start + offset) ?? [])
    .filter((line) => indentWidth(text.lines[line] ?? '') === width);

/** Undefined for a line whose indentation means nothing. Only the whole file can tell how deep it is nested. */
export function pinIndent(excerpt: CodeText, { at, from, span }: PinnedLine, wholeFile?: CodeText): Indent | undefined {
  const line = excerpt.lines[at] ?? '';
  if (/^\s*#/.test(line)) return undefined;
  const offset = excerpt.firstToken(at) - excerpt.firstToken(from);
  const width = indentWidth(line);
  const depths = wholeFile ? linesIndented(wholeFile, span, offset, width).map((found) => wholeFile.depths[found]) : [];
  if (depths.length > 0 && depths.every((depth) => depth === undefined)) return undefined;
  const copies = spanCopies(span) > 1 ? Math.max(depths.length, linesIndented(excerpt, span, offset, width).length) : 1;
  const [depth] = depths;
  const isKnown = depth !== undefined && excerpt.syntax.indentation === 'depth' && depths.every((one) => one === depth);
  return [spanHash(span), Math.max(1, copies), offset, width, isKnown ? depth : -1];
}

/**
 * The pinned parts that are inside block comments. A comment may begin above the excerpt, so the whole file is checked.
 * If it may have changed since, it is trusted only for lines that do not look like code: someone may
 * have commented them out.
 */
export function commentedParts(excerpt: CodeText, pinned: readonly PinnedLine[], { text, isLater }: CurrentFile) {
  let looksLikeCode: boolean | undefined;
  const mayBeComment = (from: number) => {
    looksLikeCode ??= 2 * pinned.filter(({ at }) => CODE.test(excerpt.lines[at] ?? '')).length > pinned.length;
    return !looksLikeCode || excerpt.commented[from];
  };
  const commented = new Map<number, number>();
  for (const { from, span } of excerpt.syntax.comments ? pinned : []) {
    const starts = text ? findOccurrences(text, span, spanCopies(span)) : [];
    const copies =
      starts.length > 0 ? starts.filter((start) => text && isCommented(text, start)).length : spanCopies(span);
    if (copies > 0 && ((starts.length > 0 && !isLater) || mayBeComment(from))) commented.set(spanHash(span), copies);
  }
  return [...commented];
}

/** Keeps only the entries about these parts, which are some of the block's own. */
export function surroundingsFor(
  parts: readonly TokenSpan[],
  { parts: all, commented, indents, marks }: BlockSurroundings & Pick<Block, 'parts'>,
): BlockSurroundings {
  const own = new Set(parts);
  const hashes = new Set(parts.map(spanHash));
  const kept = <Entry extends number[]>(entries?: Entry[]) => entries?.filter(([hash = 0]) => hashes.has(hash));
  return {
    commented: kept(commented),
    indents: kept(indents),
    marks: marks?.filter((_, at) => all[at] && own.has(all[at])),
  };
}

/** Whether `wanted` occurrences pass the test. If there are fewer, as after a formatter joined lines, all must pass. */
function enoughPass(text: CodeText, span: TokenSpan, wanted: number, passes: (start: number) => boolean): boolean {
  if (wanted <= 0 || text.findLines(span).filter(passes).length >= wanted) return true;
  return text.find(span).filter(passes).length >= Math.min(wanted, text.find(span).length);
}

/** Whether a block's lines, where present, are still outside comments and indented as when they were pinned. */
export function keepsSurroundings(text: CodeText, { whole, parts, commented = [], indents = [] }: Block): boolean {
  const passesIn = (span: TokenSpan, wanted: number, passes: (within: CodeText, start: number) => boolean) => {
    const within = text.has(span) ? text : (text.unwrapped ?? text);
    return enoughPass(within, span, wanted, (start) => passes(within, start));
  };
  const tolerated = new Map(commented);
  const isUncommented = (span: TokenSpan) =>
    passesIn(
      span,
      spanCopies(span) - (tolerated.get(spanHash(span)) ?? 0),
      (within, start) => !isCommented(within, start),
    );
  const spans = whole && commented.length === 0 ? [whole, ...parts] : parts;
  if (text.commented.includes(true) && !spans.every(isUncommented)) return false;

  const byHash = new Map(text.syntax.indentation && parts.map((span) => [spanHash(span), span]));
  return indents.every(([hash, copies, offset, width, depth]) => {
    const span = byHash.get(hash);
    return (
      !span ||
      passesIn(span, copies, (within, start) => {
        const line = within.lineOpenedBy(start + offset);
        if (line === undefined || indentWidth(within.lines[line] ?? '') === width) return true;
        return (within.depths[line] ?? depth) === depth;
      })
    );
  });
}

/** The block without the parts that have these hashes. None if it has no other. */
export function withoutParts(block: Block, hashes: ReadonlySet<number>): Block[] {
  const parts = block.parts.filter((span) => !hashes.has(spanHash(span)));
  if (parts.length === block.parts.length) return [block];
  return parts.length > 0 ? [{ ...block, whole: undefined, parts, ...surroundingsFor(parts, block) }] : [];
}
