// A document is indexed as passages of bounded length, so that a fact buried in a long one counts as it would in a
// short one.
import { hashedTerms } from './hashed-terms';
import { hashTerm } from './terms';

export interface SearchDocument {
  /** The owner's row id; unique within a collection. */
  key: number;
  time: number;
  title: string;
  body: string;
  files: readonly string[];
}

/**
 * A passage is a run of 32-bit numbers: its ordinal in the collection, the offset at which each field ends, and the
 * fields' term hashes in order. The last offset is its length, so passages can be concatenated.
 */
export type Passage = Int32Array;

export const TITLE = 1;
export const BODY = 2;
/** The words in the files' paths. */
export const PATHS = 3;
/** One term for each file. */
export const FILES = 4;
/** One term for each folder that holds any of the files. */
export const FOLDERS = 5;
export const HEADER = 6;

const BODY_TERMS = 240;
const OVERLAP_TERMS = 30;
const TITLE_TERMS = 40;
const PATH_TERMS = 120;
const MAX_FILES = 100;

const fieldStart = (passage: Passage, field: number): number =>
  field === TITLE ? HEADER : fieldEnd(passage, field - 1);
export const fieldEnd = (passage: Passage, field: number): number => passage[field] as number;
export const passageField = (passage: Passage, field: number): Int32Array =>
  passage.subarray(fieldStart(passage, field), fieldEnd(passage, field));

export const fileTerm = (path: string): number => hashTerm(`/${path}`);
export const folderTerm = (folder: string): number => hashTerm(`/${folder}/`);

function foldersAbove(paths: readonly string[]): string[] {
  const folders = new Set<string>();
  for (const path of paths)
    for (let at = path.indexOf('/'); at >= 0; at = path.indexOf('/', at + 1)) folders.add(path.slice(0, at));
  return [...folders];
}

/** The ordinals are left for the store to fill in. */
export function toPassages({ title, body, files }: Omit<SearchDocument, 'key'>): Passage[] {
  const titleTerms = hashedTerms(title);
  // A "title" may be a whole prompt. What does not fit is indexed as part of the body.
  const text = titleTerms.splice(TITLE_TERMS).concat(hashedTerms(body));
  const paths = [...new Set(files)].slice(0, MAX_FILES);
  const pathTerms = [...new Set(hashedTerms(paths.join(' ')))];
  const all = text.concat(pathTerms.splice(PATH_TERMS));
  const pathFields = [pathTerms, paths.map(fileTerm), foldersAbove(paths).slice(0, MAX_FILES).map(folderTerm)];
  const count = Math.max(1, Math.ceil((all.length - OVERLAP_TERMS) / (BODY_TERMS - OVERLAP_TERMS)));
  const stride = Math.ceil((all.length - OVERLAP_TERMS) / count);
  if (count === 1) return [pack([titleTerms, all, ...pathFields])];
  return Array.from({ length: count }, (_, at) =>
    pack([titleTerms, all.slice(at * stride, (at + 1) * stride + OVERLAP_TERMS), ...pathFields]),
  );
}

function pack(fields: number[][]): Passage {
  const passage = new Int32Array(fields.reduce((sum, field) => sum + field.length, HEADER));
  let end = HEADER;
  for (const [at, field] of fields.entries()) {
    passage.set(field, end);
    end += field.length;
    passage[at + 1] = end;
  }
  return passage;
}

/** A view, not a copy. The driver gives each blob its own buffer, so the offset is aligned. */
export const numbersIn = (blob: Uint8Array | null | undefined): Int32Array =>
  blob ? new Int32Array(blob.buffer, blob.byteOffset, blob.length / 4) : new Int32Array();

export const asBytes = (numbers: ArrayBufferView): Uint8Array =>
  new Uint8Array(numbers.buffer, numbers.byteOffset, numbers.byteLength);

export const fieldSize = (passage: Passage, field: number): number =>
  fieldEnd(passage, field) - fieldStart(passage, field);
