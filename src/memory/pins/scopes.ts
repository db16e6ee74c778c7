// The functions, blocks, calls and keys of a text, as a tree. This is no parser: it follows brackets, indentation and a
// few keywords, and only has to give the same answer before and after a formatter's run.

import type { Grammar } from './grammars';
import { calleeAt, firstArgument, type Masked, scanTo, statementHeader, statementStart, wordsIn } from './headers';
import { maskSource } from './mask';
import { indentWidth } from './syntax';
import { matchesAt } from './tokens';

/** `top` is the file. `unknown` began above an excerpt. A `body` has no brackets, and its end is known at its start. */
type Kind = 'top' | 'unknown' | '(' | '[' | '{' | 'body' | 'label' | 'directive' | 'keyword' | 'indented' | 'section';

export interface Scope {
  kind: Kind;
  open: number;
  close: number;
  parent?: Scope;
  depth: number;
  /** Where its header is, unless that is found from its bracket. */
  lead?: [from: number, to: number];
  /** Of an indented scope's header. */
  width?: number;
  /** Null for brackets that only group an expression. */
  header?: string | null;
}

const MAX_DEPTH = 200;
const NO_DETAILS = {};
const OPENERS: Readonly<Record<string, Kind>> = { ')': '(', ']': '[', '}': '{' };
export const isBracket = ({ kind }: Scope): boolean => kind.length === 1;

const EVENTS: Record<NonNullable<Grammar['nesting']>, RegExp> = {
  braces: /[()[\]{}]|\b(?:case|default|else)\b|#(?<=^[ \t]*#)[ \t]*(?:if|el|endif)/gm,
  arms: /[()[\]{}]|=>/g,
  indentation: /^(?<!\\\r?\n)[ \t]*(?=\S)[)\]}]?|[()[\]{}]/gm,
  outline: /^[ \t]*(?=\S)/gm,
  shell: /[(){}]|;;|\b(?:if|then|elif|else|fi|for|while|until|do|done|case|esac)\b(?![-=.])/g,
  sections: /^\[.*\][ \t\r]*$/gm,
};
const BARE_BODY = /(?<=\)|\belse)\s*(?=[\w$])(?!if\b(?<=\belse\s+if)|in\b)/y;
const CONDITION = /(?<=(?:\b(?:if|for|foreach)|(?<!\}\s*)\bwhile)\s{0,9})/y;
const LABEL = /(?<=(?:^|[{};:])[ \t]*)(?:case\b(?!\s*[:=,.)])|default\s*(?::|->))/my;
const COMMAND_START = /(?<=(?:^|[;&|(){]|\b(?:then|do|else))[ \t]*)/my;
/** In JSX, what tells one `{…}` from another is the condition that it begins with. */
const AFTER_TAG = /(?<=(?:[^=]>|\})(?:[ \t\r]*\n\s*)?)/y;
const LIST_ITEM = /- +/y;

export class Scopes {
  /** In the order in which they open. */
  readonly #all: Scope[] = [];
  #current: Scope;
  #children: Map<Scope | undefined, Scope[]> | undefined;
  /** The last statement of an indented text, or the last condition of a script. */
  #lead: { from: number; width: number } | undefined;

