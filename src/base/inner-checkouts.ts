// The repositories inside a checkout or a plain folder.
import { type Dirent, existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Checkout } from './checkout';
import { readText } from './files';
import { relativeTo } from './paths';
import type { Place } from './place';

const MAX_FOLDERS = 300;

export interface Submodule {
  root: string;
  url?: string;
}

/** Those that a checkout declares, whether or not they are checked out. */
export function listSubmodules(root: string): Submodule[] {
  return (readText(join(root, '.gitmodules')) ?? '').split(/^\s*\[submodule /m).flatMap((section) => {
    const value = (name: string) => new RegExp(`^[ \\t]*${name}[ \\t]*=[ \\t]*"?(.+?)"?\\s*$`, 'm').exec(section)?.[1];
    const path = value('path');
    return path && relativeTo(root, path) ? { root: resolve(root, path), url: value('url') } : [];
  });
}

export function listSubfolders(folder: string): string[] {
  const isListed = (entry: Dirent) => entry.isDirectory() && !/^(?:\.|node_modules$)/.test(entry.name);
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(isListed)
      .map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

/**
 * Submodules, and repositories one folder down, or two below a plain folder. `known` adds folders that may lie deeper.
 * The home folder is not searched, since macOS asks the user before it lets a program into parts of it.
 */
export function innerCheckouts({ project, root, checkouts }: Place, known: readonly string[] = []): Checkout[] {
  const own = checkouts?.around(root);
  const isRepository = (folder: string) => existsSync(join(folder, '.git'));
  const children = project ? listSubfolders(root).slice(0, MAX_FOLDERS) : [];
  const deeper = own?.git ? [] : children.flatMap((child) => (isRepository(child) ? [] : listSubfolders(child)));
  const folders = new Set([root, ...known.filter((folder) => relativeTo(root, folder)), ...children, ...deeper]);
  const found: Checkout[] = [];
  let looked = 0;
  for (const folder of folders) {
    if (++looked > MAX_FOLDERS) break;
    const checkout = isRepository(folder) ? checkouts?.around(folder) : undefined;
    if (checkout?.root !== folder) continue;
    for (const submodule of listSubmodules(folder)) folders.add(submodule.root);
    if (checkout.git?.commonDir !== own?.git?.commonDir) found.push(checkout);
  }
  return found;
}
