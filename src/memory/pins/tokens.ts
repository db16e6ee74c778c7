// Reduces code to a stream of tokens that a formatter does not change: no white space, one kind of quote, no brackets
// around an arrow function's only parameter, and no trailing comma or semicolon. The stream is the same in every
// language and only finds a line: `form.ts` checks what it leaves out. Stored pins are hashes of this stream, so any
// change to these rules is a new store format.

export const BASE = 0x01000193;
export const MAY_START = 1;
export const MAY_END = 2;

const COMMA = 44;
const SEMICOLON = 59;
const DOUBLE_QUOTE = 34;
const SINGLE_QUOTE = 39;
const SLASH = 47;
const HASH_SIGN = 35;
const SEED = 0x811c9dc5 | 0;

const LONE_PARAMETER = /\(([\w$]+)\)(?= ?=>)/g;
const COMMENT_LINE = /\/[/*]|#|-- |\* |<!--/y;
const TRAILING_COMMENT = /(?:\/\/|#) /y;

interface Stream {
  /** A rolling hash: entry N covers the first N tokens, so the hash of any range takes two lookups. */
  prefixes: Int32Array;
  /** Where each token begins in the source. */
  offsets: Int32Array;
  /** For the gap before each token: whether a formatter could put a line's start or end there. */
  gaps: Uint8Array;
}

export interface Tokens extends Stream {
  lineStarts: Int32Array;
  lineEnds: Int32Array;
}

export const isWordChar = (code: number): boolean =>
  (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || (code >= 48 && code <= 57) || code === 95 || code > 160;
const isCloser = (code: number) => code === 41 || code === 93 || code === 125;
const isBlank = (code: number) =>
  code === 32 || (code >= 9 && code <= 13) || (code >= 160 && /\s/.test(String.fromCharCode(code)));

const mix = (hash: number, code: number) => Math.imul(hash ^ code, 0x5bd1e995) ^ (hash >>> 13);

export function hashWord(text: string, from = 0, to = text.length): number {
  let hash = SEED;
  for (let at = from; at < to; at++) hash = mix(hash, text.charCodeAt(at));
  return hash;
}

/** Whether a sticky pattern matches at an offset. */
export function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

/** Adds the tokens from `from` up to `to` to the `count` that there are, and returns how many there are then. */
function scanLine({ prefixes, offsets, gaps }: Stream, code: string, from: number, to: number, count: number): number {
  let next = count;
  // No match may start inside a comment, so code that was commented out does not count as present.
  const isComment =
    !isWordChar(code.charCodeAt(from)) && matchesAt(COMMENT_LINE, code, from) && COMMENT_LINE.lastIndex <= to;
  let inner = isComment ? 0 : MAY_START | MAY_END;
  let edges = MAY_START;
  let prefix = prefixes[next] ?? 0;
  for (let at = from, depth = 0; at < to; ) {
    const start = at;
    const char = code.charCodeAt(at++);
    let token = mix(SEED, char === SINGLE_QUOTE ? DOUBLE_QUOTE : char);
    let after = 0;
    if (isWordChar(char)) {
      while (at < to && isWordChar(code.charCodeAt(at))) token = mix(token, code.charCodeAt(at++));
    } else if (char <= 32 || char === 160) {
      const sign = code.charCodeAt(at);
      if (
        (sign === SLASH || sign === HASH_SIGN) &&
        matchesAt(TRAILING_COMMENT, code, at) &&
        TRAILING_COMMENT.lastIndex <= to
      ) {
        edges |= inner & MAY_END;
        inner = 0;
      }
      continue;
    } else if (char === SEMICOLON) {
      if (at === to || ' \t}'.includes(code.charAt(at))) {
        edges |= inner;
        continue;
      }
      // Without semicolons, a formatter puts one before a line that opens with a bracket.
      if (start === from) after = inner;
    } else if (char === COMMA) {
      if (at === to) continue;
      if (depth > 0) after = inner;
      edges |= after;
    } else if (char === 40 || char === 91 || char === 123) {
      depth++;
      after = inner;
    } else if (isCloser(char)) {
      depth--;
      edges |= inner;
    }
    gaps[next] = (gaps[next] ?? 0) | edges;
    edges = after;
    offsets[next++] = start;
    prefix = (Math.imul(prefix, BASE) + token) | 0;
    prefixes[next] = prefix;
  }
  gaps[next] = (gaps[next] ?? 0) | edges | MAY_END;
  return next;
}

/** Room for this many tokens, with those that there are so far. */
function withRoom(size: number, tokens?: Stream): Stream {
  const room = { prefixes: new Int32Array(size + 1), offsets: new Int32Array(size), gaps: new Uint8Array(size + 1) };
  room.prefixes.set(tokens?.prefixes ?? []);
  room.offsets.set(tokens?.offsets ?? []);
  room.gaps.set(tokens?.gaps ?? []);
  return room;
}

/** A hook does this for every file of every memory that it verifies, so it allocates nothing for a token or a line. */
export function tokenize(source: string, lineCount: number): Tokens {
  const code = source.replace(LONE_PARAMETER, ' $1 ');
  const [lineStarts, lineEnds] = [new Int32Array(lineCount), new Int32Array(lineCount)];
  let stream = withRoom(Math.min(code.length, 256 + (code.length >> 2)));
  let count = 0;
  // The comma that ended the last line. It becomes a token unless a closing bracket follows.
  let comma = -1;
  for (let line = 0, next = 0; line < lineCount; line++) {
    let from = next;
    let to = line + 1 < lineCount ? code.indexOf('\n', from) : code.length;
    next = to + 1;
    while (from < to && isBlank(code.charCodeAt(from))) from++;
    while (from < to && isBlank(code.charCodeAt(to - 1))) to--;
    const most = count + 1 + to - from;
    if (most > stream.offsets.length) stream = withRoom(2 * most, stream);
    if (from < to && comma >= 0 && !isCloser(code.charCodeAt(from))) {
      const { prefixes, offsets } = stream;
      prefixes[count + 1] = Math.imul(prefixes[count] ?? 0, BASE) + mix(SEED, COMMA);
      offsets[count++] = comma;
    }
    if (from < to) comma = code.charCodeAt(to - 1) === COMMA ? to - 1 : -1;
    lineStarts[line] = count;
    count = scanLine(stream, code, from, to, count);
    lineEnds[line] = count;
  }
  const { prefixes, offsets, gaps } = stream;
  return {
    lineStarts,
    lineEnds,
    prefixes: prefixes.subarray(0, count + 1),
    offsets: offsets.subarray(0, count),
    gaps: gaps.subarray(0, count + 1),
  };
}
