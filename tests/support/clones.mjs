// Clones whose remotes change, on a machine in the test's own process.
import { cpSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { listMemories } from '../../src/memory/memory-store';
import { remember } from '../../src/memory/remember';
import { requirePlace } from '../../src/session/places';

export const urlOf = (name) => `https://git.example.com/${name}.git`;
export const keyOf = (name) => `remote:git.example.com/${name}`;

/** Returns a function that makes a clone of `acme/starter` or another remote, without starting git for each. */
export function cloner(box, grove) {
  const template = box.repo('.template');
  rmSync(template.path('.git/hooks'), { recursive: true, force: true });
  const config = template.read('.git/config');
  let clock = Date.now() - 3_600_000;

  return function clone(name, remote = 'acme/starter') {
    let dir = box.path(name);
    rmSync(dir, { recursive: true, force: true });
    cpSync(template.dir, dir, { recursive: true });
    clock += 1000;
    utimesSync(`${dir}/.git/description`, new Date(clock), new Date(clock));
    const open = () => requirePlace(grove, dir);
    const self = {
      get dir() {
        return dir;
      },
      open,
      /** With null, it has no remote. */
      point(to, url = to && urlOf(to)) {
        self.remote = to;
        writeFileSync(`${dir}/.git/config`, config + (url ? `[remote "origin"]\n\turl = ${url}\n` : ''));
        return self;
      },
      moveTo(other) {
        renameSync(dir, box.path(other));
        dir = box.path(other);
        return self;
      },
      note: (text) => remember(grove.db, open(), { text, cwd: dir, author: 'dev', host: 'grov' }, Date.now()),
      tasks: () => [...listMemories(grove.db, open().project, false)].map(({ task }) => task).sort(),
    };
    return self.point(remote);
  };
}
