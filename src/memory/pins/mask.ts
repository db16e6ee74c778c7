// A mask is a copy of some source, of the same length, in which all that is not code is overwritten with its kind.
// Searching it for a bracket or a keyword never finds one in a string or a comment.

/** A comment counts as white space in a pattern, and the other kinds as nothing that code has. */
export const KIND = {
  comment: '\v',
  /** Every character counts. */
  string: '\x01',
  /** Every character counts, but a line break is a space. */
  folded: '\x02',
  /** Every character counts, but for each line's indentation. */
  lines: '\x03',
  /** A quote that the language lets a formatter swap for the other one. */
  quote: '\x04',
} as const;

/**
 * For a string that may hold code, as in `${…}`: a sticky pattern for its text, up to the closing, which is group 1, or
 * up to the bracket that opens code, which is group 2.
 */
type Template = (opening: string) => RegExp;

export const isLiteral = (kind: string | undefined): boolean => kind !== undefined && kind <= KIND.lines;

export interface Lexer {
  /** Global. Each match has a group named after its kind, or `template`. One with neither is skipped as code. */
  literals: RegExp;
  template?: Template;
  /** Matches a string, or a template's opening, that means the same in either kind of quote. */
  swappable?: RegExp;
}

const MAX_NESTED_TEMPLATES = 20;
const CLOSERS: Readonly<Record<string, string>> = { '{': '}', '(': ')' };

export function maskSource(source: string, { literals, template, swappable }: Lexer): string {
  const pieces: string[] = [];
  let done = 0;

  function fill(from: number, to: number, kind: string): undefined {
    pieces.push(source.slice(done, from), kind.repeat(to - from));
    done = to;
  }

  function fillString(from: number, to: number): undefined {
    const text = source.slice(from, to);
    const quotes = swappable?.test(text) && /^(\w*(?:"""|'''|["']))/.exec(text)?.[1];
    if (!quotes) return fill(from, to, KIND.string);
    const closing = Math.max(from + quotes.length, to - quotes.replace(/^\w+/, '').length);
    fill(from, from + quotes.length, KIND.quote);
    fill(done, closing, KIND.string);
    fill(done, to, KIND.quote);
  }

  function fillTemplate(from: number, opening: string, text: Template, nesting: number): undefined {
    const quote = swappable?.test(opening) ? KIND.quote : KIND.string;
    const pattern = text(opening);
    fill(from, from + opening.length, quote);
    for (;;) {
      pattern.lastIndex = done;
      const [all = '', closing = '', bracket] = pattern.exec(source) ?? [];
      fill(done, done + all.length - closing.length, KIND.string);
      if (!bracket) return fill(done, done + closing.length, quote);
      const end = nesting < MAX_NESTED_TEMPLATES ? fillCode(bracket, nesting + 1) : done;
      fill(end, Math.min(end + 1, source.length), KIND.string);
    }
  }

  /** Returns where the code ends: at the bracket that closes `opener`, or with the source. */
  function fillCode(opener = '', nesting = 0): number {
    for (let at = done, depth = 1; ; ) {
      literals.lastIndex = at;
      const match = literals.exec(source);
      for (const until = match?.index ?? source.length; opener && at < until; at++) {
        if (source[at] === opener) depth++;
        else if (source[at] === CLOSERS[opener] && --depth === 0) return at;
      }
      if (!match) return source.length;
      const { comment, string, folded, lines, template: opening } = match.groups ?? {};
      at = match.index + Math.max(1, match[0].length);
      // Only the end of a match has the kind, so that a pattern may begin with the code that leads up to it.
      const end = match.index + match[0].length;
      if (comment && opener) at = match.index + 1;
      else if (comment) fill(end - comment.length, end, KIND.comment);
      else if (string) fillString(end - string.length, end);
      else if (folded) fill(end - folded.length, end, KIND.folded);
      else if (lines) fill(end - lines.length, end, KIND.lines);
      else if (opening && template) fillTemplate(match.index, opening, template, nesting);
      at = Math.max(at, done);
    }
  }

  fillCode();
  return pieces.join('') + source.slice(done);
}
