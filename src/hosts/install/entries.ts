// Puts Grove's entries into one config file's text, and takes them out again.
import { isDeepStrictEqual } from 'node:util';
import { asArray, asObject, isObject } from '../../base/json';
import { type ConfigFormat, type ConfigPath, valueAt } from './format';

/** A key, or a test that picks an item of a list. */
type PathSegment = string | ((item: unknown) => boolean);

export interface ConfigEntry {
  /** Shown to the user, such as `the Stop hook`. Unique in its file. */
  name: string;
  path: readonly PathSegment[];
  /** Undefined where there is nothing to add. */
  value: unknown;
  /** More fields for the list item that wraps the value, such as the `matcher` of a group of hooks. */
  group?: object;
  /**
   * Text that the value must contain to work, such as the launcher's path. Without it, a user's edit is overwritten.
   */
  needs?: string;
  /**
   * Who wrote the value that is found at `path`. If this is left out, it is Grove.
   * - `user`: their own version of this entry, which is left alone.
   * - `unknown`: it looks the same whoever wrote it, so only the receipt can tell.
   * - `stranger`: another program's entry of the same name, which makes wiring fail.
   */
  author?(value: unknown): 'grove' | 'user' | 'unknown' | 'stranger';
  /** If the user has edited the value, unwiring leaves it in place. */
  keepsEdits?: boolean;
  /** True if the rest of the document needs this entry, so that unwiring must leave it. */
  isNeeded?(document: unknown): boolean;
}

/** What Grove did to a file, so that it can tell its own work from the user's. */
export interface InstallReceipt {
  /** The containers that were not there before, by `containerKey`. */
  created: string[];
  /** By name, each entry's value as Grove last generated it. A difference from the file is the user's edit. */
  written: Record<string, unknown>;
}

export interface ConfigChange {
  verb: 'add' | 'update' | 'remove';
  what: string;
}

export interface ConfigEdit {
  text: string;
  changes: ConfigChange[];
  /** Undefined when nothing of Grove's is left in the file. */
  receipt?: InstallReceipt;
  /** Whether an item of the user's now has another position in its list. */
  shifted?: boolean;
}

const containerKey = (steps: readonly PathSegment[]): string =>
  steps.map((step) => `/${typeof step === 'string' ? step : '*'}`).join('');

const containerKeys = ({ path }: ConfigEntry): string[] => path.map((_, depth) => containerKey(path.slice(0, depth)));

/** The longest part of an entry's path that exists in the document. */
function locate(document: unknown, { path }: ConfigEntry): ConfigPath {
  const found: (string | number)[] = [];
  for (const step of path) {
    const container = valueAt(document, found);
    const key = typeof step === 'string' ? step : asArray(container).findIndex(step);
    if (valueAt(container, [key]) === undefined) break;
    found.push(key);
  }
  return found;
}

export function findEntry(document: unknown, entry: ConfigEntry) {
  const path = locate(document, entry);
  if (path.length < entry.path.length) return undefined;
  const value = valueAt(document, path);
  return { path, value, author: entry.author?.(value) ?? 'grove' };
}

/** Rebuilds a missing receipt: the file may have been wired on another machine, or Grove's folder deleted. */
function guessReceipt(document: unknown, entries: readonly ConfigEntry[]): InstallReceipt {
  const by = (author: string) => entries.filter((entry) => findEntry(document, entry)?.author === author);
  const identical = by('unknown').filter((entry) => isDeepStrictEqual(findEntry(document, entry)?.value, entry.value));
  const ours = by('grove').length > 0 ? [...by('grove'), ...identical] : [];
  return {
    created: [...new Set(ours.flatMap((entry) => containerKeys(entry).slice(1)))],
    written: Object.fromEntries(ours.map((entry) => [entry.name, findEntry(document, entry)?.value])),
  };
}

function add(format: ConfigFormat, text: string, entry: ConfigEntry, created: Set<string>): string {
  const document = format.parse(text);
  const path = locate(document, entry);
  const container = valueAt(document, path);
  const wrap = (inner: unknown, step: PathSegment) => {
    if (typeof step === 'string') return { [step]: inner };
    return [inner === entry.value ? inner : { ...entry.group, ...asObject(inner) }];
  };
  const build = (steps: readonly PathSegment[]) => steps.reduceRight(wrap, entry.value);
  for (const key of containerKeys(entry).slice(container === undefined ? 0 : path.length + 1)) created.add(key);
  if (container === undefined) return format.set(text, [], build(entry.path));

  const [step, ...rest] = entry.path.slice(path.length);
  const isKey = typeof step === 'string';
  if (isKey ? !isObject(container) : !Array.isArray(container)) {
    throw new Error(`${path.length > 0 ? `"${path.join('.')}"` : 'it'} is not ${isKey ? 'an object' : 'a list'}`);
  }
  if (isKey) return format.set(text, [...path, step], build(rest));
  return format.set(text, [...path, asArray(container).length], asArray(build(entry.path.slice(path.length)))[0]);
}

