// Decides where in a file an edit applies.
import { indentOf } from './indentation';
import { findLoosely, fitReplacement } from './loose-match';
import { nearestLines } from './nearest-lines';
import { countNewlines, type Replacement } from './revise';
import { plainText, type TextFile, withoutBom } from './text-file';

const MAX_LISTED_PLACES = 10;

interface Edit {
  path: string;
  old: string;
  new: string;
  all?: boolean;
}

export interface EditPlan {
  replacements: Replacement[];
  /** The line, from 1, at which `old` matched although it was not exact. */
  looseAt?: number;
}

function occurrences(text: string, part: string, step: number): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + step)) starts.push(at);
  return starts;
}

function listLines<Place>(places: Place[], lineOf: (place: Place) => number): string {
  const listed = new Set(places.slice(0, MAX_LISTED_PLACES).map((place) => lineOf(place) + 1));
  return `${[...listed].join(', ')}${places.length > MAX_LISTED_PLACES ? ', …' : ''}`;
}

/** A line that was quoted with too little indentation still occurs, but the lines added to it would be misplaced. */
function isTooShallow(text: string, start: number, old: string, next: string): boolean {
  const unquoted = text.slice(text.lastIndexOf('\n', start) + 1, start);
  const [first = '', second] = next.split('\n').filter((line) => line.trim());
  if (!second || !/^[ \t]+\S[^\n]*\n?$/.test(old) || !/^[ \t]+$/.test(unquoted)) return false;
  const step = indentOf(second).length - indentOf(unquoted + first).length;
  if (/[:{([]\s*$/.test(first)) return step <= 0;
  return step < 0 && indentOf(second) === indentOf(first) && !/^\s*([})\]]|<\/)/.test(second);
}

export function planEdit(file: TextFile, edit: Edit): EditPlan {
  const { path, all } = edit;
  // The model reads LF and no byte-order mark, whatever the file has.
  const [old = '', next = ''] = [edit.old, edit.new].map((text) => withoutBom(file, text).replaceAll('\r\n', '\n'));
  if (!old) throw new Error('old is empty. Use write to create a file.');
  const text = plainText(file);
  // Two occurrences that overlap are as ambiguous as any others.
  const starts = occurrences(text, old, all ? old.length : 1);
  if (starts.length > 1 && !all) {
    const places = listLines(starts, (start) => countNewlines(text.slice(0, start)));
    throw new Error(`old occurs ${starts.length} times in ${path}, at lines ${places}. Add context to it, or set all.`);
  }
  const exact = { replacements: starts.map((start) => ({ start, end: start + old.length, text: next })) };
  const [start] = starts;
  if (start !== undefined && (all || !isTooShallow(text, start, old, next))) return exact;

  const matches = findLoosely(file.lines, old);
  const [match, other] = matches;
  if (match && !other) return { replacements: [fitReplacement(file.lines, match, old, next)], looseAt: match.line + 1 };
  if (start !== undefined) return exact;
  const nearest = nearestLines(file.lines, old);
  const problem = match
    ? `old does not occur exactly in ${path}, and nearly matches at lines ${listLines(matches, ({ line }) => line)}. Quote one exactly, with context.`
    : `old does not occur in ${path}.`;
  throw new Error(`${problem} ${nearest ? `The nearest lines:\n${nearest}` : 'Read the file again.'}`);
}
