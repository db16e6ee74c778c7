// Tells sessions of each other's edits.
import { dirname, resolve } from 'node:path';
import { findCheckout } from '../../base/checkout';
import type { Advice, EventOf } from '../../base/events';
import { realPath } from '../../base/files';
import { relativeTo } from '../../base/paths';
import { type ProjectFile, recordEdit, takeCollisions } from '../../chat/collisions';
import { findPresence, type Presence } from '../../chat/presence';
import type { EventContext } from '../context';
import { isExcluded } from '../places';
import { collisionNotice } from './notices';

/** By the file's own checkout, which need not be the session's. Outside git, only the session's folder counts. */
function projectFile({ grove, settings }: EventContext, presence: Presence, named: string): ProjectFile | undefined {
  const file = realPath(named);
  if (isExcluded(file, grove.env, settings)) return undefined;
  const checkout = findCheckout(dirname(file), grove.env);
  const root = checkout?.git ? checkout.root : presence.root;
  const path = root && relativeTo(root, file);
  return root && path ? { project: checkout?.git?.remote ?? checkout?.git?.commonDir ?? root, root, path } : undefined;
}

export function recordEdits(context: EventContext, event: EventOf<'afterTool'>): void {
  const { chat } = context.grove;
  const { failed, changes = [] } = event.tool;
  const presence = !failed && changes.length > 0 && findPresence(chat, event);
  if (!presence) return;
  for (const change of changes) {
    const file = projectFile(context, presence, resolve(event.cwd, change.movedTo ?? change.path));
    if (file) recordEdit(chat, presence, file, change, event.at);
  }
}

/** An edit of lines that another agent has just changed is refused once. Any other edit of its file gets a note. */
export function warnOfCollisions(context: EventContext, event: EventOf<'beforeTool'>): Advice | undefined {
  const { chat } = context.grove;
  const { changes = [] } = event.tool;
  const presence = changes.length > 0 && findPresence(chat, event);
  if (!presence) return undefined;
  const collisions = changes.flatMap((change) => {
    const file = projectFile(context, presence, resolve(event.cwd, change.path));
    return file ? takeCollisions(chat, presence, file, change, event.at) : [];
  });
  const text = collisions.map((collision) => collisionNotice(collision, event.at)).join('\n');
  return collisions.some(({ lines }) => lines.length > 0) ? { deny: text } : { context: text };
}
