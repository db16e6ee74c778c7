// The markers with which a model steers, such as @@ref('p3')@@. They are hidden from the user, and inert inside code.

const NAMES = ['ref', 'unref', 'search', 'important', 'ephemeral', 'importance', 'model-change', 'thinking'] as const;

export type MarkerName = (typeof NAMES)[number];

export interface Marker {
  name: MarkerName;
  /** Empty for a bare marker. */
  argument: string;
  /** Counted from 0. Hiding a marker removes no line, so this holds for the visible text too. */
  line: number;
}

const MARKER = new RegExp(`^@@(${NAMES.join('|')})(?:\\((?:'(.*?)'|"(.*?)"|((?:(?!['"()]).)*))\\))?@@`);
const MAX_MARKER_LENGTH = 400;
const MAX_INDENT = 80;
const TOKEN = /\n|`+|~+|@|[^\n`~@]+/y;
/** What may stand before a fence on its line: indentation, and the marks of quotes and lists. */
const BEFORE_FENCE = /^[\s>*+\-\d.)]*$/;
const INDENTED_CODE = /^(?: {4}|\t)(?!\s*(?:[-*+]|\d+[.)])\s)/;

/** Strips markers from a streamed text, and collects them. The result is the same wherever the chunks are split. */
export function createMarkerFilter() {
  const markers: Marker[] = [];
  // The end of the last chunk, if it could be the start of a marker or of a longer run of backticks.
  let pending = '';
  let line = 0;
  // Only a line's start and its last character are kept, so the work for each chunk does not grow with the line.
  let lineStart = '';
  let last = '';
  let code: { delimiter: string; fenced: boolean } | undefined;
  let dropsSpace = false;

  function trackCode(delimiter: string): void {
    const opensLine = delimiter.length >= 3 && lineStart.length < MAX_INDENT && BEFORE_FENCE.test(lineStart);
    if (!code) {
      if (opensLine || delimiter.startsWith('`')) code = { delimiter, fenced: opensLine };
      return;
    }
    const closes = code.fenced ? opensLine && delimiter.startsWith(code.delimiter) : delimiter === code.delimiter;
    if (closes) code = undefined;
  }

  function scan(text: string, isLast: boolean): string {
    let visible = '';
    let at = 0;
    while (at < text.length) {
      TOKEN.lastIndex = at;
      let token = TOKEN.exec(text)?.[0] ?? '';
      if (token === '@' && !code && last !== '\\' && !INDENTED_CODE.test(lineStart)) {
        const ahead = text.slice(at, at + MAX_MARKER_LENGTH);
        const match = MARKER.exec(ahead);
        if (match) {
          const argument = (match[2] ?? match[3] ?? match[4] ?? '').trim();
          markers.push({ name: match[1] as MarkerName, argument, line });
          dropsSpace = last.trim() === '';
          at += match[0].length;
          continue;
        }
        if (!isLast && ahead.length < MAX_MARKER_LENGTH && /^@(@([a-z].*)?)?$/.test(ahead)) break;
      }
      if (/^[`~]/.test(token)) {
        if (!isLast && at + token.length === text.length) break;
        trackCode(token);
      }
      at += token.length;
      if (dropsSpace) token = token.replace(/^ /, '');
      dropsSpace = false;
      visible += token;
      last = token.at(-1) ?? last;
      lineStart = token === '\n' ? '' : lineStart + token.slice(0, MAX_INDENT - lineStart.length);
      if (token !== '\n') continue;
      line++;
      if (!code?.fenced) code = undefined;
    }
    pending = text.slice(at);
    return visible;
  }

  return { markers, push: (piece: string) => scan(pending + piece, false), end: () => scan(pending, true) };
}

export function scanMarkers(text: string): { visible: string; markers: Marker[] } {
  if (!text.includes('@@')) return { visible: text, markers: [] };
  const filter = createMarkerFilter();
  return { visible: filter.push(text) + filter.end(), markers: filter.markers };
}

/** The numbers of the lines that hold this marker. One that is alone on its line also marks the next line with text. */
function markedLines(lines: readonly string[], markers: readonly Marker[], name: MarkerName): Set<number> {
  const markerLines = new Set(markers.flatMap((marker) => (marker.name === name ? marker.line : [])));
  const marked = new Set<number>();
  let isWaiting = false;
  for (const [at, text] of lines.entries()) {
    const hasText = text.trim() !== '';
    if (markerLines.has(at) || (isWaiting && hasText)) marked.add(at);
    isWaiting = (isWaiting || markerLines.has(at)) && !hasText;
  }
  return marked;
}

export function withoutEphemeral(text: string): string {
  const { visible, markers } = scanMarkers(text);
  if (markers.length === 0) return text;
  const ephemeralLines = markedLines(visible.split('\n'), markers, 'ephemeral');
  return text
    .split('\n')
    .filter((_, at) => !ephemeralLines.has(at))
    .join('\n');
}

const MIN_IMPORTANCE_TO_KEEP = 0.7;

/** What a text asks to keep in context: its important lines, or all of it if it rates itself highly enough. */
export function importantLines(text: string): string[] {
  const { visible, markers } = scanMarkers(text);
  if (markers.some(({ name, argument }) => name === 'importance' && Number(argument) >= MIN_IMPORTANCE_TO_KEEP)) {
    return [scanMarkers(withoutEphemeral(text)).visible.trim()].filter(Boolean);
  }
  if (markers.length === 0) return [];
  const lines = visible.split('\n');
  return [...markedLines(lines, markers, 'important')].flatMap((at) => lines[at]?.trim() || []);
}
