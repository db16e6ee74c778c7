// The submodules whose pointer a turn has moved. Git does that, so no edit shows it, yet it is the turn's own choice.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { findCheckout } from '../../base/checkout';
import { listSubmodules } from '../../base/inner-checkouts';
import { type Env, relativeTo } from '../../base/paths';
import { isInExcludedFolder, type Place } from '../../base/place';
import { pinHunks } from '../pins/pin-changes';
import { submodulePointer, UNKNOWN_POINTER } from '../pins/submodule';
import type { ChangeStep, Step } from './step';

/** A plain `git submodule update` only follows what someone else has chosen. */
const MOVES_HEAD =
  /\bgit\b[^;&|]* (?:checkout|switch|pull|reset|merge|submodule add|submodule update[^;&|]* --remote)\b/;
/** File times come from a coarser clock than `Date.now()`. */
const CLOCK_SLACK_MS = 15;

/** One step for the pointers that the commands among one turn's steps have moved, if they have. */
export function submoduleMoves(place: Place, env: Env, steps: readonly Step[]): Step | undefined {
  const commands = steps.flatMap((step) => (step.type === 'tool' && MOVES_HEAD.test(step.command ?? '') ? step : []));
  const last = commands.at(-1);
  if (!last) return undefined;
  const began = (steps[0]?.at ?? 0) - CLOCK_SLACK_MS;
  const changes = listSubmodules(place.root).flatMap(({ root: folder }): ChangeStep[] => {
    const path = relativeTo(place.root, folder);
    const isMeant = commands.some(
      ({ command = '', checkouts }) =>
        /\bgit submodule\b/.test(command) || checkouts?.some(({ root }) => root === folder),
    );
    const checkout = isMeant && !isInExcludedFolder(place, folder) ? findCheckout(folder, env) : undefined;
    const gitDir = checkout?.root === folder && checkout.git?.gitDir;
    const movedAt = gitDir ? statSync(join(gitDir, 'logs/HEAD'), { throwIfNoEntry: false })?.mtimeMs : undefined;
    const pointer = path && (movedAt ?? 0) >= began && submodulePointer(place.root, path, env);
    if (!pointer || pointer === UNKNOWN_POINTER) return [];
    const edits = pinHunks(path, [{ start: 1, lines: [`+${pointer}`] }], { text: undefined });
    return [{ path, root: place.root, edits: [], repin: () => edits.flatMap(({ block }) => block ?? []) }];
  });
  const { turn, agent, at } = last;
  return changes.length > 0 ? { turn, agent, at, type: 'tool', name: 'shell', reads: [], changes } : undefined;
}
