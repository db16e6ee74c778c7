import { existsSync } from 'node:fs';
import { errorMessage } from '../../base/errors';
import { logFault } from '../../base/fault-log';
import type { Env } from '../../base/paths';
import { cloneFolder } from '../../base/project';
import { loadSettings } from '../../base/settings';
import { admitPastCheckout } from '../../session/gate';
import { jsonLinesFiles, TRANSCRIPT_FORMATS } from './formats';

/** The transcripts that the hosts have kept, by the folder of their project's clone (see `cloneFolder`). */
export async function pastProjects(env: Env): Promise<Map<string, string[]>> {
  const settings = loadSettings(env);
  const projects = new Map<string, string[]>();
  for (const { folders, read } of TRANSCRIPT_FORMATS) {
    for (const file of folders(env).filter(existsSync).flatMap(jsonLinesFiles)) {
      try {
        for await (const event of read(file, { offset: 0, torn: 0 })) {
          const checkout = admitPastCheckout(event, env, settings);
          const clone = checkout && cloneFolder(checkout);
          if (clone) projects.set(clone, [...(projects.get(clone) ?? []), file]);
          break;
        }
      } catch (error) {
        logFault(env, 'import', `${file}: ${errorMessage(error)}`);
      }
    }
  }
  return projects;
}
