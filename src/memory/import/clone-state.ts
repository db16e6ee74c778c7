// What can be told about a clone from its files alone, without starting git.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Checkout } from '../../base/checkout';
import type { Database } from '../../base/database';
import { readText } from '../../base/files';
import { splitLines } from '../../base/hunks';
import { readMark, saveMark } from './marks';

export type Clone = NonNullable<Checkout['git']>;

function fileStamp(...path: string[]): string {
  try {
    const stats = statSync(join(...path), { throwIfNoEntry: false });
    return stats ? `${stats.mtimeMs}:${stats.size}` : '';
  } catch {
    return '';
  }
}

/** The oldest commits of a shallow clone, whose parents it lacks. */
export const shallowCommits = ({ commonDir }: Clone): string[] =>
  splitLines(readText(join(commonDir, 'shallow')) ?? '');

/** Changes when a fetch brings objects that a partial clone lacked. */
export const packsStamp = ({ commonDir }: Clone): string => fileStamp(commonDir, 'objects/pack');

/** Changes when HEAD moves, a branch is made or deleted, or the history is deepened. */
export function historyStamp({ commonDir, gitDir = commonDir, branch = '' }: Clone): string {
  const own = ['HEAD', 'logs/HEAD', 'reftable'].map((file) => fileStamp(gitDir, file));
  const shared = ['refs/heads', `refs/heads/${branch}`, 'packed-refs', 'reftable', 'config', 'shallow'];
  return [...own, ...shared.map((file) => fileStamp(commonDir, file))].join(' ');
}

/** How much of a clone's history has been learned. */
export interface Learned {
  /** Commits whose history has been read, the latest first. */
  tips: string[];
  /** How far back that history went. Once it goes further, the tips no longer show that all below them was read. */
  depth?: string;
  /** The `packsStamp`, if objects were missing. */
  packs?: string;
  /** The `historyStamp` when rewritten commits were last looked for. */
  checked?: string;
}

const markSource = (project: string, clone: Clone) => `git ${project} ${clone.commonDir}`;

export function readLearned(db: Database, project: string, clone: Clone): Learned {
  const mark = readMark(db, markSource(project, clone));
  // Earlier releases kept one list of tips for all clones of a project.
  return mark ? JSON.parse(mark) : { tips: readMark(db, `git ${project}`)?.split(' ') ?? [] };
}

export function saveLearned(db: Database, project: string, clone: Clone, learned: Learned): void {
  saveMark(db, markSource(project, clone), JSON.stringify(learned));
}

/** Makes each clone of a project read its whole history the next time, since it may have commits that were deleted. */
export function distrustTips(db: Database, project: string): void {
  const sql =
    "UPDATE import_marks SET mark = json_remove(mark, '$.depth') WHERE source > ?1 || ' ' AND source < ?1 || '!'";
  db.run(sql, `git ${project}`);
}
