// Imports transcripts and exports, whichever each file turns out to be.
import { openAsBlob, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { errorMessage } from '../../base/errors';
import { readText } from '../../base/files';
import { asObject, type JsonObject, tryParse } from '../../base/json';
import type { TranscriptCursor } from '../../memory/capture/capture-turn';
import type { Grove } from '../../session/grove';
import { importRecords, type RecordImport } from '../../session/import/records';
import { importSession } from '../../session/import/session';
import { detectFormat, jsonLinesFiles } from './formats';
import { readRows, type TranscriptRow } from './rows';

export interface FileImport extends RecordImport {
  files: number;
  torn: number;
  /** The file and number of the first such line. */
  firstTorn?: string;
  /** Rows of an export that have no `task`. */
  ignored: number;
}

export interface ImportOptions {
  /** Relative paths start here, and records with no project join its project. */
  cwd: string;
  /** Puts every record there, whatever project it names. */
  here?: boolean;
  progress?(bytes: number, totalBytes: number): void;
}

/** A JSON document, such as `grov status --json` prints, has to be read whole. */
const MAX_DOCUMENT_BYTES = 64 * 1024 * 1024;
const PROGRESS_MS = 100;

/** Undefined for a file that does not open as an array or as an object of several lines. */
async function documentRows(path: string): Promise<TranscriptRow[] | undefined> {
  const blob = await openAsBlob(path);
  if (!/^(?:\s|\/\/.*\n)*(?:\[\s*(?:[{\]/]|$)|\{\s*\n)/.test(await blob.slice(0, 1024).text())) return undefined;
  if (blob.size > MAX_DOCUMENT_BYTES)
    throw new Error(`one JSON document holds ${MAX_DOCUMENT_BYTES / 2 ** 20} MB at most. Give one record a line.`);
  const text = readText(path) ?? '';
  const errors: ParseError[] = [];
  const value: unknown = tryParse(text) ?? parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split('\n').length;
    throw new Error(
      `line ${line}: ${printParseErrorCode(errors[0].error)}. Correct the JSON, or give one record a line.`,
    );
  }
  return [value].flat().map((row, index) => ({ row: asObject(row), line: index + 1 }));
}

async function importFile(
  grove: Grove,
  path: string,
  cursor: TranscriptCursor,
  options: ImportOptions,
  result: FileImport,
): Promise<boolean> {
  const document = await documentRows(path);
  const format = document ? 'records' : await detectFormat(path);
  if (!format) return false;
  async function* records(): AsyncGenerator<{ row: JsonObject; where: string }> {
    for await (const { row, line } of document ?? readRows(path, cursor)) {
      const where = `${path}, ${document ? 'record' : 'line'} ${line}`;
      if ('task' in row) yield { row: options.here ? { ...row, project: undefined } : row, where };
      else result.ignored++;
    }
  }
  const { added, refused } =
    format === 'records'
      ? await importRecords(grove, records(), options.cwd)
      : {
          added: await importSession(grove, format.read(path, cursor), {
            readAgain: () => format.read(path, { offset: 0, torn: 0 }),
          }),
          refused: [],
        };
  result.added = result.added.concat(added);
  result.refused = result.refused.concat(refused);
  return true;
}

/** A file that cannot be imported is reported in `refused`, and the others still are. */
export async function importFiles(grove: Grove, paths: readonly string[], options: ImportOptions): Promise<FileImport> {
  const files = paths.flatMap((given) => {
    const path = resolve(options.cwd, given);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new Error(`There is no file or folder ${given}.`);
    if (!stats.isFile() && !stats.isDirectory())
      throw new Error(`${given} is not a regular file. Save it to one first.`);
    const found = stats.isFile() ? [path] : jsonLinesFiles(path);
    return found.map((file) => ({ path: file, size: statSync(file).size, named: stats.isFile() }));
  });
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const result: FileImport = { added: [], refused: [], files: 0, torn: 0, ignored: 0 };
  let done = 0;
  for (const { path, size, named } of files) {
    const cursor: TranscriptCursor = { offset: 0, torn: 0 };
    const timer = setInterval(() => options.progress?.(done + Math.min(size, cursor.offset), total), PROGRESS_MS);
    try {
      if (await importFile(grove, path, cursor, options, result)) result.files++;
      else if (named && size > 0)
        throw new Error('not a transcript, nor records with a "task", as JSON Lines in UTF-8');
    } catch (error) {
      result.refused.push(`${path}: ${errorMessage(error)}`);
    } finally {
      clearInterval(timer);
    }
    result.torn += cursor.torn;
    if (cursor.firstTorn) result.firstTorn ??= `${path}, line ${cursor.firstTorn}`;
    done += size;
    options.progress?.(done, total);
  }
  return result;
}
