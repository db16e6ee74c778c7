// What a turn changed through the shell. No host reports it, so it is read from the checkout when the turn ends: the
// files that were written while one of its commands ran, against the commit on which it began.

import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from '../../base/database';
import type { FileChange, SessionKey } from '../../base/events';
import { git } from '../../base/git';
import { hunkBetween } from '../../base/hunks';
import type { Env } from '../../base/paths';
import { isInExcludedFolder, type Place, projectPath } from '../../base/place';
import { parseShell } from '../../base/shell/parse';
import { mentionedPaths } from '../../base/shell/paths';
import { isBulk, parseDiffChanges } from '../import/git-diff';
import { memoriesByFile } from '../memory-store';
import type { Block } from '../pins/pin';
import { spanHash } from '../pins/pin';
import { isPinnable, pinHunks } from '../pins/pin-changes';
import { surroundingsFor } from '../pins/surroundings';
import { holds } from '../pins/verify';
import { workingFiles } from '../pins/working-files';
import { type ChangeStep, mayHaveEdited, type Step } from './step';
import { pathsChangedByOthers } from './step-log';

const GIT_TIMEOUT_MS = 3000;
const MAX_NEW_FILE_BYTES = 256 * 1024;
/** Some adapters report several calls at once, when the last has run. */
const BURST_MS = 250;
/** File times come from a coarser clock than `Date.now()`, and may lag behind it. */
const CLOCK_SLACK_MS = 15;
const TEMPORARY_FILE =
  /(?:^|\/)(?:node_modules|__pycache__|coverage|tmp|\.(?:venv|claude|\w*cache))\/|\.(?:log|out|te?mp|bak|orig|rej|pid|swp)$/;

export interface ShellWorkspace {
  db: Database;
  env: Env;
  place: Place;
  session: SessionKey;
  cwd: string;
  inGit: boolean;
}

/** When each command that may have written ran: from the step before it to its result. */
function commandWindows(steps: readonly Step[]) {
  return steps.flatMap((step, index) => {
    if (!mayHaveEdited(step)) return [];
    const before = steps.slice(0, index).findLast(({ at }) => at <= step.at - BURST_MS);
    const from = before?.at ?? (steps[0]?.type === 'prompt' ? steps[0].at : step.at - 60_000);
    return { command: step.command, from: from - CLOCK_SLACK_MS, to: step.at + 1 };
  });
}

/**
 * The commit to compare with.
 * Walks the reflog back over commits made since `time`, and stops at a checkout or a pull.
 */
function baseCommit(runGit: (...args: string[]) => string, time: number): { hash: string; at: number } | undefined {
  const format = ['--format=%H %ct %gd %gs', '--date=unix', '--no-color'];
  const log = runGit('log', '-g', '-n100', ...format, 'HEAD', '--') || runGit('log', '-n1', ...format, 'HEAD', '--');
  const moves = [...log.matchAll(/^(\w+) (\d+) (?:\S+\{(\d+)\})? ?(.*)$/gm)];
  const [, hash, made] =
    moves.find(([, commit, , moved, what = ''], index) => {
      const isOwn = /^commit(?: \(amend\))?:/.test(what) || commit === moves[index + 1]?.[1];
      return !isOwn || Number(moved) < Math.floor(time / 1000) || index === moves.length - 1;
    }) ?? [];
  return hash ? { hash, at: Number(made) * 1000 } : undefined;
}

function statFile(root: string, path: string) {
  try {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    return stats?.isFile() ? stats : undefined;
  } catch {
    return undefined;
  }
}

function newFile(root: string, path: string): FileChange[] {
  if (TEMPORARY_FILE.test(path) || !((statFile(root, path)?.size ?? Infinity) <= MAX_NEW_FILE_BYTES)) return [];
  const text = readFileSync(join(root, path), 'utf8');
  return text.includes('\0') ? [] : [{ path, hunks: [hunkBetween('', text, 1)] }];
}

