// The outline of a request: where its fields and items lie, and a digest of the conversation up to each item.
import { createHash } from 'node:crypto';
import type { Item, WireFormat } from './formats/format';
import { isArrayAt, type JsonSpan, parseSpan, scanElements, scanFields, valueEnd } from './json-spans';
import { statedFolder } from './stated-folder';

export interface OutlineEntry extends JsonSpan {
  role: Item['role'];
  /**
   * A hash of the conversation so far. It leaves out what clients rewrite as they go: breakpoints, the spelling of
   * content, system messages, thinking, and the text of tool results.
   */
  prefix: string;
  /** Like `prefix`, but changes with all the text that a prompt cache covers. */
  exact: string;
  folder?: string;
}

export interface Outline {
  format: WireFormat;
  body: Buffer;
  fields: Map<string, JsonSpan>;
  entries: OutlineEntry[];
}

export function digest(...parts: (string | Buffer)[]): string {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(part).update('\0');
  return hash.digest('base64url').slice(0, 22);
}

function readEntry(format: WireFormat, body: Buffer, span: JsonSpan, previous: OutlineEntry | undefined): OutlineEntry {
  const item = format.readItem(parseSpan(body, span));
  const { role, texts, calls = [], results = [] } = item;
  const before = previous?.prefix ?? '';
  const words = [...texts, ...calls.map(({ id }) => id), ...results.map(({ id }) => id)];
  const isSilent = role === 'system' || (role === 'assistant' && words.length === 0);
  const prefix = isSilent ? before : digest(before, role, ...words);
  const exact = digest(previous?.exact ?? '', prefix, ...(isSilent ? texts : results.map(({ text }) => text)));
  return { start: span.start, end: span.end, role, prefix, exact, folder: statedFolder(item) };
}

/** A conversation may be a single value in place of a list. */
function singleElement(body: Buffer, start: number) {
  const end = valueEnd(body, start);
  return { elements: [{ start, end }], end };
}

/** `earlier` outlines a body that opened with the same `shared` bytes. What lies within those is not read again. */
export function readOutline(format: WireFormat, body: Buffer, earlier?: Omit<Outline, 'body'>, shared = 0): Outline {
  // The byte after a value must be shared too, since a number could have more digits in the new body.
  const isShared = ({ end }: JsonSpan) => end < shared;
  const entries = earlier?.entries.slice(0, earlier.entries.findLastIndex(isShared) + 1) ?? [];
  const fields = scanFields(body, 0, (key, start) => {
    const known = earlier?.fields.get(key);
    if (known && isShared(known)) return known.end;
    if (key !== format.list) return valueEnd(body, start);
    const { elements, end } = isArrayAt(body, { start })
      ? scanElements(body, start, entries)
      : singleElement(body, start);
    for (const element of elements) entries.push(readEntry(format, body, element, entries.at(-1)));
    return end;
  });
  return { format, body, fields, entries };
}

export function fieldValue({ body, fields }: Outline, name: string): unknown {
  const span = fields.get(name);
  return span && parseSpan(body, span);
}

export const fieldBytes = ({ body, fields }: Outline, name: string): Buffer =>
  body.subarray(fields.get(name)?.start ?? 0, fields.get(name)?.end ?? 0);

export const readItems = ({ format, body, entries }: Outline, from: number, to?: number): Item[] =>
  entries.slice(from, to).map((entry) => format.readItem(parseSpan(body, entry)));
