// Tells sessions of each other's edits.
import { dirname, resolve } from 'node:path';
import { findCheckout } from '../../base/checkout';
import type { Advice, EventOf } from '../../base/events';
import { realPath } from '../../base/files';
import { relativeTo } from '../../base/paths';
import { type ProjectFile, recordEdit, takeCollisions } from '../../chat/collisions';
import type { Presence } from '../../chat/presence';
import { isExcluded } from '../places';
import type { Scene } from '../scene';
import { collisionNotice } from './notices';

/** By the file's own checkout, which need not be the session's. Outside git, only the session's folder counts. */
function projectFile({ grove, settings }: Scene, presence: Presence, named: string): ProjectFile | undefined {
  const file = realPath(named);
  if (isExcluded(file, grove.env, settings)) return undefined;
  const checkout = findCheckout(dirname(file), grove.env);
  const root = checkout?.git ? checkout.root : presence.root;
  const path = root && relativeTo(root, file);
  return root && path ? { project: checkout?.git?.remote ?? checkout?.git?.commonDir ?? root, root, path } : undefined;
}

export function noteEdits(scene: Scene, presence: Presence, event: EventOf<'afterTool'>): void {
  for (const change of event.tool.failed ? [] : (event.tool.changes ?? [])) {
    const file = projectFile(scene, presence, resolve(event.cwd, change.movedTo ?? change.path));
    if (file) recordEdit(scene.grove.chat, presence, file, change, event.at);
  }
}

export function warnOfCollisions(scene: Scene, presence: Presence, event: EventOf<'beforeTool'>): Advice {
  const collisions = (event.tool.changes ?? []).flatMap((change) => {
    const file = projectFile(scene, presence, resolve(event.cwd, change.path));
    return file ? takeCollisions(scene.grove.chat, presence, file, change, event.at) : [];
  });
  const text = collisions.map((collision) => collisionNotice(collision, event.at)).join('\n');
  return collisions.some(({ lines }) => lines.length > 0) ? { deny: text } : { context: text };
}
