import { exportRecords, verifierForAll } from '../../session/memory/export-record';
import { defineCommand } from '../command';
import { print } from '../output';
import { placeIfAny, withGrove } from './with-grove';

const LINES_PER_WRITE = 200;

export const command = defineCommand({
  about: "Prints this project's memories as JSON Lines, which `grov import` reads. Outside a project, every project's.",
  example: 'grov export --all > memories.jsonl',
  options: {
    all: { about: 'Every project', short: 'a' },
    'no-commits': { about: 'Leave out what was learned from git' },
  },
  run: ({ flags, env, cwd }) =>
    withGrove(env, async (grove) => {
      const place = placeIfAny(grove, cwd);
      const verify = verifierForAll(grove, place);
      const project = flags.all ? undefined : place?.project;
      const lines: string[] = [];
      for await (const record of exportRecords(grove.db, project, !flags['no-commits'], verify)) {
        lines.push(JSON.stringify(record));
        if (lines.length === LINES_PER_WRITE) await print(lines.splice(0).join('\n'));
      }
      if (lines.length > 0) await print(lines.join('\n'));
    }),
});
