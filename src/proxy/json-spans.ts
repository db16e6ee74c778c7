// Finds values in JSON bytes, so that what is not edited is never decoded or written again.
// It checks structure only; whether the rest is valid is for the provider to say.

export interface JsonSpan {
  start: number;
  end: number;
}

/** Replaces a span with text. An empty span is an insertion. */
export interface JsonEdit extends JsonSpan {
  text: string;
}

/** The most fields of an object, or elements of a list, that are read. Anthropic takes no more messages than this. */
const MAX_MEMBERS = 100_000;

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const SPACE = 0x20;

const tooMany = () => new RangeError(`it has over ${MAX_MEMBERS} items`);
const malformed = () => new SyntaxError('the body is not the JSON that this API takes');

function skipSpace(json: Buffer, from: number): number {
  let at = from;
  while ((json[at] ?? QUOTE) <= SPACE) at++;
  return at;
}

function after(json: Buffer, at: number, byte: number): number {
  if (json[at] !== byte) throw malformed();
  return skipSpace(json, at + 1);
}

function stringEnd(json: Buffer, start: number): number {
  for (let quote = json.indexOf(QUOTE, start + 1); quote >= 0; quote = json.indexOf(QUOTE, quote + 1)) {
    let before = quote - 1;
    while (json[before] === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  throw malformed();
}

export function valueEnd(json: Buffer, start: number): number {
  let depth = 0;
  for (let at = start; at < json.length; ) {
    const byte = json[at] as number;
    const closes = byte === CLOSE_ARRAY || byte === CLOSE_OBJECT;
    if (depth === 0 && (closes || byte === COMMA || byte <= SPACE)) {
      if (at === start) break;
      return at;
    }
    if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) depth++;
    else if (closes) depth--;
    at = byte === QUOTE ? stringEnd(json, at) : at + 1;
  }
  throw malformed();
}

export const isArrayAt = (json: Buffer, { start }: Pick<JsonSpan, 'start'>): boolean => json[start] === OPEN_ARRAY;

export const isStringAt = (json: Buffer, { start }: JsonSpan): boolean => json[start] === QUOTE;

export const isEmptyAt = (json: Buffer, { start, end }: JsonSpan): boolean => skipSpace(json, start + 1) === end - 1;

export const parseSpan = (json: Buffer, { start, end }: JsonSpan): unknown =>
  JSON.parse(json.toString('utf8', start, end));

/** The fields of the object at `start`. `findEnd` lets a caller that knows a value's length save the scan of it. */
export function scanFields(
  json: Buffer,
  start = 0,
  findEnd = (_key: string, at: number) => valueEnd(json, at),
): Map<string, JsonSpan> {
  const fields = new Map<string, JsonSpan>();
  for (let at = after(json, skipSpace(json, start), OPEN_OBJECT); json[at] !== CLOSE_OBJECT; ) {
    if (fields.size === MAX_MEMBERS) throw tooMany();
    if (fields.size > 0) at = after(json, at, COMMA);
    if (json[at] !== QUOTE) throw malformed();
    const keyEnd = stringEnd(json, at);
    const key = parseSpan(json, { start: at, end: keyEnd }) as string;
    // Parsers disagree on which of two equal keys counts.
    if (fields.has(key)) throw malformed();
    const valueStart = after(json, skipSpace(json, keyEnd), COLON);
    const end = findEnd(key, valueStart);
    fields.set(key, { start: valueStart, end });
    at = skipSpace(json, end);
  }
  return fields;
}

/** The elements of the array at `start` that follow those already `known`, and the array's end. */
export function scanElements(
  json: Buffer,
  start: number,
  known: readonly JsonSpan[] = [],
): { elements: JsonSpan[]; end: number } {
  const elements: JsonSpan[] = [];
  const last = known.at(-1);
  let at = last ? skipSpace(json, last.end) : after(json, start, OPEN_ARRAY);
  for (let count = known.length; json[at] !== CLOSE_ARRAY; count++) {
    if (count === MAX_MEMBERS) throw tooMany();
    if (count > 0) at = after(json, at, COMMA);
    const end = valueEnd(json, at);
    elements.push({ start: at, end });
    at = skipSpace(json, end);
  }
  return { elements, end: at + 1 };
}

export const insertAt = (at: number, text: string): JsonEdit => ({ start: at, end: at, text });
