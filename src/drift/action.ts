// What an agent did, without the content of any file and without any output. The judge is shown nothing else.
import type { FileChange } from '../base/events';

export interface Action {
  /** `other` is any other tool by its name, or in `grov drift-test` a description. */
  kind: 'read' | 'edit' | 'delete' | 'run' | 'other';
  /** A path, a command's first line, or a name. */
  subject: string;
  /** Lines added and removed. */
  size?: [added: number, removed: number];
  /** Hashes of what an edit removed and what it added. */
  swap?: [from: number, to: number];
  failed?: boolean;
  strayed?: boolean;
}

function hashOf(lines: readonly string[]): number {
  let hash = 0;
  for (const line of lines) {
    for (let at = 1; at < Math.min(line.length, 200); at++) hash = (Math.imul(hash, 31) + line.charCodeAt(at)) | 0;
    hash = (Math.imul(hash, 31) + line.length) | 0;
  }
  return hash;
}

export function actionOfChange(subject: string, { hunks, deleted }: Pick<FileChange, 'hunks' | 'deleted'>): Action {
  if (deleted) return { kind: 'delete', subject };
  const side = (sign: string) => hunks.flatMap(({ lines }) => lines.filter((line) => line[0] === sign));
  const added = side('+');
  const removed = side('-');
  if (added.length + removed.length === 0) return { kind: 'edit', subject };
  return { kind: 'edit', subject, size: [added.length, removed.length], swap: [hashOf(removed), hashOf(added)] };
}

export const changesFile = ({ kind }: Action): boolean => kind === 'edit' || kind === 'delete';

/** The paths that an action changes, for a command as far as its plain form tells. */
export function pathsChanged(action: Action): string[] {
  if (changesFile(action)) return [action.subject];
  if (action.kind !== 'run' || action.failed || /(^|[;&] *)cd /.test(action.subject)) return [];
  const unquoted = action.subject.replace(/(["'])(.*?)\1/g, (_, __, text) => (/^[\w./-]+$/.test(text) ? text : '…'));
  return unquoted.split(/&&|[;|]/).flatMap((part) => {
    const redirected = [...part.matchAll(/(?<![=-])>>? *([\w./-]+)/g)].map(([, path = '']) => path);
    const operands = /^ *(?:(?:git )?(?:rm|mv)|tee|sed -i\S*) (.*)/.exec(part)?.[1]?.split(' ') ?? [];
    return [...redirected, ...operands.filter((word) => /^[\w.][\w./-]*$/.test(word))];
  });
}

export function describeAction({ kind, subject, size, failed }: Action, quote: (text: string) => string): string {
  const verb = { read: 'read', edit: 'edited', delete: 'deleted', run: 'ran', other: 'did' }[kind];
  return `${verb} ${quote(subject)}${size ? ` (+${size[0]} -${size[1]} lines)` : ''}${failed ? ' (failed)' : ''}`;
}
