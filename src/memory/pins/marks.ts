// Makes a block's marks: the form and the scope of each of its spans, and its neighbours.
import type { CodeText } from './code-text';
import { formOf, hasForm, type Stretch } from './form';
import {
  ANYWHERE,
  type Block,
  isLineNumber,
  type Mark,
  type Neighbour,
  type ScopeEntry,
  type Statement,
  scopeChain,
  spanCopies,
  spanHash,
  spanLength,
  TOP,
  type TokenSpan,
} from './pin';
import { headerHash, Placement, scopeOf } from './placement';
import type { Scope } from './scopes';
import { statementOf } from './statements';
import { type CurrentFile, keepsSurroundings, type PinnedLine } from './surroundings';

const NEIGHBOURS_A_SIDE = 2;
const NEIGHBOUR_DISTANCE = 3;

/** The lines of an excerpt, each at the place where most is known about it. */
export interface Setting {
  text: CodeText;
  /** Which line of `text` is the excerpt's first. */
  shift: number;
}

/** The whole file, if it has the excerpt letter for letter. Otherwise the excerpt is all there is to go by. */
export function settingOf(excerpt: CodeText, start: number | undefined, file: CodeText | undefined): Setting {
  const { lines } = excerpt;
  const isAt = (shift: number) =>
    lines.every((line, at) => file?.lines[shift + at]?.replace(/\r$/, '') === line.replace(/\r$/, ''));
  const given = isLineNumber(start) ? start - 1 : 0;
  if (!file) return { text: excerpt, shift: 0 };
  if (isLineNumber(start) && isAt(given)) return { text: file, shift: given };
  const line = lines.findIndex((_, at) => excerpt.isDistinctive(at, at + 1));
  const span = line < 0 ? undefined : excerpt.span(line, line + 1);
  const shifts = span ? file.findLines(span).map((token) => file.lineAtToken(token) - line) : [];
  const shift = shifts.sort((a, b) => Math.abs(a - given) - Math.abs(b - given)).find(isAt);
  return shift === undefined ? { text: excerpt, shift: 0 } : { text: file, shift };
}

/** Gives marks, and adds the scopes and statements that they refer to to those of `earlier`. */
export function createMarker(earlier?: Block) {
  const scopes = [...(earlier?.scopes ?? [])];
  const statements = [...(earlier?.statements ?? [])];
  const statementIndexes = new Map<string, number>();
  const entries = new Map<Scope, number>();
  const paths = new Map<Scope, string>();
  const twins = new Map<CodeText, Map<number, Map<string, Stretch[]>>>();

  function entryOf(text: CodeText, scope: Scope | undefined): number {
    if (!scope || scope.kind === 'top') return scope ? TOP : ANYWHERE;
    const entry =
      entries.get(scope) ??
      scopes.push([scope.parent ? headerHash(text, scope) : 0, entryOf(text, text.scopes.around(scope))]) - 1;
    entries.set(scope, entry);
    return entry;
  }

  /** The same for scopes with the same headers all the way up. */
  function pathOf(text: CodeText, scope: Scope | undefined): string {
    if (!scope) return '';
    const path =
      paths.get(scope) ??
      `${pathOf(text, text.scopes.around(scope))} ${scope.parent ? headerHash(text, scope) : scope.open}`;
    paths.set(scope, path);
    return path;
  }

  function countTwins(span: TokenSpan, stretch: Stretch, form: number): number {
    const { text, length } = stretch;
    const bySpan = twins.get(text) ?? new Map<number, Map<string, Stretch[]>>();
    const byPath = bySpan.get(spanHash(span)) ?? new Map<string, Stretch[]>();
    for (const start of bySpan.has(spanHash(span)) ? [] : text.occurrences(span)) {
      const path = pathOf(text, scopeOf({ text, start, length }));
      byPath.get(path)?.push({ text, start, length }) ?? byPath.set(path, [{ text, start, length }]);
    }
    twins.set(text, bySpan.set(spanHash(span), byPath));
    return byPath.get(pathOf(text, scopeOf(stretch)))?.filter((twin) => hasForm(twin, form)).length ?? 0;
  }

  const marked = new Map<string, Mark>();
  /** Twins get the same mark. They are looked for only if the span has several copies. */
  function mark(span: TokenSpan, text: CodeText, start: number): Mark {
    const stretch = { text, start, length: spanLength(span) };
    const form = formOf(stretch);
    const scope = scopeOf(stretch);
    if (spanCopies(span) === 1) return [form, entryOf(text, scope)];
    const key = `${spanHash(span)} ${form} ${pathOf(text, scope)}`;
    const copies = marked.has(key) ? 1 : countTwins(span, stretch, form);
    const made = marked.get(key) ?? (copies > 1 ? [form, entryOf(text, scope), copies] : [form, entryOf(text, scope)]);
    marked.set(key, made);
    return made;
  }

  /**
   * As `mark`, with the statement that can stand in for the part. For a short line that was pinned with its neighbours,
   * that may be the line alone: its scope then tells it from others. `below` is how far into the span it is.
   */
  function markPart(span: TokenSpan, text: CodeText, start: number, below: number): Mark {
    const [form, entry, copies = 1] = mark(span, text, start);
    const first = text.lineAtToken(start);
    const end = text.lineAtToken(start + spanLength(span) - 1) + 1;
    const isShort = end - first > 1 && first + below < end && !text.isPartial && !!text.syntax.grammar.nesting;
    const own: [number, number] = isShort ? [first + below, first + below + 1] : [first, end];
    const [within, ...lines] = statementOf(text, ...own) ?? [text, ...own];
    const isOther = isShort || within !== text || lines[0] < first || lines[1] > end;
    const [tokens, hash = 0] = (isOther && within.span(...lines)) || [];
    const made = tokens && mark([tokens, hash, isShort ? 2 : copies], within, within.firstToken(lines[0]));
    if (!made || made[1] === ANYWHERE) return copies > 1 ? [form, entry, copies] : [form, entry];
    const statement: Statement = [tokens, hash, made[0], made[1], made[2] ?? 1];
    if (!statementIndexes.has(`${statement}`)) statementIndexes.set(`${statement}`, statements.push(statement) - 1);
    return [form, entry, copies, statementIndexes.get(`${statement}`)];
  }

  return { scopes, statements, mark, markPart };
}

