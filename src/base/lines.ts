/** A longer line is skipped, so that no input can exhaust memory. */
export const MAX_LINE_BYTES = 16 * 1024 * 1024;

export interface Line {
  /** Without its newline; undefined if it was too long. */
  bytes: Buffer | undefined;
  /** How many bytes of the input have been passed, this line included. */
  end: number;
  /** False for a last line with no newline, which its writer may not have finished. */
  whole: boolean;
}

/** Yields the lines of a stream, in one batch for each chunk. */
export async function* readLines(input: AsyncIterable<Buffer>): AsyncGenerator<Line[]> {
  let pieces: Buffer[] = [];
  let size = 0;
  let end = 0;
  const take = (whole: boolean): Line => {
    const bytes = size > MAX_LINE_BYTES ? undefined : pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
    end += size + (whole ? 1 : 0);
    pieces = [];
    size = 0;
    return { bytes, end, whole };
  };
  for await (const chunk of input) {
    const lines: Line[] = [];
    for (let from = 0; from < chunk.length; ) {
      const newline = chunk.indexOf(10, from);
      const to = newline < 0 ? chunk.length : newline;
      size += to - from;
      if (size <= MAX_LINE_BYTES) pieces.push(chunk.subarray(from, to));
      if (newline >= 0) lines.push(take(true));
      from = to + 1;
    }
    yield lines;
  }
  if (size > 0) yield [take(false)];
}
