// Which checkouts a session used that are gone by now, and of which repository each was. The surest evidence goes first.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Checkout, findCheckout, normaliseRemote } from '../../base/checkout';
import { lostWorktree } from '../../base/checkout-finder';
import { cloneAt } from '../../base/clones';
import { readText } from '../../base/files';
import { listSubfolders, listSubmodules } from '../../base/inner-checkouts';
import { type Env, homeDir } from '../../base/paths';
import { isWithin } from '../../base/place';
import { cloneFolder, knownFolders } from '../../base/project';
import type { Grove } from '../grove';
import { type Likeness, likenessTo, missingFolders } from './likeness';
import type { Traces } from './traces';

const MAX_CLONES = 200;
const MAX_FOLDERS = 500;

const lostClone = (root: string, remote?: string): Checkout => ({
  root,
  git: { commonDir: join(root, '.git'), remote },
  lost: 'known',
});

/** Git keeps the record of a worktree whose folder was deleted until it is pruned. */
function registeredWorktrees(clone: Checkout): Checkout[] {
  return listSubfolders(join(clone.git?.commonDir ?? '', 'worktrees')).flatMap((record) => {
    const link = readText(join(record, 'gitdir'))?.trim();
    return link ? lostWorktree(clone, dirname(resolve(record, link))) : [];
  });
}

const declaredSubmodules = ({ root, git }: Checkout): Checkout[] =>
  listSubmodules(root).flatMap(({ root: folder, url }) => {
    if (!url) return [];
    // A relative URL starts at the superproject's own.
    const isRelative = /^\.\.?\//.test(url) && git?.remote;
    return lostClone(
      folder,
      isRelative ? join(git.remote ?? '', url).replace(/\.git$/, '') : normaliseRemote(url, root),
    );
  });

/** Worktrees in which Grove saw a session run. */
function rememberedWorktrees({ db }: Grove, clones: readonly Checkout[]): Checkout[] {
  const sql = `SELECT DISTINCT root, substr(key, 6) AS clone FROM live_sessions JOIN project_keys USING (project)
    WHERE key GLOB 'path:*' AND NOT EXISTS (SELECT 1 FROM project_keys WHERE key = 'path:' || root)`;
  return db.all<{ root: string; clone: string }>(sql).flatMap(({ root, clone }) => {
    const standing = clones.find((other) => cloneFolder(other) === clone);
    return standing ? lostWorktree(standing, root) : [];
  });
}

function clonesAt(folders: readonly string[], env: Env): Checkout[] {
  const checkouts = [...new Set(folders)].slice(0, MAX_CLONES).flatMap((folder) => findCheckout(folder, env) ?? []);
  const mainCheckout = (checkout: Checkout) =>
    basename(checkout.git?.commonDir ?? '') === '.git'
      ? (findCheckout(cloneFolder(checkout), env) ?? checkout)
      : checkout;
  return [
    ...new Map(checkouts.filter(({ git }) => git).map((one) => [one.git?.commonDir, mainCheckout(one)])).values(),
  ];
}

/** A transcript that `isForeign` came from another machine. It may name worktrees of a clone, but no other project. */
export function findLostCheckouts(grove: Grove, traces: Traces, isForeign: boolean): Checkout[] {
  const { db, env } = grove;
  const missing = [...new Set([...[...traces.files.keys()].map(dirname), ...traces.folders.keys()])];
  const known = knownFolders(db);
  const excluded = grove.settings().exclude.map((entry) => resolve(homeDir(env), entry.replace(/^~[\\/]/, '')));
  const parents = [...new Set(missing.map((folder) => dirname(missingFolders(folder)[0] ?? folder)))];
  const beside = parents.flatMap(listSubfolders).filter((folder) => existsSync(join(folder, '.git')));
  const clones = clonesAt([...traces.standing, ...parents, ...excluded, ...beside, ...known.filter(existsSync)], env);

  const lost: Checkout[] = [];
  const lostAround = (folder: string) => lost.find(({ root }) => isWithin([root], folder));
  function add(checkout: Checkout): void {
    const isNew = !existsSync(join(checkout.root, '.git')) && !lost.some(({ root }) => root === checkout.root);
    if (isNew) lost.push(checkout);
  }
  for (const { root, from = root, branch, url } of traces.declared) {
    const clone = lostAround(from) ?? findCheckout(from, env);
    // A folder that is there without a `.git` was made by something else since.
    if (listSubfolders(root).length > 0 || (url && isForeign)) continue;
    if (url) add(lostClone(root, normaliseRemote(url, from)));
    else if (clone?.git) add({ root, git: { ...clone.git, branch }, lost: 'known' });
  }
  const recorded = [
    ...clones.flatMap((clone) => [...registeredWorktrees(clone), ...declaredSubmodules(clone)]),
    ...rememberedWorktrees(grove, clones),
  ];
  for (const checkout of recorded) if (missing.some((folder) => isWithin([checkout.root], folder))) add(checkout);

  const likenesses = new Map<string, Likeness>();
  function likeness(clone: Checkout): Likeness {
    const known = likenesses.get(clone.root) ?? likenessTo(clone, traces, env);
    likenesses.set(clone.root, known);
    return known;
  }
  function identify(folder: string): Checkout | undefined {
    const folders = missingFolders(folder);
    const outer = findCheckout(folder, env);
    const filed = outer?.git && likeness(outer).conventionalRoot(folder);
    if (outer && filed) return lostWorktree(outer, filed);
    const ownProject = folders.findLast((root) => known.includes(root));
    // An older Grove made a project of each gone worktree that it imported, but never gave one a remote.
    if (ownProject && !isForeign && (outer?.git || cloneAt(db, ownProject)?.remote))
      return lostClone(ownProject, cloneAt(db, ownProject)?.remote || undefined);
    if (outer?.git) {
      const root = likeness(outer).findWorktree(folders);
      return root ? lostWorktree(outer, root) : undefined;
    }
    if (isForeign) return undefined;
    // A transcript that names the remote of its own folder leaves nothing to guess but where the root was.
    const remote = folders.map((root) => traces.remotes.get(root)).find(Boolean);
    const matches = clones.flatMap((clone) => {
      const root = (!remote || clone.git?.remote === remote) && likeness(clone).findWorktree(folders);
      return root ? lostWorktree(clone, root, remote ? 'known' : 'guessed') : [];
    });
    return new Set(matches.map(({ git }) => git?.remote ?? git?.commonDir)).size === 1 ? matches[0] : undefined;
  }
  for (const folder of missing.slice(0, MAX_FOLDERS)) {
    const checkout = !lostAround(folder) && identify(folder);
    if (checkout) add(checkout);
  }
  return lost;
}