/** The nearest lines above and below `from` to `to` for which `neighbourAt` has something. */
export function neighboursAround(
  from: number,
  to: number,
  neighbourAt: (line: number) => [TokenSpan, Mark] | undefined,
): Neighbour[] {
  return [-1, 1].flatMap((side) => {
    const found: Neighbour[] = [];
    for (let step = 0; step < NEIGHBOUR_DISTANCE && found.length < NEIGHBOURS_A_SIDE; step++) {
      const [span, mark] = neighbourAt((side < 0 ? from - 1 : to) + side * step) ?? [];
      if (span && mark && mark[1] !== ANYWHERE) found.push([spanLength(span), spanHash(span), mark[1], side]);
    }
    return found;
  });
}

/** Drops the neighbours that are in no scope with a marked span, and the scopes and statements that nothing refers to. */
export function withUsedScopes(block: Block): Block {
  const scopes: ScopeEntry[] = [];
  const moved = new Map<number, number>();
  function keep(entry: number): number {
    const [header, parent] = block.scopes?.[entry] ?? [];
    if (header === undefined || parent === undefined) return entry === TOP ? TOP : ANYWHERE;
    if (!moved.has(entry)) moved.set(entry, scopes.push([header, keep(parent < entry ? parent : ANYWHERE)]) - 1);
    return moved.get(entry) ?? ANYWHERE;
  }
  const used = [
    ...new Set(
      block.marks?.flatMap(([, , , index = -1]) =>
        index < 0 ? [] : (block.statements?.slice(index, index + 1) ?? []),
      ),
    ),
  ];
  const places = new Map(used.map((statement, index) => [statement, index]));
  function remark([form, entry, copies = 1, index = -1]: Mark): Mark {
    const statement = block.statements?.[index];
    if (statement) return [form, keep(entry), copies, places.get(statement)];
    return copies > 1 ? [form, keep(entry), copies] : [form, keep(entry)];
  }
  const statements = used.map(
    ([tokens, hash, form, entry, copies]): Statement => [tokens, hash, form, keep(entry), copies],
  );
  const marks = block.marks?.map(remark);
  const wholeMark = block.wholeMark && remark(block.wholeMark);
  const neighbours = block.neighbours?.flatMap(([tokens, hash, entry, side]): Neighbour[] => {
    const shared = scopeChain(block, entry).find((around) => around === TOP || moved.has(around));
    return shared === undefined ? [] : [[tokens, hash, keep(shared), side]];
  });
  const some = <Item>(items?: Item[]) => (items?.length ? items : undefined);
  return {
    ...block,
    marks,
    wholeMark,
    scopes: some(scopes),
    neighbours: some(neighbours),
    statements: some(statements),
  };
}

/** The block, with its spans no longer tied to their scopes. */
export const withoutScopes = (block: Block): Block => ({
  ...block,
  marks: block.marks?.map(([form]) => [form, ANYWHERE]),
  wholeMark: block.wholeMark && [block.wholeMark[0], ANYWHERE],
  scopes: undefined,
  neighbours: undefined,
  statements: undefined,
});

