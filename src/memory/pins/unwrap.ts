// A formatter that breaks a long expression may put brackets around it.
// This takes out those that cannot change a meaning.
import { indentWidth, STRING } from './syntax';

const MAX_WRAPPED_LINES = 40;
const LEADING_BAR = /^(\s+)\| /;
const STRINGS = new RegExp(STRING, 'g');

/** What leads up to the brackets, what they may hold, and what may follow them. */
const WRAPPINGS: readonly { before: RegExp; isWhole: (inside: string) => boolean; after: RegExp }[] = [
  { before: /(?:\breturn|(?<![=!<>])=|=>|:) ?$/, isWhole: isOneExpression, after: /^[)\]}]*[;,]?$/ },
  { before: /^\s*(?:if|elif|while) $/, isWhole: isOneExpression, after: /^:$/ },
  { before: /^\s*assert $/, isWhole: isOneExpression, after: /^(?:,|$)/ },
  { before: /^\s*from \S+ import $/, isWhole: () => true, after: /^$/ },
  { before: /(?:[?:]|&&|\|\||=>|return) $/, isWhole: (inside) => /^<.*>$/.test(inside), after: /^(?: :|[)}]|$)/ },
];

/** Not a tuple, and not an object, which after an arrow would turn into a block. */
function isOneExpression(inside: string): boolean {
  let depth = 0;
  for (const [sign] of inside.replace(STRINGS, '').matchAll(/[()[\]{},]/g)) {
    depth += Number('([{'.includes(sign)) - Number(')]}'.includes(sign));
    if (depth < 0 || (sign === ',' && depth === 0)) return false;
  }
  return depth === 0 && !inside.startsWith('{');
}

/**
 * The lines, with each such expression joined on its first line and the rest left blank.
 * Undefined if there is none.
 */
export function unwrap(wrapped: readonly string[], maxLength = Number.POSITIVE_INFINITY): string[] | undefined {
  const lines = wrapped.map((line) => line.trimEnd());
  let isChanged = false;
  for (let first = lines.length - 1; first >= 0; first--) {
    const opening = lines[first] ?? '';
    // A union type that is broken over lines gets a bar before its first member too.
    if (/[=:]$/.test(opening) && LEADING_BAR.test(lines[first + 1] ?? '')) {
      lines[first + 1] = lines[first + 1]?.replace(LEADING_BAR, '$1') ?? '';
      isChanged = true;
    }
    if (!opening.endsWith('(')) continue;
    const below = lines.slice(first + 1, first + MAX_WRAPPED_LINES);
    const length = below.findIndex((line) => line && indentWidth(line) <= indentWidth(opening));
    const closing = below[length]?.trim();
    if (!closing?.startsWith(')')) continue;
    const inside = below
      .slice(0, length)
      .join('\n')
      .replace(/,\n\s*(?=[)\]}])/g, '')
      .replace(/\n\s*/g, ' ')
      .trim();
    const head = opening.slice(0, -1);
    const tail = closing.slice(1);
    // On one line, a comment would swallow the code after it.
    if (!inside || inside.length > maxLength || /\/\/|#/.test(inside.replace(STRINGS, ''))) continue;
    if (!WRAPPINGS.some(({ before, isWhole, after }) => before.test(head) && after.test(tail) && isWhole(inside)))
      continue;
    lines.fill('', first + 1, first + length + 2)[first] = head + inside.replace(/,$/, '') + tail;
    isChanged = true;
  }
  return isChanged ? lines : undefined;
}
