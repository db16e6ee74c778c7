// Translates the indentation that a model used into the file's.

/** The indentation of one line, as the model quoted it and as the file has it. */
export interface IndentPair {
  given: string;
  actual: string;
}

const COMMON_UNITS = [4, 2, 8, 3];

export const indentOf = (line: string): string => line.slice(0, line.length - line.trimStart().length);

const indentsOf = (lines: readonly string[]) => lines.filter((line) => line.trim()).map(indentOf);

/** The commonest step between neighbouring lines, in spaces. A step of one is a comment's alignment. */
function spacesPerLevel(indents: readonly string[]): number | undefined {
  const counts = new Map<number, number>();
  for (const [at, indent] of indents.entries()) {
    const previous = indents[at - 1] ?? indent;
    const step = Math.abs(indent.length - previous.length);
    if (step > 1 && !(indent + previous).includes('\t')) counts.set(step, (counts.get(step) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1] || a[0] - b[0])[0]?.[0];
}

function depthOf(indent: string, unit: number): number {
  const spaces = indent.replaceAll('\t', '').length;
  return indent.length - spaces + spaces / unit;
}

/**
 * If the quote is the file's text moved sideways, or not at all, returns the function that moves a line back. One depth
 * alone cannot tell a move from another unit of indentation.
 */
function findMove(pairs: readonly IndentPair[]): ((indent: string) => string | undefined) | undefined {
  if (pairs.every(({ given, actual }) => given === actual)) return (indent) => indent;
  const [base] = pairs.toSorted((a, b) => a.given.length - b.given.length);
  if (!base || pairs.every(({ given }) => given === base.given || given === `${base.given} `)) return undefined;
  const move = (indent: string) =>
    indent.startsWith(base.given) ? base.actual + indent.slice(base.given.length) : undefined;
  return pairs.every(({ given, actual }) => move(given) === actual) ? move : undefined;
}

/**
 * Returns a function that gives the file's form of an indentation in `newLines`. Its `near` is the quoted line that
 * the new line replaces or follows.
 */
export function indentTranslator(pairs: readonly IndentPair[], newLines: readonly string[], file: readonly string[]) {
  const move = findMove(pairs);
  const fileIndents = indentsOf(file);
  const isIndented = (indent: string) => indent !== '' && indent !== ' ';
  const local = pairs.map(({ actual }) => actual).filter(isIndented);
  const sample = local.length > 0 ? local : fileIndents.filter(isIndented);
  const usesTabs = sample.filter((indent) => indent.startsWith('\t')).length * 2 > sample.length;
  const fileUnit = usesTabs ? undefined : spacesPerLevel(fileIndents);
  const guessed = spacesPerLevel(indentsOf(newLines));

  const shifts = (unit: number) =>
    new Set(pairs.map(({ given, actual }) => (depthOf(actual, fileUnit ?? unit) - depthOf(given, unit)).toFixed(3)));
  const isEven = (unit: number) => shifts(unit).size === 1;
  const isLevel = (unit: number) => isEven(unit) && shifts(unit).has('0.000');
  // The model's unit is one that makes its lines as deep as the file's, or failing that, all off by the same amount.
  const units = [guessed, fileUnit, ...COMMON_UNITS].filter((unit) => unit !== undefined);
  const rescaled = (usesTabs || !guessed ? units : [guessed]).find(isLevel);
  const unit = rescaled ?? [fileUnit ?? [], units].flat().find(isEven) ?? fileUnit ?? guessed ?? 4;

  return (indent: string, near: IndentPair | undefined): string => {
    const moved = move?.(indent);
    if (moved !== undefined) return moved;
    const from = near?.given === indent ? near : (pairs.find(({ given }) => given === indent) ?? near ?? pairs[0]);
    if (!from) return indent;
    if (from.given === indent) return from.actual;
    const depth = Math.max(
      0,
      depthOf(from.actual, fileUnit ?? unit) + depthOf(indent, unit) - depthOf(from.given, unit),
    );
    if (usesTabs) return '\t'.repeat(Math.floor(depth + 1e-6)) + ' '.repeat(Math.round(depth * unit) % unit);
    // An odd space aligns a comment, and is not scaled.
    const odd = unit !== (fileUnit ?? unit) && Math.round(depth * unit) % unit === 1 ? 1 : 0;
    return ' '.repeat(Math.round((depth - odd / unit) * (fileUnit ?? unit)) + odd);
  };
}
