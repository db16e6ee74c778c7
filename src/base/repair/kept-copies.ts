// The damaged files that a repair keeps beside a store.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const MARK = '.damaged-';

export const keptCopyPath = (store: string): string =>
  store +
  MARK +
  new Date()
    .toISOString()
    .replace(/[-:.Z]/g, '')
    .replace('T', '-');

export function keptCopies(store: string): string[] {
  const folder = dirname(store);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.startsWith(basename(store) + MARK)).map((name) => join(folder, name));
}
