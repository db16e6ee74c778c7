// Repositories that played no part in fitting or in designing recall: the replay's clones. Their commits almost never
// name an earlier one, so they have no right answers, and can measure only silence.
import { findClones } from '../replay/clones.mjs';
import { readTurns } from '../replay/sessions.mjs';

const MAX_TEXT = 1200;
const MAX_FILES = 12;
const TRAILER = /^[A-Z]\w*(?:-\w+)+: .*$/gm;

/** In the form of the recall data's memories, and cut as those are. */
function readCommits({ git }) {
  const log = git([
    'log',
    '--no-merges',
    '--no-renames',
    '--name-only',
    '--format=%x01%H%x02%at%x02%s%x02%b%x02',
    'HEAD',
  ]);
  return log
    .toString()
    .split('\x01')
    .slice(1)
    .map((commit) => {
      const [id, time, title, body, names] = commit.split('\x02');
      const files = names.split('\n').filter(Boolean).slice(0, MAX_FILES);
      return { id, time: Number(time), title, text: body.replace(TRAILER, '').trim().slice(0, MAX_TEXT), files };
    });
}

/** Each clone's commits, and the first prompt of each of its sessions. */
export const readClones = (folder) =>
  findClones(folder).map((clone) => ({
    name: clone.name,
    memories: readCommits(clone).filter(({ title }) => title),
    prompts: readTurns(clone, '/project', Infinity).flatMap(({ isFirst, prompt }) => (isFirst ? prompt : [])),
  }));
