import { shrink } from '../../base/in-steps';
import { clearFailedJobs } from '../../base/job-queue';
import { plural } from '../../base/text';
import { scrubStore } from '../../jobs/forget';
import { expire } from '../../session/upkeep';
import { defineCommand } from '../command';
import { print } from '../output';
import { withGrove } from './with-grove';

export const command = defineCommand({
  about:
    'Deletes failed jobs and records of steps and sessions older than memory.stepDays, and shrinks the store. Memories stay.',
  example: 'grov gc',
  run: ({ env }) =>
    withGrove(env, async (grove) => {
      const count = (await expire(grove, Date.now())) + clearFailedJobs(grove.db);
      await shrink(grove.db);
      await scrubStore(grove);
      return print(`Deleted ${plural(count, 'expired record')}.`);
    }),
});