/** Brings each field up to date, except those that the user has changed since Grove wrote them. */
function upgrade(
  format: ConfigFormat,
  text: string,
  path: ConfigPath,
  now: unknown,
  before: unknown,
  wanted: unknown,
): string {
  if (isDeepStrictEqual(now, wanted)) return text;
  if (!isObject(now) || !isObject(wanted))
    return isDeepStrictEqual(now, before) ? format.set(text, path, wanted) : text;
  return Object.entries(wanted).reduce(
    (edited, [key, value]) => upgrade(format, edited, [...path, key], now[key], asObject(before)[key], value),
    text,
  );
}

/** Most entries change nothing, so the same text would otherwise be parsed once for each. */
function withParseCache(format: ConfigFormat): ConfigFormat {
  let last: { text: string; document: unknown } | undefined;
  return {
    ...format,
    parse(text) {
      if (last?.text !== text) last = { text, document: format.parse(text) };
      return last.document;
    },
  };
}

export function addEntries(
  given: ConfigFormat,
  original: string,
  entries: readonly ConfigEntry[],
  known?: InstallReceipt,
): ConfigEdit {
  const format = withParseCache(given);
  const receipt = known ?? guessReceipt(format.parse(original), entries);
  const created = new Set(receipt.created);
  const written = { ...receipt.written };
  const changes: ConfigChange[] = [];
  let text = original;
  for (const entry of entries) {
    const { name, value } = entry;
    const found = findEntry(format.parse(text), entry);
    if (found?.author === 'stranger')
      throw new Error(`${found.path.length > 1 ? `"${found.path.join('.')}"` : 'it'} belongs to another program`);
    if (value === undefined || (found && found.author !== 'grove')) continue;
    const works = JSON.stringify(found?.value ?? '').includes(JSON.stringify(entry.needs ?? '').slice(1, -1));
    const before = (works && written[name]) || found?.value;
    const edited = found
      ? upgrade(format, text, found.path, found.value, before, value)
      : add(format, text, entry, created);
    if (edited !== text) changes.push({ verb: found ? 'update' : 'add', what: name });
    text = edited;
    written[name] = value;
  }
  return { text, changes, receipt: { created: [...created], written } };
}

/** What to remove with the entry at `path`: the outermost container that exists only to hold it. */
function outermostRemovable(
  document: unknown,
  entry: ConfigEntry,
  path: ConfigPath,
  created: readonly string[],
): ConfigPath {
  const parent = path.slice(0, -1);
  const isEmptied = Object.keys(valueAt(document, parent) as object).length === 1;
  // A list item that was picked for holding the entry, such as a group of hooks, is not valid without it.
  const isWrapper = typeof path.at(-1) === 'string' && typeof parent.at(-1) === 'number';
  const isOurs = created.includes(containerKey(entry.path.slice(0, parent.length)));
  if (path.length === 0 || !(isWrapper || (isEmptied && isOurs))) return path;
  return outermostRemovable(document, entry, parent, created);
}

export function removeEntries(
  given: ConfigFormat,
  original: string,
  entries: readonly ConfigEntry[],
  known?: InstallReceipt,
): ConfigEdit {
  const format = withParseCache(given);
  const { created, written } = known ?? guessReceipt(format.parse(original), entries);
  const edit: ConfigEdit = { text: original, changes: [] };
  for (const entry of entries.toReversed()) {
    const before = edit.text;
    // The user may have copied an entry, so look again after each one.
    for (;;) {
      const document = format.parse(edit.text);
      const found = findEntry(document, entry);
      if (!found || entry.isNeeded?.(document)) break;
      const isUnchanged = isDeepStrictEqual(found.value, written[entry.name]);
      const isOurs =
        found.author === 'grove' ? isUnchanged || !entry.keepsEdits : found.author === 'unknown' && isUnchanged;
      if (!isOurs) break;
      const path = outermostRemovable(document, entry, found.path, created);
      const key = path.at(-1);
      edit.shifted ||= typeof key === 'number' && valueAt(document, [...path.slice(0, -1), key + 1]) !== undefined;
      edit.text = format.remove(edit.text, path);
    }
    if (edit.text !== before) edit.changes.unshift({ verb: 'remove', what: entry.name });
  }
  return edit;
}
