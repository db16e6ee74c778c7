import { mayHoldSecret } from './secrets/cues';
import { REDACTED, type Span } from './secrets/span';
import { printable } from './text';

/**
 * Saves loading secretlint for most text. Every secret that only secretlint finds has a run of 20 letters and digits,
 * or of 32 key characters that is not just a lower-case path.
 */
const MAY_HOLD_A_KEY = /(?<![A-Za-z0-9])[A-Za-z0-9]{20}|(?<![\w+/=-])(?=[\w+/=-]{32})(?![a-z_/-]+(?![\w+/=-]))/;

/** A cheaper first test. Any text that matches MAY_HOLD_A_KEY matches this too. */
const LONG_RUN = /(?:^|[^\w+/=-])[\w+/=-]{20}/;

/** Removing a secret can bring another within reach of its cue. Real text settles in two rounds. */
const MAX_ROUNDS = 8;

/** What stands in `<private>` tags, with the tags. One that is never closed hides the rest. */
export function privateSpans(text: string): Span[] {
  const spans: Span[] = [];
  if (!text.includes('<')) return spans;
  let depth = 0;
  let start = 0;
  for (const { 0: tag, index } of text.matchAll(/<\/?private\s*>/gi)) {
    if (depth === 0) start = index;
    depth = Math.max(0, depth + (tag[1] === '/' ? -1 : 1));
    if (depth === 0) spans.push([start, index + tag.length]);
  }
  return depth > 0 ? [...spans, [start, text.length]] : spans;
}

function merged(spans: readonly Span[]): Span[] {
  const result: [number, number][] = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

/** The offsets are those of the joined parts. Each part that a span reaches gets the replacement. */
function replaceSpans(parts: string[], spans: readonly Span[], replacement: string): string[] {
  if (spans.length === 0) return parts;
  const sorted = merged(spans);
  let next = 0;
  let offset = 0;
  return parts.map((part) => {
    let kept = '';
    let from = 0;
    for (let span = sorted[next]; span && span[0] < offset + part.length; span = sorted[++next]) {
      kept += part.slice(from, Math.max(0, span[0] - offset)) + replacement;
      from = span[1] - offset;
      if (from > part.length) break;
    }
    offset += part.length;
    return kept + part.slice(from);
  });
}

const partsWithoutPrivate = (parts: string[]): string[] => replaceSpans(parts, privateSpans(parts.join('')), '');

export const withoutPrivate = (text: string): string =>
  text.includes('<') ? partsWithoutPrivate([text]).join('') : text;

async function secretSpans(text: string): Promise<Span[]> {
  if (!mayHoldSecret(text)) return [];
  const { findSecrets } = await import('./secrets/find');
  const spans = findSecrets(text).filter((span) => text.slice(...span) !== REDACTED);
  if (spans.length > 0 || !LONG_RUN.test(text) || !MAY_HOLD_A_KEY.test(text)) return spans;
  const { findVendorKeys } = await import('./secrets/secretlint');
  // It takes the mark in a database's URL for a password, and would remove the host too.
  return (await findVendorKeys(text)).filter((span) => !text.slice(...span).includes(`:${REDACTED}@`));
}

/** Redacts the consecutive parts of one text. A secret or a `<private>` block may run across several. */
export async function redactParts(parts: readonly string[]): Promise<string[]> {
  let safe = parts.map(printable);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const visible = partsWithoutPrivate(safe);
    const next = replaceSpans(visible, await secretSpans(visible.join('')), REDACTED);
    if (next.every((part, index) => part === safe[index])) break;
    safe = next;
  }
  return safe;
}

/**
 * Makes text safe to store: printable, with no private part and no secret. Do not truncate the text first, since half a
 * secret is not recognised; pass `limit` instead.
 */
export async function redact(text: string, limit = Number.POSITIVE_INFINITY): Promise<string> {
  let visible = withoutPrivate(printable(text));
  // A secret that the limit cuts in two would not be recognised, so the whole of the last word is dropped.
  if (visible.length > limit) visible = visible.slice(0, limit).replace(/(?<![!-~])[!-~]*$/, '');
  return (await redactParts([visible])).join('');
}

/** A copy of a JSON value in which `change` has been applied to every string. */
export async function mapStrings<Value>(value: Value, change: (text: string) => Promise<string>): Promise<Value> {
  if (typeof value === 'string') return (await change(value)) as Value;
  if (!value || typeof value !== 'object') return value;
  if (Array.isArray(value)) return (await Promise.all(value.map((item) => mapStrings(item, change)))) as Value;
  const fields = Object.entries(value).map(async ([key, field]) => [key, await mapStrings(field, change)]);
  return Object.fromEntries(await Promise.all(fields));
}
