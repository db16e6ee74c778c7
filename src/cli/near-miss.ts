/** Damerau-Levenshtein distance: swapping two adjacent characters counts as one edit. */
function editDistance(from: string, to: string): number {
  const rows = [Array.from({ length: to.length + 1 }, (_, column) => column)];
  const at = (line: number, column: number) => rows[line]?.[column] ?? Infinity;
  for (let line = 1; line <= from.length; line++) {
    const row = [line];
    rows.push(row);
    for (let column = 1; column <= to.length; column++) {
      const isSwap = from[line - 1] === to[column - 2] && from[line - 2] === to[column - 1];
      const replaced = at(line - 1, column - 1) + (from[line - 1] === to[column - 1] ? 0 : 1);
      const swapped = isSwap ? at(line - 2, column - 2) + 1 : Infinity;
      row.push(Math.min(replaced, swapped, at(line - 1, column) + 1, at(line, column - 1) + 1));
    }
  }
  return at(from.length, to.length);
}

/** " Did you mean x?" if `typed` is close to a known word or a prefix of exactly one. Otherwise empty. */
export function didYouMean(typed: string, known: readonly string[]): string {
  const plain = typed.slice(0, 40).toLowerCase();
  const letters = plain.replace(/^\W+/, '').length;
  const [best] = known
    .map((word) => ({ word, distance: editDistance(plain, word.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  const [prefixed, another] = known.filter((word) => letters > 2 && word.toLowerCase().startsWith(plain));
  const meant = best && best.distance <= Math.min(2, letters / 2) ? best.word : !another && prefixed;
  return meant ? ` Did you mean ${meant}?` : '';
}
