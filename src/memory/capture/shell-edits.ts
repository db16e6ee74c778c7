// What a turn changed through the shell. No host reports it, so it is read from the checkout when the turn ends: the
// files that were written while one of its commands ran, against the commits on which it worked.

import { findCheckout } from '../../base/checkout';
import type { Database } from '../../base/database';
import type { FileChange, SessionKey } from '../../base/events';
import { git } from '../../base/git';
import type { Env } from '../../base/paths';
import { type Place, projectPath } from '../../base/place';
import { memoriesByFile } from '../memory-store';
import { CodeText } from '../pins/code-text';
import type { RunGit } from '../pins/git-changes';
import { type Block, spanHash } from '../pins/pin';
import { pinHunks } from '../pins/pin-changes';
import { surroundingsFor, withoutParts } from '../pins/surroundings';
import { syntaxForPath } from '../pins/syntax';
import { holds } from '../pins/verify';
import { MAX_FILE_BYTES, workingFiles } from '../pins/working-files';
import { mixedInChanges, type ShellChange, shellChanges } from './shell-changes';
import type { ChangeStep, Step } from './step';
import { pathsChangedByOthers, sessionFiles } from './step-log';
import { type Stretch, tipOf, turnStretches } from './turn-history';
import { writtenFiles } from './written-files';

const GIT_TIMEOUT_MS = 3000;

export interface ShellWorkspace {
  db: Database;
  env: Env;
  place: Place;
  session: SessionKey;
  cwd: string;
}

/** The blocks without the lines that `others` pin, and without the deletions that those have made. */
function subtractBlocks(blocks: readonly Block[], others: readonly Block[]): Block[] {
  const pinned = new Set(others.flatMap(({ parts }) => parts.map(spanHash)));
  const removed = new Set(others.flatMap((block) => block.removed));
  return blocks.flatMap((block) => {
    if (block.parts.length === 0) return block.removed.every((hash) => removed.has(hash)) ? [] : block;
    return withoutParts(block, pinned);
  });
}

/** Of each block, all if it passes the test, and otherwise the lines that pass alone. */
const keepPassing = (blocks: readonly Block[], passes: (block: Block) => boolean): Block[] =>
  blocks.flatMap((block) => {
    if (passes(block)) return block;
    const only = (parts: Block['parts']) => ({
      ...block,
      whole: undefined,
      absent: [],
      parts,
      ...surroundingsFor(parts, block),
    });
    const parts = block.parts.filter((part) => passes(only([part])));
    return parts.length > 0 ? only(parts) : [];
  });

const holdsIn = (text: CodeText | undefined, block: Block) => !!text && holds(text, block);

const blocksOf = ({ path, hunks }: FileChange, text: CodeText | undefined) =>
  pinHunks(path, hunks, { text }).flatMap(({ block }) => block ?? []);

/** One file through the stretches of a turn. */
interface FileVersions {
  working: CodeText | undefined;
  /** As a stretch left it. */
  after(stretch: Stretch | undefined): CodeText | undefined;
  /** Whether the turn wrote or found these lines, and did not itself replace them. A pull or a switch replaces none. */
  isKept(block: Block): boolean;
}

function fileVersions(
  runGit: RunGit,
  path: string,
  working: CodeText | undefined,
  stretches: readonly Stretch[],
): FileVersions {
  const texts = new Map<string, CodeText | undefined>();
  function committed(hash: string): CodeText | undefined {
    if (!texts.has(hash)) {
      const text = runGit(['cat-file', 'blob', `${hash}:${path}`]);
      const isReadable = text && text.length <= MAX_FILE_BYTES;
      texts.set(hash, isReadable ? new CodeText(text.split('\n'), syntaxForPath(path)) : undefined);
    }
    return texts.get(hash);
  }
  const after = (stretch?: Stretch) => (stretch && stretch.end !== 'working' ? committed(tipOf(stretch)) : working);
  function isKept(block: Block): boolean {
    if (holdsIn(working, block)) return true;
    const last = stretches.findLastIndex((stretch) => holdsIn(after(stretch), block));
    if (last < 0) return false;
    const found = stretches.slice(last + 1).flatMap(({ base, mixedIn }) => [base.hash, ...mixedIn]);
    return !found.some((hash) => holdsIn(committed(hash), block));
  }
  return { working, after, isKept };
}

