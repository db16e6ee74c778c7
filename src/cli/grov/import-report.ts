import type { Database } from '../../base/database';
import { projectById } from '../../base/project';
import { oneLine, plural } from '../../base/text';
import { FETCH_ADVICE } from '../../hosts/transcripts/checkpoints/branch';
import type { CheckpointImport } from '../../hosts/transcripts/checkpoints/import-checkpoints';
import type { FileImport } from '../../hosts/transcripts/import-files';
import { type Progress, progressBar } from '../progress';

const MAX_LISTED = 10;

/** Shows a progress bar for as long as `work` runs. */
export function withProgress<Result>(
  label: string,
  work: (update: Progress['update']) => Promise<Result>,
): Promise<Result> {
  const bar = progressBar(label);
  return work(bar.update).finally(bar.end);
}

/** What an import added, and to which projects. */
export function importSummary(db: Database, { added, files, torn, firstTorn, ignored }: FileImport): string {
  const counts = new Map<string, number>();
  for (const project of added) counts.set(project, (counts.get(project) ?? 0) + 1);
  const projects = [...counts].map(([id, count]) => `${oneLine(projectById(db, id)?.name ?? id)}: ${count}`);
  if (files === 0)
    return 'Found no transcript or export to import. In a folder, only .jsonl and .jsonl.zst files are read.';
  const sentences = [
    `Imported ${plural(added.length, 'new memory', 'new memories')} from ${plural(files, 'file')}${added.length > 0 ? ` (${projects.join(', ')})` : ''}.`,
    torn > 0 &&
      `Skipped ${plural(torn, 'torn line')} (not valid JSON, or too long)${firstTorn ? `, first at ${oneLine(firstTorn)}` : ''}.`,
    ignored > 0 && `Ignored ${plural(ignored, 'row')} with no "task".`,
  ];
  return sentences.filter(Boolean).join(' ');
}

export function checkpointSummary({
  added,
  sessions,
  incomplete,
  anonymous,
  missing,
  unsupported,
  torn,
}: CheckpointImport): string {
  const sentences = [
    `Imported ${plural(added, 'new memory', 'new memories')} from ${plural(sessions, 'checkpointed session')}.`,
    added > 0 && 'Memories from checkpoints are private: no team is sent them.',
    missing > 0 && `Skipped ${plural(missing, 'session')} whose transcript is not in this clone.`,
    incomplete > 0 && `${plural(incomplete, 'session')} may be cut short: this clone lacks some copies.`,
    missing + incomplete > 0 && FETCH_ADVICE,
    anonymous > 0 &&
      `Found no author for ${plural(anonymous, 'session')}. Authors come from commits, which a shallow clone lacks.`,
    unsupported > 0 &&
      `Skipped ${plural(unsupported, 'session')} of a subagent whose parent is missing, or of an agent other than Claude Code and Codex.`,
    torn > 0 && `Skipped ${plural(torn, 'torn line')} (not valid JSON, or too long).`,
  ];
  return sentences.filter(Boolean).join('\n');
}

export function describeRefusals(refused: readonly string[]): string {
  const more = refused.length > MAX_LISTED ? [`and ${refused.length - MAX_LISTED} more`] : [];
  return ['Not imported:', ...refused.slice(0, MAX_LISTED), ...more].join('\n  ');
}