function changedFiles({ db, env, place, session, cwd, inGit }: ShellWorkspace, steps: readonly Step[]) {
  const { root } = place;
  const windows = commandWindows(steps);
  const since = Math.min(...windows.map(({ from }) => from));
  if (windows.length === 0) return undefined;
  const edited = new Map<string, number>();
  for (const step of steps) for (const { path } of step.type === 'tool' ? step.changes : []) edited.set(path, step.at);
  const others = pathsChangedByOthers(db, session, since);
  const named = new Set(
    windows
      .flatMap(({ command }) => mentionedPaths(command, parseShell(command), cwd).paths)
      .flatMap((path) => projectPath(root, cwd, path) ?? []),
  );
  function isWritten(path: string): boolean {
    const time = (isPinnable(path) && statFile(root, path)?.ctimeMs) || 0;
    // A later edit with a tool hides when a command wrote the file.
    if (time <= (edited.get(path) ?? 0) + 1) return time >= since && named.has(path);
    return windows.some(({ from, to }) => from <= time && time <= to) && (named.has(path) || !others.has(path));
  }

  const runGit = (...args: string[]) => git(root, env, args, GIT_TIMEOUT_MS);
  const listFiles = (...args: string[]) => runGit(...args).split('\0');
  const base = inGit ? baseCommit(runGit, since) : undefined;
  const compare = ['diff-index', '--ignore-submodules', '--no-renames'];
  const known = base ? listFiles(...compare, '-z', '--name-only', base.hash, '--').filter(isWritten) : [];
  const unknown = (inGit ? listFiles('ls-files', '-z', base ? '-o' : '-co', '--exclude-standard') : [...named]).filter(
    (path) => !TEMPORARY_FILE.test(path) && isWritten(path),
  );
  const paths = [...known, ...unknown];
  if (paths.some((path) => isInExcludedFolder(place, join(root, path)))) return 'excluded';
  if (isBulk(paths.length, 0)) return undefined;
  const diff = base && known.length > 0 ? runGit(...compare, '-p', '-U3', base.hash, '--', ...known) : '';
  const changes = [...parseDiffChanges(diff), ...unknown.flatMap((path) => newFile(root, path))];
  const lines = changes.flatMap(({ hunks }) => hunks).reduce((sum, hunk) => sum + hunk.lines.length, 0);
  return isBulk(changes.length, lines) ? undefined : { changes, since: base?.at ?? 0, unknown };
}

const partHashes = (blocks: readonly Block[]) => new Set(blocks.flatMap(({ parts }) => parts.map(spanHash)));

/** The blocks without the lines that `others` pin, and without the deletions that those have made. */
function subtractBlocks(blocks: readonly Block[], others: readonly Block[]): Block[] {
  const pinned = partHashes(others);
  const removed = new Set(others.flatMap((block) => block.removed));
  return blocks.flatMap((block) => {
    if (block.parts.length === 0) return block.removed.every((hash) => removed.has(hash)) ? [] : block;
    const parts = block.parts.filter((span) => !pinned.has(spanHash(span)));
    if (parts.length === block.parts.length) return block;
    return parts.length > 0 ? { ...block, whole: undefined, parts, ...surroundingsFor(parts, block) } : [];
  });
}

/** One step for all that the commands among one turn's steps have changed, if they have. */
export function shellEdits(workspace: ShellWorkspace, steps: readonly Step[]): Step | undefined {
  const { db, place } = workspace;
  const last = steps.findLast(({ type }) => type === 'tool');
  const found = changedFiles(workspace, steps);
  if (!found || !last) return undefined;
  const { turn, agent, at } = last;
  const step = { turn, agent, at, type: 'tool', name: 'shell', reads: [] as [] } as const;
  if (found === 'excluded') return { ...step, changes: [], excluded: true };

  const files = workingFiles(place.root);
  const changes = found.changes.flatMap(({ path, hunks }): ChangeStep[] => {
    const text = files(path);
    const all = pinHunks(path, hunks, { text }).flatMap(({ block }) => block ?? []);
    if (!text || all.length === 0) return [];
    // The diff also holds what earlier tasks have left uncommitted.
    const earlier = memoriesByFile(db, place.project, path, 20)
      .filter(({ kind, updated_at }) => kind === 'turn' && Date.parse(updated_at) >= found.since)
      .filter(({ files }) => files.some((file) => file.path === path && file.action === 'changed'))
      .flatMap(({ pins }) => pins.find((pin) => pin.path === path)?.blocks ?? []);
    const stillHolding = (blocks: readonly Block[]) =>
      blocks.flatMap((block) => {
        if (holds(text, block)) return block;
        const alone = { ...block, whole: undefined, absent: [] };
        const parts = block.parts.filter((part) => holds(text, { ...alone, parts: [part] }));
        return parts.length > 0 ? { ...alone, parts, ...surroundingsFor(parts, block) } : [];
      });
    const fresh = subtractBlocks(all, stillHolding(earlier));
    const repin = (own: readonly Block[]) => {
      const kept = stillHolding(own);
      return [...kept, ...subtractBlocks(fresh, kept)];
    };
    return [{ path, created: found.unknown.includes(path) || undefined, edits: [], repin }];
  });
  return changes.length > 0 ? { ...step, changes } : undefined;
}
