import { projectById } from '../../base/project';
import { age, clip, oneLine, plural } from '../../base/text';
import { shortId, subjectFiles } from '../../memory/memory';
import { countMemories, listMemories } from '../../memory/memory-store';
import type { Freshness } from '../../memory/pins/verify';
import type { VerifiedMemory } from '../../memory/succession';
import { spentToday } from '../../models/daily-cap';
import { dollars } from '../../models/usage';
import type { Grove } from '../../session/grove';
import { toJsonRecord, verifierForAll } from '../../session/memory/export-record';
import { isExcluded, requirePlace } from '../../session/places';
import { projectNotices } from '../../session/project-notices';
import { defineCommand, JSON_OPTION } from '../command';
import { colorize, print, printJson, type Style, tell } from '../output';
import { countFlag } from './flags';
import { placeIfAny, withGrove } from './with-grove';

const PAGE = 20;
const STYLES: Record<Freshness, Style> = { current: 'green', changed: 'yellow', gone: 'red', unpinned: 'dim' };

function describeEntry({ memory, verdict }: VerifiedMemory, project: string | undefined): string {
  const files = subjectFiles(memory);
  const details = [
    project,
    age(Date.parse(memory.created_at), Date.now()),
    memory.kind === 'turn' ? memory.host : memory.kind,
    memory.status !== 'complete' && memory.status,
    memory.trivial && 'trivial',
    memory.visibility === 'private' && 'private',
    memory.superseded_by && `superseded by ${shortId(memory.superseded_by)}`,
    files.slice(0, 3).join(', ') + (files.length > 3 ? ` +${files.length - 3}` : ''),
  ];
  const freshness = colorize(STYLES[verdict.freshness], verdict.freshness.padEnd(8));
  const head = `${shortId(memory.id).padEnd(10)}  ${freshness}  ${clip(oneLine(memory.task), 100)}`;
  return `${head}\n${' '.repeat(22)}${colorize('dim', oneLine(details.filter(Boolean).join(' · ')))}`;
}

function warnIfOff(grove: Grove, cwd: string): void {
  const settings = grove.settings();
  if (settings.paused) tell('Grove is paused. `grov resume` ends that, unless GROV_DISABLE is set.');
  else if (!settings.memory) tell('Memory is off. `grov config memory on` turns it on.');
  else if (isExcluded(cwd, grove.env, settings)) tell('This folder is excluded. `grov exclude --list` shows by what.');
}

export const command = defineCommand({
  about: "Lists this project's memories, newest first, each checked against this checkout.",
  example: 'grov status --commits --limit 50',
  options: {
    all: { about: 'Every project', short: 'a' },
    commits: { about: 'Commits too' },
    limit: { about: `How many (${PAGE}; with --json, all)`, short: 'n', value: 'N' },
    ...JSON_OPTION,
  },
  run: ({ flags, env, cwd }) =>
    withGrove(env, async (grove) => {
      const { db } = grove;
      const limit = countFlag('limit', flags.limit, flags.json ? Number.POSITIVE_INFINITY : PAGE);
      const place = flags.all ? placeIfAny(grove, cwd) : requirePlace(grove, cwd);
      const project = flags.all ? undefined : place?.project;
      const verify = verifierForAll(grove, place);
      const shown: VerifiedMemory[] = [];
      let hasMore = false;
      for (const memory of listMemories(db, project, !!flags.commits)) {
        hasMore = shown.length === limit;
        if (hasMore) break;
        shown.push({ memory, verdict: await verify(memory) });
      }
      if (flags.json) return printJson(shown.map((checked) => toJsonRecord(db, checked)));

      warnIfOff(grove, cwd);
      if (place) for (const line of projectNotices(db, place.root, Date.now())) tell(line);
      const projectName = (id: string) => oneLine(projectById(db, id)?.name ?? id);
      const counts = (id: string) =>
        `${plural(countMemories(db, id, false), 'memory', 'memories')}, ${plural(countMemories(db, id, true), 'commit')}`;
      const lines = [
        project && `${colorize('bold', projectName(project))}: ${counts(project)}`,
        ...shown.map((checked) => describeEntry(checked, project ? undefined : projectName(checked.memory.project))),
        hasMore && 'There are more: raise --limit.',
        shown.length === 0 && 'No memories yet. After `grov init`, each task that an agent finishes leaves one.',
        shown.length === 0 && project && countMemories(db, project, true) > 0 && '--commits lists the commits.',
        colorize(
          'dim',
          `Grove's own model calls today: ${dollars(spentToday(db, Date.now()))} of ${dollars(grove.settings().dailyCap)}.`,
        ),
      ];
      return print(lines.filter(Boolean).join('\n'));
    }),
});
