import { findCheckout } from '../../base/checkout';
import { git } from '../../base/git';
import type { Place } from '../../base/place';
import { plural } from '../../base/text';
import { importCheckpoints } from '../../hosts/transcripts/checkpoints/import-checkpoints';
import { importFiles } from '../../hosts/transcripts/import-files';
import { importCommits } from '../../memory/import/commits';
import type { Grove } from '../../session/grove';
import { queueEmbedding } from '../../session/memory/queue-embedding';
import { isExcluded, requirePlace } from '../../session/places';
import { defineCommand, JSON_OPTION } from '../command';
import { print, printJson } from '../output';
import { checkpointSummary, describeRefusals, importSummary, withProgress } from './import-report';
import { withGrove } from './with-grove';

function requireRepository(grove: Grove, cwd: string): Place {
  if (!findCheckout(cwd, grove.env)?.git) throw new Error(`${cwd} is not in a git repository.`);
  if (!git(cwd, grove.env, ['rev-parse', '--git-dir']))
    throw new Error('Git is not on the PATH, or refuses this repository. `git log` here shows which.');
  if (isExcluded(cwd, grove.env, grove.settings()))
    throw new Error('This folder is excluded. See `grov exclude --list`.');
  return requirePlace(grove, cwd);
}

export const command = defineCommand({
  usage: '[PATH...]',
  about:
    "Learns from Claude Code and Codex transcripts, from exports, from folders of either, or from this repository's commits\nand checkpoints. What is already known is not added again.",
  example: 'grov import ~/.claude/projects ~/.codex/sessions',
  args: [0, Number.POSITIVE_INFINITY],
  options: {
    git: { about: 'Learn the commits of this branch, without merges, bots and bulk changes' },
    checkpoints: { about: "Learn the sessions on this repository's branch entire/checkpoints/v1" },
    here: { about: 'Put all records of an export in this project, whichever they name' },
    ...JSON_OPTION,
  },
  run: ({ args, flags, env, cwd }) =>
    withGrove(env, async (grove) => {
      if (args.length === 0 && !flags.git && !flags.checkpoints)
        throw new Error('Name a file or a folder, or give --git or --checkpoints. See `grov import --help`.');
      const place = flags.git || flags.checkpoints ? requireRepository(grove, cwd) : undefined;
      const commits =
        place && flags.git
          ? await withProgress('Commits', (progress) => importCommits(grove.db, place, env, { progress }))
          : 0;
      // Files go first: a session that is in both is then the user's own, which a team may be sent.
      const files = await withProgress('Importing', (progress) =>
        importFiles(grove, args, { cwd, here: flags.here, progress }),
      );
      const checkpoints =
        place && flags.checkpoints
          ? await withProgress('Checkpoints', (progress) => importCheckpoints(grove, place.root, progress))
          : undefined;
      await queueEmbedding(grove, place ? [place.project, ...files.added] : files.added);

      const lines = [
        flags.git &&
          `Imported ${plural(commits, 'new commit')}.${commits > 0 ? ' `grov status --commits` lists them.' : ''}`,
        args.length > 0 && (files.files > 0 || files.refused.length === 0) && importSummary(grove.db, files),
        checkpoints && checkpointSummary(checkpoints),
      ];
      const added = files.added.length + commits + (checkpoints?.added ?? 0);
      if (flags.json) await printJson({ ...files, added, checkpoints });
      else if (lines.some(Boolean)) await print(lines.filter(Boolean).join('\n'));
      const refused = [...files.refused, ...(checkpoints?.failed ?? [])];
      if (refused.length > 0) throw new Error(describeRefusals(refused));
    }),
});
