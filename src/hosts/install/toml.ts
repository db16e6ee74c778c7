import { isDeepStrictEqual } from 'node:util';
import { parse as parseForPatch, patch } from '@decimalturn/toml-patch';
import { parse, stringify, TomlError } from 'smol-toml';
import { isObject } from '../../base/json';
import { type ConfigFormat, type ConfigPath, lineEnding, valueAt } from './format';

function read(text: string): unknown {
  try {
    // The clone has ordinary prototypes, and so compares equal to a literal.
    return structuredClone(parse(text, { integersAsBigInt: 'asNeeded' }));
  } catch (cause) {
    if (!(cause instanceof TomlError)) throw cause;
    throw new Error(`line ${cause.line} is not valid TOML`, { cause });
  }
}

/** Changes `document` in place. Undefined removes. */
function assign(document: unknown, path: ConfigPath, value: unknown): unknown {
  const container = valueAt(document, path.slice(0, -1)) as Record<string | number, unknown>;
  const key = path.at(-1) ?? '';
  if (value !== undefined) container[key] = value;
  else if (Array.isArray(container)) container.splice(Number(key), 1);
  else delete container[key];
  return document;
}

/** For comparing. A table that exists only through its subtables disappears when the last of them is removed. */
function withoutEmptyTables(value: unknown): unknown {
  if (!isObject(value) || value instanceof Date) return value;
  const kept = Object.entries(value)
    .map(([key, child]) => [key, withoutEmptyTables(child)])
    .filter(([, child]) => child !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

function section(text: string, path: ConfigPath, value: unknown): string {
  const nested = path.reduceRight((inner, key) => ({ [key]: inner }), value);
  return `${stringify(nested).trim()}\n`.replaceAll('\n', lineEnding(text));
}

/** Takes the first of the `candidates` that parses to the wanted document. If none does, toml-patch makes the edit. */
function edit(text: string, path: ConfigPath, value: unknown, candidates: string[]): string {
  const expected = withoutEmptyTables(assign(read(text), path, value));
  const isRight = (candidate: string) => {
    try {
      return isDeepStrictEqual(withoutEmptyTables(read(candidate)), expected);
    } catch {
      return false;
    }
  };
  const edited = candidates.find(isRight) ?? patch(text, assign(parseForPatch(text), path, value));
  if (!isRight(edited)) throw new Error(`${path.join('.')} cannot be edited without changing something else`);
  return edited;
}

export const toml: ConfigFormat = {
  parse: read,

  // The plain texts come first, since toml-patch writes a new table as one long line among the top-level keys.
  set(text, path, value) {
    const written = section(text, path, value);
    // A top-level key cannot follow a table.
    return edit(text, path, value, [(text && text + lineEnding(text)) + written, written + text]);
  },

  remove(text, path) {
    const written = section(text, path, valueAt(read(text), path));
    return edit(text, path, undefined, [text.replace(lineEnding(text) + written, ''), text.replace(written, '')]);
  },
};
