/** Keys and list positions, from the top of a document. */
export type ConfigPath = readonly (string | number)[];

/** Edits that touch only the text of the value named. The text has no byte-order mark. */
export interface ConfigFormat {
  /** Undefined for a text that holds no document yet. Throws if the text is not valid. */
  parse(text: string): unknown;
  /** Replaces the value at `path`, or adds it at the end of its container, which must exist. */
  set(text: string, path: ConfigPath, value: unknown): string;
  /** The exact inverse of a `set` that added. */
  remove(text: string, path: ConfigPath): string;
}

export const lineEnding = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

export const valueAt = (document: unknown, path: ConfigPath): unknown =>
  path.reduce((value, step) => (value as Record<string | number, unknown> | null | undefined)?.[step], document);
