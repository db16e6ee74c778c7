import { existsSync, readdirSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorMessage } from '../../base/errors';
import type { Env } from '../../base/paths';
import { assertWritable, readConfig, replaceConfig } from './config-file';
import { addEntries, type ConfigChange, type ConfigEdit, findEntry, removeEntries } from './entries';
import { type ConfigFile, HOSTS, type Host } from './hosts';
import { type FileReceipt, readReceipts, saveReceipt } from './receipts';
import { wholeFile } from './text-formats';

export interface FileChanges {
  path: string;
  kind?: ConfigFile['kind'];
  changes: ConfigChange[];
  shifted?: boolean;
}

export interface InstallOptions {
  dryRun?: boolean;
  /** The hosts that the same command edits. */
  alongWith?: readonly Host[];
}

/** `wire`, `unwire` and their like. Resolves to the files that changed. */
export type HostEditor = (env: Env, host: Host, options?: InstallOptions) => Promise<FileChanges[]>;

type FileEditor = (file: ConfigFile, text: string, receipt?: FileReceipt) => ConfigEdit | Promise<ConfigEdit>;

const ATTEMPTS = 5;

/** For a new file: its path, and each folder above it that is missing or that Grove created for another file. */
function pathsToRemoveLater(path: string, receipts: Record<string, FileReceipt>): string[] {
  const isMade = !existsSync(path) || Object.values(receipts).some(({ made }) => made.includes(path));
  return isMade ? [path, ...pathsToRemoveLater(dirname(path), receipts)] : [];
}

/** Without a receipt: a file that is all Grove's was created by Grove, and so was its folder. */
const assumedOwnPaths = ({ path, format }: ConfigFile): string[] => (format === wholeFile ? [path, dirname(path)] : []);

async function editFile(
  env: Env,
  host: Host,
  file: ConfigFile,
  editor: FileEditor,
  write: boolean,
): Promise<FileChanges> {
  const { path, kind } = file;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const receipts = readReceipts(env);
    const known = receipts[path];
    const before = readConfig(path);
    const byteOrderMark = before?.startsWith('\ufeff') ? '\ufeff' : '';
    const { text, changes, receipt, shifted } = await editor(file, before?.slice(byteOrderMark.length) ?? '', known);
    // Throws if a bug in an edit has made the text invalid, so that such a text is never written.
    file.format.parse(text);
    if (changes.length > 0) assertWritable(path);
    if (!write) return { path, kind, changes, shifted };

    const made = before === undefined ? pathsToRemoveLater(path, receipts) : (known?.made ?? assumedOwnPaths(file));
    const after = text === '' && made.includes(path) ? undefined : byteOrderMark + text;
    if (changes.length > 0 && !replaceConfig(path, before, after)) continue;
    try {
      saveReceipt(env, path, receipt && file.entries.length > 0 ? { host: host.name, made, ...receipt } : undefined);
    } catch (error) {
      // Unwiring must work even when Grove's own folder cannot be written.
      if (receipt) throw error;
    }
    for (const folder of after === undefined && changes.length > 0 ? made.slice(1) : []) {
      if (readdirSync(folder).length === 0) rmdirSync(folder);
    }
    return { path, kind, changes, shifted };
  }
  throw new Error(`it keeps changing while ${host.title} runs`);
}

/** Every file is tried before any is written, so that a host is not left with hooks and no server. */
async function editHost(env: Env, host: Host, files: ConfigFile[], editor: FileEditor, dryRun = false) {
  const pass = async (write: boolean) => {
    const results: FileChanges[] = [];
    for (const file of files) {
      const result = await editFile(env, host, file, editor, write).catch((cause: unknown) => {
        const reason = cause instanceof RangeError ? 'it is nested too deeply' : errorMessage(cause);
        throw new Error(`Cannot edit ${file.path}: ${reason}.`, { cause });
      });
      if (result.changes.length > 0) results.push(result);
    }
    return results;
  };
  const planned = await pass(false);
  return dryRun ? planned : pass(true);
}

/** Adds or upgrades Grove's entries in a host's config, and returns the files that changed. */
export function wire(env: Env, host: Host, options: InstallOptions = {}): Promise<FileChanges[]> {
  const editor: FileEditor = async ({ format, entries, cleanUp }, text, receipt) => {
    const cleaned = (await cleanUp?.(text)) ?? { text, changes: [] };
    const edit = addEntries(format, cleaned.text, entries, receipt);
    return { ...edit, changes: [...edit.changes, ...cleaned.changes], shifted: cleaned.shifted };
  };
  return editHost(env, host, host.files(env), editor, options.dryRun);
}

export async function unwire(env: Env, host: Host, options: InstallOptions = {}): Promise<FileChanges[]> {
  const editor: FileEditor = ({ format, entries }, text, receipt) => removeEntries(format, text, entries, receipt);
  const staying = HOSTS.filter((other) => other !== host && !options.alongWith?.includes(other) && isWired(env, other));
  const shared = staying.flatMap((other) => other.files(env).map(({ path }) => path));
  const files = host.files(env).filter(({ path }) => !shared.includes(path));
  return (await editHost(env, host, files.reverse(), editor, options.dryRun)).reverse();
}

export function isWired(env: Env, host: Host): boolean {
  return host.files(env).some(({ path, format, entries, kind }) => {
    try {
      const document = kind ? undefined : format.parse(readConfig(path)?.replace(/^\ufeff/, '') ?? '');
      return entries.some((entry) => findEntry(document, entry)?.author === 'grove');
    } catch {
      // `wire`, `unwire` and the doctor report a file that cannot be read.
      return false;
    }
  });
}

/** A sentence for each file that Grove can edit but that its host ignores, with Grove's entries in it. */
export function ignoredFiles(env: Env, host: Host): string[] {
  return host.files(env).flatMap(({ path, accepts }) => {
    const text = accepts && readConfig(path);
    if (!text || accepts(text)) return [];
    return `${host.title} ignores all of ${path}, since it has a comment, a trailing comma or a byte-order mark.`;
  });
}