/**
 * Marks that were made from a diff alone are made again from the whole file, for the spans that it has in the same
 * form and place. Straight after a task the place is taken on trust, since the task itself may have moved things.
 */
function settle(block: Block, belows: readonly number[], text: CodeText, isLater = false): Block {
  const placement = new Placement(text, block);
  const marker = createMarker(block);
  let first: number | undefined;
  let last = 0;
  let isSettled = true;
  function again(span: TokenSpan, mark: Mark, below = 0): Mark {
    const placed = placement.find(span, mark);
    const start = placed ?? (isLater ? undefined : placement.find(span, [mark[0], ANYWHERE]));
    isSettled &&= start !== undefined || !isLater;
    if (start === undefined) return mark;
    // Which of several twins was pinned cannot be told.
    if (spanCopies(span) > 1) return placed === undefined ? [mark[0], ANYWHERE] : mark;
    first = Math.min(first ?? start, start);
    last = Math.max(last, start + spanLength(span) - 1);
    return span === block.whole ? marker.mark(span, text, start) : marker.markPart(span, text, start, below);
  }
  const marks = block.parts.flatMap((span, at) =>
    block.marks?.[at] ? [again(span, block.marks[at], belows[at])] : [],
  );
  const wholeMark = block.whole && block.wholeMark && again(block.whole, block.wholeMark);
  const found = block.neighbours?.flatMap(([tokens, hash, , side]): Neighbour[] => {
    const span: TokenSpan = [tokens, hash, 1];
    const [only, twin] = text.findLines(span);
    const onItsSide = text
      .findLines(span)
      .filter((start) => first !== undefined && (side < 0 ? start < first : start > last));
    // One that has changed sides since the work was done shows that the lines have moved.
    const start =
      onItsSide.at(side < 0 ? -1 : 0) ?? (isLater && first !== undefined && twin === undefined ? only : undefined);
    return start === undefined ? [] : [[tokens, hash, marker.mark(span, text, start)[1], side]];
  });
  const isSame = (a: Neighbour, b: Neighbour) => a[1] === b[1] && placement.isKnown(a[2]);
  const kept = block.neighbours?.filter((old) => !found?.some((now) => isSame(old, now)));
  const neighbours = [...(kept ?? []), ...(found ?? [])];
  return {
    ...block,
    marks,
    wholeMark,
    scopes: marker.scopes,
    statements: marker.statements,
    neighbours,
    seenIn: isSettled ? text.hash : undefined,
  };
}

/** The changed lines `from` to `to` of a hunk, and the spans that pin them. */
interface Run {
  excerpt: CodeText;
  from: number;
  to: number;
  lines: readonly PinnedLine[];
}

/** The block of a run, with one part for each line that has another mark. */
export function withMarks(block: Block, run: Run, setting: Setting, file: CurrentFile): Block {
  const { excerpt, from, to, lines } = run;
  const { whole } = block;
  if (lines.length === 0) return block;
  // Lines that have been commented out or nested anew since the work was done must not be marked as they are now.
  const current = file.text && (!file.isLater || keepsSurroundings(file.text, block)) ? file.text : undefined;
  const { text, shift } = current ? setting : { text: excerpt, shift: 0 };
  const { scopes, statements, mark, markPart } = createMarker();
  const markAt = (span: TokenSpan, line: number) => mark(span, text, text.firstToken(shift + line));
  const all = lines.map(({ span, from, at }) => {
    const below = at - from;
    return { span, below, mark: markPart(span, text, text.firstToken(shift + from), below) };
  });
  const parts = [...new Map(all.map((part) => [`${spanHash(part.span)} ${part.mark}`, part])).values()];
  const neighbours = neighboursAround(from, to, (line) => {
    const span =
      line >= 0 && line < excerpt.lines.length && excerpt.isDistinctive(line, line + 1) && excerpt.span(line, line + 1);
    return span ? [span, markAt(span, line)] : undefined;
  });
  const marked = {
    ...block,
    parts: parts.map(({ span }) => span),
    marks: parts.map((part) => part.mark),
    wholeMark: whole && markAt(whole, from),
    scopes,
    statements,
    neighbours,
  };
  if (text !== excerpt) return withUsedScopes({ ...marked, seenIn: text.hash });
  return withUsedScopes(
    current
      ? settle(
          marked,
          parts.map(({ below }) => below),
          current,
          file.isLater,
        )
      : marked,
  );
}

/** Whether two stretches with the same tokens also have the same form. */
export const isSameForm = (a: Stretch, b: Stretch): boolean => hasForm(b, formOf(a, true));
