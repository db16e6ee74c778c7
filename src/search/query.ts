import { fileTerm, folderTerm } from './passages';
import { contentTerms, hashTerm, isCommonTerm } from './terms';

export interface Similar {
  key: number;
  /** The cosine between the query's vector and the document's. */
  similarity: number;
  /** Whether it is near enough to offer unasked. */
  relevant: boolean;
}

export interface SearchQuery {
  text: string;
  /** Files that the session is working on. */
  files?: readonly string[];
  /** The folder that the session is working in, relative to the project. */
  folder?: string;
  /** Only documents older than this. */
  before?: number;
  /** Only the documents with these keys. */
  among?: readonly number[];
  /** The documents with the nearest embeddings, nearest first, to be fused with those that share words. */
  similar?: readonly Similar[];
  /** Gives each hit its `why`. */
  explain?: boolean;
  limit: number;
}

export interface QueryTerm {
  /** A word of the text, a word in the paths of the query's files, one of those files, or the query's folder. */
  kind: 'word' | 'path' | 'file' | 'folder';
  text: string;
  hash: number;
  count: number;
  /** Whether it is in the first line or in a question, where a prompt says what it wants. */
  leads: boolean;
  common: boolean;
}

export interface ParsedQuery {
  terms: QueryTerm[];
  /** The text's terms in order, as indexes into `terms`. */
  sequence: number[];
  /** It has only common words, as "run the tests" does. Such a prompt needs no memory, unless it is a question. */
  isRoutine: boolean;
  isQuestion: boolean;
  explain?: boolean;
}

const END_CHARACTERS = 3000;
const MAX_ERROR_LINES = 12;
const MAX_WORDS = 160;
const MAX_FILES = 24;
const MAX_PATH_WORDS = 40;
const LEAD_CHARACTERS = 200;
const ERROR_WORD = /error|exception|panic|fatal|fail|traceback/gi;

/**
 * A long prompt is mostly pasted text. This keeps its two ends, where people type, and error lines from between them.
 */
function linesToSearch(text: string): string[] {
  if (text.length <= 2 * END_CHARACTERS) return text.split('\n');
  const middle = text.slice(END_CHARACTERS, -END_CHARACTERS);
  const errorLines = new Map<string, string>();
  for (let seen = 0, from = 0; seen < 1000 && errorLines.size < MAX_ERROR_LINES; seen++) {
    ERROR_WORD.lastIndex = from;
    const at = ERROR_WORD.exec(middle)?.index;
    if (at === undefined) break;
    const before = middle
      .slice(Math.max(from, at - 100), at)
      .split('\n')
      .at(-1);
    const after = middle.slice(at, at + 200).split('\n')[0] ?? '';
    errorLines.set(`${before}${after}`.replace(/\d+/g, ''), `${before}${after}`);
    from = at + after.length;
  }
  return [
    ...text.slice(0, END_CHARACTERS).split('\n'),
    ...errorLines.values(),
    ...text.slice(-END_CHARACTERS).split('\n'),
  ];
}

export function parseQuery({ text, files = [], folder, explain }: Omit<SearchQuery, 'limit'>): ParsedQuery {
  const lines = linesToSearch(text.trim());
  const lineTerms = lines.map(contentTerms);
  const question = lines.findLast((line) => /[?？]\s*$/.test(line)) ?? '';
  const leading = new Set(contentTerms(`${lines[0]?.slice(0, LEAD_CHARACTERS)}\n${question.slice(-LEAD_CHARACTERS)}`));
  const inOrder = ([] as string[]).concat(...lineTerms);
  const counts = new Map<string, number>();
  for (const term of inOrder) counts.set(term, (counts.get(term) ?? 0) + 1);
  const words = [...new Set([...leading, ...wordsByPriority(lines, lineTerms)])]
    .filter((term) => counts.has(term))
    .slice(0, MAX_WORDS);

  const paths = [...new Set(files)].slice(0, MAX_FILES);
  const pathWords = [...new Set(contentTerms(paths.join(' ')))].slice(0, MAX_PATH_WORDS);
  const termIndexes = new Map(words.map((term, at) => [term, at]));
  const wordTerms = words.map((word) =>
    toTerm('word', word, hashTerm(word), counts.get(word), leading.has(word), isCommonTerm(word)),
  );
  return {
    terms: wordTerms.concat(
      pathWords.map((word) => toTerm('path', word, hashTerm(word))),
      paths.map((path) => toTerm('file', path, fileTerm(path))),
      folder ? toTerm('folder', folder, folderTerm(folder)) : [],
    ),
    sequence: inOrder.map((term) => termIndexes.get(term)).filter((index) => index !== undefined),
    explain,
    isRoutine: wordTerms.every(({ common }) => common),
    isQuestion: /^(?:how|why|what|where|which|when)\b/i.test(lines[0] ?? ''),
  };
}

function toTerm(
  kind: QueryTerm['kind'],
  text: string,
  hash: number,
  count = 1,
  leads = false,
  common = false,
): QueryTerm {
  return { kind, text, hash, count, leads, common };
}

/**
 * The order in which words are kept when there are too many: outer lines and error lines first, each from both ends.
 */
function wordsByPriority(lines: readonly string[], lineTerms: readonly string[][]): string[] {
  const distance = (at: number) => (lines[at]?.search(ERROR_WORD) === -1 ? Math.min(at, lines.length - 1 - at) : 2);
  const ordered = lineTerms
    .map((terms, at) => ({ terms, distance: distance(at) }))
    .sort((a, b) => a.distance - b.distance);
  const words: string[] = [];
  for (const { terms } of ordered)
    for (let at = 0; at < terms.length; at++)
      words.push(terms[at % 2 ? terms.length - (at + 1) / 2 : at / 2] as string);
  return words;
}