  constructor(
    private readonly text: Masked,
    private readonly grammar: Grammar,
    private readonly isPartial: boolean,
  ) {
    const { nesting } = grammar;
    this.#current = { kind: isPartial && nesting ? 'unknown' : 'top', open: -1, close: Infinity, depth: 0 };
    this.#all.push(this.#current);
    if (!nesting) return;
    const events = new RegExp(EVENTS[nesting]);
    const scanned = nesting === 'sections' ? text.source : text.mask;
    for (let event = events.exec(scanned); event; event = events.exec(scanned)) {
      const { 0: found, index } = event;
      while (this.#current.close <= index) this.#close(this.#current.close);
      if (nesting === 'sections') this.#onSection(index, index + found.length);
      else if (nesting === 'shell') this.#onShell(found, index);
      else if (nesting === 'braces' || nesting === 'arms') this.#onBraces(found, index);
      else this.#onIndented(found, index);
      // A line that is not indented gives an empty match, and may begin with a bracket.
      if (found) continue;
      if (nesting === 'indentation') this.#onBracket(scanned.charAt(index), index);
      events.lastIndex++;
    }
  }

  /** How many scopes that began above an excerpt it ends, and how many of its own it leaves open. */
  get looseEnds(): string {
    const ended = this.#all.filter(({ parent }) => !parent).length - 1;
    return `${ended} ${this.#all.filter(({ parent, close }) => parent && close === Infinity).length}`;
  }

  /** The innermost scope at an offset, which may be a group. */
  innermost(offset: number): Scope {
    let low = 0;
    for (let high = this.#all.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if ((this.#all[middle]?.open ?? 0) < offset) low = middle;
      else high = middle - 1;
    }
    let scope = this.#all[low] ?? this.#current;
    while (scope.close < offset && scope.parent) scope = scope.parent;
    return scope;
  }

  at(offset: number): Scope {
    return this.#skipGroups(this.innermost(offset));
  }

  around({ parent }: Scope): Scope | undefined {
    return parent && this.#skipGroups(parent);
  }

  /** The other scopes in the one around it, and in its twins, such as the other calls of `test`. */
  beside(scope: Scope): Scope[] {
    if (!this.#children) {
      this.#children = new Map();
      for (const one of this.#all) this.#children.get(one.parent)?.push(one) ?? this.#children.set(one.parent, [one]);
    }
    const { parent } = scope;
    const homes = parent?.parent ? (this.#children.get(parent.parent) ?? []) : [parent];
    return homes
      .filter((home) => home === parent || (home && parent && this.header(home) === this.header(parent)))
      .flatMap((home) => this.#children?.get(home) ?? [])
      .filter((other) => other !== scope);
  }

  header(scope: Scope): string | null {
    if (scope.header === undefined) scope.header = this.#readHeader(scope);
    return scope.header;
  }

  #skipGroups(from: Scope): Scope {
    let scope = from;
    while (scope.parent && this.header(scope) === null) scope = scope.parent;
    return scope;
  }

  #readHeader({ kind, open, lead, parent }: Scope): string | null {
    const { text, grammar } = this;
    const { mask } = text;
    if (!parent) return '';
    if (lead) return kind === 'indented' ? statementHeader(text, ...lead) : wordsIn(text, ...lead).join(' ');
    const callee = kind === '(' || kind === '[' ? calleeAt(mask, open) : undefined;
    const needsBrackets = grammar.nesting === 'braces' || (callee !== 'if' && callee !== 'while');
    if (callee && needsBrackets) return callee;
    if (kind === '{' && grammar.template && grammar.nesting === 'braces' && matchesAt(AFTER_TAG, mask, open))
      return wordsIn(text, open, scanTo(mask, open + 1, '(?<')).join(' ');
    const start = statementStart(mask, open, parent.kind === '(' || parent.kind === '[');
    const before = mask.slice(start, open).trimEnd();
    if (kind === '(' && grammar.nesting !== 'shell') {
      const isTuple = grammar.tuples && /[=:]$/.test(before) && mask[scanTo(mask, open + 1, ',')] === ',';
      if (!isTuple) return null;
    }
    if (grammar.nesting === 'arms') {
      // rustfmt adds and removes the braces of a closure.
      if (kind === '{' && before.endsWith('|')) return null;
      if (before.endsWith('=>')) return wordsIn(text, start, open).join(' ');
    }
    return statementHeader(text, start, open) + (parent.kind === '(' ? firstArgument(text, parent.open) : '');
  }

  #open(kind: Kind, open: number, { close = Infinity, lead, width }: Partial<Scope> = NO_DETAILS): void {
    const parent = this.#current;
    if (parent.depth >= MAX_DEPTH) return;
    this.#current = { kind, open, close, parent, depth: parent.depth + 1, lead, width, header: undefined };
    this.#all.push(this.#current);
  }

  #close(at: number): void {
    this.#current.close = Math.min(at, this.#current.close);
    this.#current = this.#current.parent ?? this.#current;
  }

  /** Ends a scope that began above the excerpt. In a whole file there is none. */
  #leaveUnknown(at: number): void {
    if (!this.isPartial) return;
    while (this.#current.parent) this.#close(at);
    this.#current = { kind: 'unknown', open: at, close: Infinity, depth: 0 };
    this.#all.push(this.#current);
  }

