// A formatter may join any of a statement's lines, and the token stream finds a line only where it ends at a bracket,
// a comma or a semicolon. So a line that ends elsewhere is also pinned together with the rest of its statement.

import type { CodeText } from './code-text';
import { isLiteral, KIND } from './mask';
import { indentWidth } from './syntax';
import { matchesAt } from './tokens';

const MAX_LINES_A_SIDE = 12;

const AT_EDGE = new RegExp(
  String.raw`[)\]}#${KIND.comment}]|(?<=(?:[;{([${KIND.comment}]|\n[ \t\r]*\n|^#.{0,200})\s{0,200})|(?<=>\s*)<`,
  'my',
);
const AFTER_COMMA = /(?<=,\s*)/y;
const AFTER_COLON = /(?<=:\s*)/y;
const BETWEEN_OPERANDS = new RegExp(
  String.raw`(?<=[\w)\]}${KIND.string}${KIND.quote}]\s*)[\w@$${KIND.string}${KIND.quote}]`,
  'y',
);

/** Whether the stream would still find an edge above this line, if a formatter ran. */
function isEdgeAbove(text: CodeText, line: number): boolean {
  const { mask, lines, syntax } = text;
  const { end, tuples } = syntax.grammar;
  if (line === 0 || line === lines.length || !lines[line]?.trim()) return true;
  const at = text.offsetOf(text.firstToken(line));
  if (isLiteral(mask[at - 1]) || matchesAt(AT_EDGE, mask, at)) return true;
  const needsSemicolons = !!end && matchesAt(end, ';', 0);
  // The formatters of Python and C fill a line with arguments, and the stream takes no edge at the commas there.
  if (matchesAt(AFTER_COMMA, mask, at)) return !needsSemicolons && tuples !== 'bare';
  const { kind } = text.scopes.innermost(at);
  // In Go a line break ends an item even there, as in a list of imports.
  if ((kind === '(' || kind === '[') && (syntax.wraps || needsSemicolons)) return false;
  if ((kind === 'indented' || kind === 'label') && matchesAt(AFTER_COLON, mask, at)) return true;
  const isIndented = kind !== 'indented' && indentWidth(lines[line] ?? '') > indentWidth(lines[line - 1] ?? '');
  return (
    !isIndented && (!needsSemicolons || matchesAt(/(?<=\}\s*)/y, mask, at)) && matchesAt(BETWEEN_OPERANDS, mask, at)
  );
}

/** The lines `from` up to `to` with the rest of their statement. Undefined if there is no more of it, or too much. */
function statementAround(text: CodeText, from: number, to: number): [from: number, to: number] | undefined {
  if (!/braces|arms|indentation/.test(text.syntax.grammar.nesting ?? '')) return undefined;
  let [first, last] = [from, to];
  while (!isEdgeAbove(text, first)) if (from - --first > MAX_LINES_A_SIDE) return undefined;
  while (!isEdgeAbove(text, last)) if (++last - to > MAX_LINES_A_SIDE) return undefined;
  return first < from || last > to ? [first, last] : undefined;
}

/** The statement of these lines, and the text that has it: without the brackets that a formatter may take off again. */
export function statementOf(text: CodeText, from: number, to: number): [CodeText, number, number] | undefined {
  const { rejoined } = text;
  const lines = statementAround(text, from, to);
  const [first, last] = lines ?? [from, to];
  const isRejoined = text.lines.slice(first, last).some((line, at) => rejoined?.lines[first + at] !== line.trimEnd());
  if (!rejoined || !isRejoined) return lines && [text, ...lines];
  let line = from;
  while (line > 0 && !rejoined.lines[line]) line--;
  return [rejoined, ...(statementAround(rejoined, line, to) ?? ([line, to] as const))];
}
