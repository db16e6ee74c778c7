// What tokens alone do not tell of a pinned line: whether a block comment holds it, and how far it is indented.
import type { CodeText } from './code-text';
import type { Block, Indent, TokenSpan } from './pin';
import { indentWidth } from './syntax';

/** The whole of a file of which a diff or an excerpt shows a part. */
export interface Today {
  text: CodeText | undefined;
  /** Time has passed, so the file may have been changed by others. */
  isLater?: boolean;
}

/** A pinned line, counted from 0, with the span that pins it and the line on which that begins. */
export interface PinnedLine {
  at: number;
  from: number;
  span: TokenSpan;
}

type BlockSurroundings = Pick<Block, 'commented' | 'indents'>;

const CODE = /[;{}]\s*$|\w\(.*\)[:,]?\s*$|^\s*(?:[\w.]+ [-+*]?= |(?:return|import|raise) |<\w.*>)/;

/** Occurrences, found the quick way if that finds enough. */
function placesOf(text: CodeText, span: TokenSpan, wanted: number): readonly number[] {
  const lines = text.findLines(span);
  return lines.length >= wanted ? lines : text.find(span);
}

const isCommented = (text: CodeText, token: number) => !!text.commented[text.lineOf(token)];

/** The lines that these tokens open, if they open one, among those that are indented by `width`. */
const linesIndented = (text: CodeText, span: TokenSpan, offset: number, width: number) =>
  placesOf(text, span, 1)
    .flatMap((start) => text.lineOpenedBy(start + offset) ?? [])
    .filter((line) => indentWidth(text.lines[line] ?? '') === width);

/** Undefined for a line whose indentation means nothing. Only the whole file can tell how deep it is nested. */
export function pinIndent(shown: CodeText, { at, from, span }: PinnedLine, today?: CodeText): Indent | undefined {
  const line = shown.lines[at] ?? '';
  if (/^\s*#/.test(line)) return undefined;
  const offset = shown.firstToken(at) - shown.firstToken(from);
  const width = indentWidth(line);
  const depths = today ? linesIndented(today, span, offset, width).map((found) => today.depths[found]) : [];
  if (depths.length > 0 && depths.every((depth) => depth === undefined)) return undefined;
  const twins = span[2] > 1 ? Math.max(depths.length, linesIndented(shown, span, offset, width).length) : 1;
  const [depth] = depths;
  const isKnown = depth !== undefined && shown.syntax.indentation === 'depth' && depths.every((one) => one === depth);
  return [span[1], Math.max(1, twins), offset, width, isKnown ? depth : -1];
}

/**
 * A part of a file cannot show that a comment began above it, so today's file is asked. If that is of a later time,
 * it is believed only about lines that do not look like code.
 */
export function commentedParts(shown: CodeText, pinned: readonly PinnedLine[], { text, isLater }: Today) {
  let looksLikeCode: boolean | undefined;
  const mayBeComment = (from: number) => {
    looksLikeCode ??= 2 * pinned.filter(({ at }) => CODE.test(shown.lines[at] ?? '')).length > pinned.length;
    return !looksLikeCode || shown.commented[from];
  };
  const commented = new Map<number, number>();
  for (const { from, span } of shown.syntax.comments ? pinned : []) {
    const places = text ? placesOf(text, span, span[2]) : [];
    const copies = places.length > 0 ? places.filter((start) => text && isCommented(text, start)).length : span[2];
    if (copies > 0 && ((places.length > 0 && !isLater) || mayBeComment(from))) commented.set(span[1], copies);
  }
  return [...commented];
}

/** Of a setting, what bears on these parts. */
export function settingFor(parts: readonly TokenSpan[], { commented, indents }: BlockSurroundings): BlockSurroundings {
  if (!commented?.length && !indents) return { commented };
  const hashes = new Set(parts.map(([, hash]) => hash));
  const kept = <Entry extends number[]>(entries?: Entry[]) => entries?.filter(([hash = 0]) => hashes.has(hash));
  return { commented: kept(commented), indents: kept(indents) };
}

/** Whether `wanted` occurrences pass, or if the text has fewer, as after a formatter has joined lines, all of them. */
function enoughPass(text: CodeText, span: TokenSpan, wanted: number, passes: (start: number) => boolean): boolean {
  if (wanted <= 0 || text.findLines(span).filter(passes).length >= wanted) return true;
  return text.find(span).filter(passes).length >= Math.min(wanted, text.find(span).length);
}

/** Whether those of a block's lines that are in the text stand there as they did. */
export function keepsSetting(text: CodeText, { whole, parts, commented = [], indents = [] }: Block): boolean {
  const passesIn = (span: TokenSpan, wanted: number, passes: (within: CodeText, start: number) => boolean) => {
    const within = text.has(span) ? text : (text.unwrapped ?? text);
    return enoughPass(within, span, wanted, (start) => passes(within, start));
  };
  const tolerated = new Map(commented);
  const isLive = (span: TokenSpan) =>
    passesIn(span, span[2] - (tolerated.get(span[1]) ?? 0), (within, start) => !isCommented(within, start));
  const spans = whole && commented.length === 0 ? [whole, ...parts] : parts;
  if (text.commented.includes(true) && !spans.every(isLive)) return false;

  const byHash = new Map(text.syntax.indentation && parts.map((span) => [span[1], span]));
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