  #closeIf(kind: Kind, at: number): void {
    if (this.#current.kind === kind) this.#close(at);
    else if (!this.#current.parent) this.#leaveUnknown(at);
  }

  /** Returns the scope that a closing bracket ends. Only a brace ends others that are still open, as in `<p>(</p>`. */
  #onBracket(char: string, at: number): Scope | undefined {
    if (char === '(' || char === '[' || char === '{') this.#open(char, at);
    const opener = OPENERS[char];
    if (!opener) return undefined;
    let scope = this.#current;
    while (scope.parent && scope.kind !== opener && (opener === '{' || !isBracket(scope))) scope = scope.parent;
    if (!scope.parent) this.#leaveUnknown(at);
    if (scope.kind !== opener) return undefined;
    while (this.#current !== scope.parent) this.#close(at);
    return scope;
  }

  #openBody(at: number, stops: string): void {
    const { mask } = this.text;
    if (this.#current.depth >= MAX_DEPTH) return;
    const first = at + mask.slice(at, at + 200).search(/\S|$/);
    this.#open('body', first - 1, { close: scanTo(mask, first, stops) });
  }

  #onBraces(found: string, at: number): void {
    const { mask } = this.text;
    const end = at + found.length;
    if (found.length === 1) {
      const closed = this.#onBracket(found, at);
      const mayHaveBody = closed?.kind === '(' && this.grammar.nesting === 'braces' && matchesAt(BARE_BODY, mask, end);
      if (mayHaveBody && matchesAt(CONDITION, mask, closed.open)) this.#openBody(end, ';\n');
    } else if (found === 'else') {
      if (matchesAt(BARE_BODY, mask, end)) this.#openBody(end, ';\n');
    } else if (found === '=>') {
      if (!matchesAt(/\s*\{/y, mask, end)) this.#openBody(end, ',');
    } else if (found[0] === '#') {
      if (!/#\s*if$/.test(found)) this.#closeIf('directive', at - 1);
      if (!found.endsWith('endif')) this.#open('directive', end, { lead: [at, scanTo(mask, end, '\n')] });
    } else if (matchesAt(LABEL, mask, at)) {
      const { kind, open } = this.#current;
      const isSwitch =
        kind === '{' && /\b(?:switch|select|match)\b/.test(mask.slice(statementStart(mask, open, false), open));
      if (kind !== 'label' && kind !== 'unknown' && !isSwitch) return;
      this.#closeIf('label', at - 1);
      if (kind !== 'unknown' || found === 'case') this.#open('label', end, { lead: [at, scanTo(mask, end, ':\n')] });
    }
  }

  #onShell(found: string, at: number): void {
    const { mask } = this.text;
    const end = at + found.length;
    if (found === ')' && this.#current.kind === 'keyword')
      this.#open('label', at, { lead: [statementStart(mask, at, false), at] });
    else if (found.length === 1) this.#onBracket(found, at);
    else if (found === ';;') this.#closeIf('label', at);
    else if (matchesAt(COMMAND_START, mask, at)) {
      if (found === 'esac' && this.#current.kind === 'label') this.#close(at - 1);
      if (/^(?:elif|else|fi|done|esac)$/.test(found)) this.#closeIf('keyword', at - 1);
      if (found === 'then' || found === 'do') this.#open('keyword', end, { lead: [this.#lead?.from ?? at, at] });
      else if (found === 'else') this.#open('keyword', end, { lead: [at, end] });
      else if (found === 'case') this.#open('keyword', end, { lead: [at, scanTo(mask, end, '\n')] });
      else this.#lead = { from: at, width: 0 };
    }
  }

  #onIndented(found: string, at: number): void {
    const bracket = found.trim();
    if (bracket) {
      // In an excerpt, this line ends a statement that began above it, and what follows is not nested under it.
      if (!this.#onBracket(bracket, at + found.length - 1) && OPENERS[bracket]) this.#lead = undefined;
      return;
    }
    if (isBracket(this.#current)) return;
    const { source, mask } = this.text;
    const from = at + found.length;
    // In YAML a list item is nested under its key even at the same indentation, and its text under the item.
    const isItem = this.grammar.folds && matchesAt(LIST_ITEM, source, from);
    const text = isItem ? LIST_ITEM.lastIndex : from;
    const width = indentWidth(found) + (isItem ? 0.5 : 0);
    const lead = this.#lead;
    if (lead && width > lead.width) {
      const mayBeContinued = this.isPartial && this.grammar.hasColons && !/:\s*$/.test(mask.slice(lead.from, at));
      if (mayBeContinued) this.#leaveUnknown(at - 1);
      else this.#open('indented', at - 1, { lead: [lead.from, at], width: lead.width });
    } else if (lead && width < lead.width) {
      let closed: number | undefined;
      while ((this.#current.width ?? -1) >= width) {
        closed = this.#current.width;
        this.#close(at - 1);
      }
      if (closed !== width && !this.#current.parent) this.#leaveUnknown(at - 1);
    }
    if (isItem) this.#open('keyword', from, { lead: [from, scanTo(mask, from, '\n')], width });
    this.#lead = { from: text, width: isItem ? text - at : width };
  }

  #onSection(from: number, to: number): void {
    this.#closeIf('section', from - 1);
    this.#open('section', to, { lead: [from, to] });
  }
}

/** Whether replacing these lines may change the scopes of the lines below them. */
export function changesNesting(before: readonly string[], after: readonly string[], grammar: Grammar): boolean {
  const isIndented = grammar.nesting === 'indentation' || grammar.nesting === 'outline';
  const looseEnds = (lines: readonly string[]) => {
    // One more line stands for those below: at the first line's level, or under a header that has no body yet.
    const written = lines.filter((line) => line.trim());
    const isHeader = /:\s*$/.test(written.at(-1) ?? '');
    const indent = isIndented ? /^\s*/.exec(written.at(isHeader ? -1 : 0) ?? '')?.[0] : '';
    const source = [...lines, `${indent}${isHeader ? '   ' : ''}_`].join('\n');
    return new Scopes({ source, mask: maskSource(source, grammar) }, grammar, true).looseEnds;
  };
  return looseEnds(before) !== looseEnds(after);
}