/** `later` without what `kept` pins already. A block that it replaces, as on another branch, gives way to it. */
function addBlocks(kept: readonly Block[], later: readonly Block[], text: CodeText | undefined): Block[] {
  const added = subtractBlocks(later, kept);
  const replaced = new Set(added.flatMap(({ removed }) => removed));
  const isReplaced = (block: Block) => block.removed.some((hash) => replaced.has(hash)) && !holdsIn(text, block);
  return [...kept.filter((block) => !isReplaced(block)), ...added];
}

/** What earlier tasks have pinned in a file since a time. A diff also holds whatever of that they left uncommitted. */
const earlierBlocks = ({ db, place }: ShellWorkspace, path: string, since: number): Block[] =>
  memoriesByFile(db, place.project, path, 20)
    .filter(({ kind, updated_at }) => kind === 'turn' && Date.parse(updated_at) >= since)
    .filter(({ files }) => files.some((file) => file.path === path && file.action === 'changed'))
    .flatMap(({ pins }) => pins.find((pin) => pin.path === path)?.blocks ?? []);

function repinner(runGit: RunGit, changes: readonly ShellChange[], versions: FileVersions, earlier: readonly Block[]) {
  const pinned = changes.map((change) => {
    const text = versions.after(change.stretch);
    const mixedIn = change.stretch ? mixedInChanges(runGit, change.stretch, change.path) : [];
    const others = [
      ...keepPassing(earlier, (block) => holdsIn(text, block)),
      ...mixedIn.flatMap((theirs) => blocksOf(theirs, text)),
    ];
    const blocks = text ? subtractBlocks(blocksOf(change, text), others) : [];
    return { text, blocks: text === versions.working ? blocks : keepPassing(blocks, versions.isKept) };
  });
  return (own: readonly Block[]) =>
    pinned.reduce((kept, { blocks, text }) => addBlocks(kept, blocks, text), keepPassing(own, versions.isKept));
}

/** One step for all that the commands among one turn's steps have changed, if they have. */
export function shellEdits(workspace: ShellWorkspace, steps: readonly Step[]): Step | undefined {
  const { db, env, place, session, cwd } = workspace;
  const { root } = place;
  const last = steps.findLast(({ type }) => type === 'tool');
  const written = writtenFiles(root, cwd, steps, (since) => pathsChangedByOthers(db, session, root, since));
  if (!written || !last) return undefined;
  const clone = findCheckout(root, env)?.git;
  const runGit: RunGit = (args) => git(root, env, args, GIT_TIMEOUT_MS);
  const { turn, agent, at } = last;
  const began = steps[0]?.type === 'prompt' ? steps[0].at : written.since;
  const stretches = clone ? turnStretches(runGit, clone, written.commands, began) : [];
  const found = shellChanges(place, clone && runGit, stretches, written, at + 1000);
  const step = { turn, agent, at, type: 'tool', name: 'shell', reads: [] as [] } as const;
  if (found === 'excluded') return { ...step, changes: [], excluded: true };

  const files = workingFiles(root);
  // A command that puts back what the task had changed leaves no diff, yet the task's pins must go.
  const restored = [...sessionFiles(db, session, root), ...written.edited]
    .flatMap((path) => projectPath(root, root, path) ?? [])
    .filter((path) => written.judge(path) === 'yes');
  const changes = [...new Set([...found.map(({ path }) => path), ...restored])].flatMap((path): ChangeStep[] => {
    const own = found.filter((change) => change.path === path);
    const versions = fileVersions(runGit, path, files(path), stretches);
    if (own.length > 0 && !own.some(({ stretch }) => versions.after(stretch))) return [];
    const repin = repinner(runGit, own, versions, earlierBlocks(workspace, path, stretches[0]?.base.at ?? 0));
    return [{ path, created: own.some(({ stretch }) => !stretch) || undefined, edits: [], repin }];
  });
  return changes.length > 0 ? { ...step, changes } : undefined;
}
