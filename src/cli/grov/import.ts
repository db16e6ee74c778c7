import { findCheckout } from '../../base/checkout';
import { git } from '../../base/git';
import { plural } from '../../base/text';
import { importFiles } from '../../hosts/transcripts/import-files';
import { importCommits } from '../../memory/import/commits';
import type { Grove } from '../../session/grove';
import { queueEmbedding } from '../../session/memory/queue-embedding';
import { isExcluded, requirePlace } from '../../session/places';
import { defineCommand, JSON_OPTION } from '../command';
import { print, printJson } from '../output';
import { progressBar } from '../progress';
import { importSummary, refusals } from './import-report';
import { withGrove } from './with-grove';

async function importHistory(grove: Grove, cwd: string): Promise<number> {
  if (!findCheckout(cwd, grove.env)?.git) throw new Error(`${cwd} is not in a git repository.`);
  if (!git(cwd, grove.env, ['rev-parse', '--git-dir']))
    throw new Error('Git is not on the PATH, or refuses this repository. `git log` here shows which.');
  if (isExcluded(cwd, grove.env, grove.settings()))
    throw new Error('This folder is excluded. See `grov exclude --list`.');
  const bar = progressBar('Commits');
  return importCommits(grove.db, requirePlace(grove, cwd), grove.env, { progress: bar.update }).finally(bar.end);
}

export const command = defineCommand({
  usage: '[PATH...]',
  about:
    "Learns from Claude Code and Codex transcripts, from exports, from folders of either, or from this repository's history.\nWhat is already known is not added again.",
  example: 'grov import ~/.claude/projects ~/.codex/sessions',
  args: [0, Number.POSITIVE_INFINITY],
  options: {
    git: { about: 'Learn the commits of this branch, without merges, bots and bulk changes' },
    here: { about: 'Put all records of an export in this project, whichever they name' },
    ...JSON_OPTION,
  },
  run: ({ args, flags, env, cwd }) =>
    withGrove(env, async (grove) => {
      if (args.length === 0 && !flags.git)
        throw new Error('Name a file or a folder, or give --git. See `grov import --help`.');
      const commits = flags.git ? await importHistory(grove, cwd) : 0;
      const bar = progressBar('Importing');
      const result = await importFiles(grove, args, { cwd, here: flags.here, progress: bar.update }).finally(bar.end);
      await queueEmbedding(grove, flags.git ? [requirePlace(grove, cwd).project, ...result.added] : result.added);
      const lines = [
        flags.git &&
          `Imported ${plural(commits, 'new commit')}.${commits > 0 ? ' `grov status --commits` lists them.' : ''}`,
        args.length > 0 && (result.files > 0 || result.refused.length === 0) && importSummary(grove.db, result),
      ];
      if (flags.json) await printJson({ ...result, added: result.added.length + commits });
      else if (lines.some(Boolean)) await print(lines.filter(Boolean).join('\n'));
      if (result.refused.length > 0) throw new Error(refusals(result));
    }),
});
