import type { Env } from '../../base/paths';
import type { Memory } from '../memory';
import { CodeText } from './code-text';
import {
  type Block,
  type FilePin,
  type LineRange,
  mergeRanges,
  spanCopies,
  spanHash,
  spanLength,
  type TokenSpan,
} from './pin';
import { isInPlace } from './placement';
import type { Relocations } from './relocations';
import { relocations } from './relocations';
import { keepsSurroundings } from './surroundings';
import { workingFiles } from './working-files';
import { worktreePaths } from './worktree-paths';

export type Freshness = 'current' | 'changed' | 'gone' | 'unpinned';

/** Some of a memory's lines: where they are now if they hold, and otherwise where they were. */
export interface Finding {
  path: string;
  lines: LineRange[];
  /** `back` means that something which the task deleted is there again. */
  state: 'holds' | 'changed' | 'gone' | 'back';
  deleted?: boolean;
}

export interface Verdict {
  freshness: Freshness;
  findings: Finding[];
  /** The way to the checkout that it was checked in, if that is not the asker's. */
  folder?: string;
}

export type Verify = (memory: Memory) => Promise<Verdict>;

/** Less code than this, found in another file, is more likely a coincidence than a move. */
const MIN_MOVED_TOKENS = 10;

const isUndone = (text: CodeText, { absent }: Block) =>
  absent.some((span) => text.find(span).length > spanCopies(span));
const hasAnyPart = (text: CodeText, { parts }: Block) =>
  parts.some((span, index) => (index < 10 ? text.has(span) : text.findLines(span).length > 0));

export const holds = (text: CodeText, block: Block): boolean =>
  isInPlace(text, block) && !isUndone(text, block) && keepsSurroundings(text, block);

function currentLines(text: CodeText, { whole, parts, lines, marks, statements }: Block): LineRange[] {
  const near = lines?.[0] ?? 1;
  const locate = (span: TokenSpan, line: number) => text.locate(span, line) ?? text.unwrapped?.locate(span, line);
  const together = whole && text.locate(whole, near);
  if (together) return [together];
  const locateStatement = (index: number) => {
    const statement = statements?.[marks?.[index]?.[3] ?? -1];
    return statement && locate([statement[0], statement[1], 1], near + index);
  };
  const ranges = mergeRanges(parts.map((span, index) => locate(span, near + index) ?? locateStatement(index)));
  // Blank lines and lone brackets have no pin, and should not break up a range.
  return mergeRanges(
    ranges.map(([from, to], index) => [from, (ranges[index + 1]?.[0] ?? Infinity) <= to + 3 ? to + 2 : to]),
  );
}

const countTokens = (blocks: readonly Block[]) =>
  blocks.flatMap(({ parts }) => parts).reduce((sum, span) => sum + spanLength(span), 0);

function isPinnedIn({ pins }: Memory, path: string, blocks: readonly Block[]): boolean {
  const partHashes = (some: readonly Block[] = []) => some.flatMap(({ parts }) => parts.map(spanHash));
  const pinned = new Set(partHashes(pins.find((pin) => pin.path === path)?.blocks));
  return partHashes(blocks).every((hash) => pinned.has(hash));
}

function merge(findings: readonly Finding[]): Finding[] {
  const merged = new Map<string, Finding>();
  for (const finding of findings) {
    const key = `${finding.state} ${finding.path}`;
    merged.set(key, { ...finding, lines: mergeRanges([...(merged.get(key)?.lines ?? []), ...finding.lines]) });
  }
  return [...merged.values()];
}

/** Checks memories against the checkout at `root` as it is now. `timeoutMs` bounds the search for moved code. */
export function openVerifier(root: string, env: Env, timeoutMs = Number.POSITIVE_INFINITY): Verify {
  const files = workingFiles(root, env);
  const inWorktree = worktreePaths(root, env);
  let moves: Relocations | undefined;

  async function findMovedTo(memory: Memory, path: string, blocks: readonly Block[]): Promise<string | undefined> {
    moves ??= relocations(root, env, Date.now() + timeoutMs);
    const { candidates, textBefore } = moves;
    const since = Date.parse(memory.created_at);
    const holdsAll = (text: CodeText | undefined) => !!text && blocks.every((block) => holds(text, block));
    // A file that already had these lines, from this task or from before it, holds a copy and not the moved code.
    return candidates(path, since).find((other) => {
      if (!holdsAll(files(other)) || isPinnedIn(memory, other, blocks)) return false;
      const before = textBefore(other, since);
      return before !== undefined && !holdsAll(new CodeText(before.split('\n'), files(other)?.syntax));
    });
  }

  async function checkBlock(memory: Memory, path: string, block: Block): Promise<Finding> {
    const text = files(path);
    if (text && holds(text, block)) return { path, lines: currentLines(text, block), state: 'holds' };
    const lines = mergeRanges([block.lines]);
    if (text && block.parts.length === 0) return { path, lines, state: 'back' };
    const wasPutBack = text && block.removed.length > 0 && isUndone(text, block);
    if (text && (wasPutBack || hasAnyPart(text, block))) return { path, lines, state: 'changed' };
    // Most old commits have lost a line or two, and searching for each would slow every briefing.
    const mayHaveMoved = memory.kind !== 'commit' && countTokens([block]) >= MIN_MOVED_TOKENS;
    const movedTo = mayHaveMoved && (await findMovedTo(memory, path, [block]));
    if (movedTo) return checkBlock(memory, movedTo, block);
    return { path, lines, state: !text || block.parts.length > 2 ? 'gone' : 'changed' };
  }

  async function checkFile(memory: Memory, { path, deleted, blocks }: FilePin): Promise<Finding[]> {
    const exists = !!files(path);
    if (deleted) return [{ path, lines: [], state: exists ? 'back' : 'holds', deleted }];
    const renamed = !exists && countTokens(blocks) > 0 ? await findMovedTo(memory, path, blocks) : undefined;
    if (!exists && !renamed && blocks.length < 2) return [{ path, lines: [], state: 'gone' }];
    const findings: Finding[] = exists ? [{ path, lines: [], state: 'holds' }] : [];
    for (const block of blocks) findings.push(await checkBlock(memory, renamed ?? path, block));
    return blocks.length > 0 ? findings.slice(-blocks.length) : findings;
  }

  return async (memory) => {
    const all: Finding[] = [];
    for (const pin of memory.pins) all.push(...(await checkFile(memory, { ...pin, path: inWorktree(pin.path) })));
    const findings = merge(all);
    const every = (state: Finding['state']) => findings.every((finding) => finding.state === state);
    if (findings.length === 0) return { freshness: 'unpinned', findings };
    return { freshness: every('holds') ? 'current' : every('gone') ? 'gone' : 'changed', findings };
  };
}
