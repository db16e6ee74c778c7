import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { findCheckout } from '../../src/base/checkout';
import { allProjects, projectRemotes } from '../../src/base/project';
import { projectChannel } from '../../src/chat/project-channel';
import { memoryById } from '../../src/memory/memory-store';
import { openGrove } from '../../src/session/grove';
import { importRecords } from '../../src/session/import/records';
import { linkProject } from '../../src/session/link-project';
import { requirePlace } from '../../src/session/places';
import { projectNotices } from '../../src/session/project-notices';
import { openReplica } from '../../src/session/replica';
import { findShare, saveLink } from '../../src/sync/links';
import { changeFor, readSharedProjects } from '../../src/sync/push';
import { shareProject, toTeamProject } from '../../src/sync/sharing';
import { cloner, keyOf } from '../support/clones.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

function setUp() {
  const box = sandbox();
  const grove = openGrove(box.env);
  onTestFinished(grove.close);
  const channel = ({ dir }) => projectChannel(grove.chat, findCheckout(dir, box.env));
  return { box, grove, db: grove.db, clone: cloner(box, grove), channel };
}

test.each(['a A b B', 'a b A B', 'a b B A'])('clones of a starter each keep their own work: %s', async (order) => {
  const { clone, channel } = setUp();
  const clones = {};
  for (const step of order.split(' ')) {
    const name = step.toLowerCase();
    clones[name] = step === name ? clone(name) : clones[name].point(`${name}/app`);
    await clones[name].note(step);
    channel(clones[name]);
  }
  const all = [clones.a, clones.b, clone('c')];
  expect(all.map((one) => one.tasks())).toEqual([['A', 'a'], ['B', 'b'], []]);
  expect(new Set(all.map(channel)).size).toBe(3);
});

test('clones that follow a rename one by one meet again, and a link brings what a deleted one learned', async () => {
  const { clone, grove, db } = setUp();
  const [one, two, old] = ['one', 'two', 'old'].map((name) => clone(name, 'acme/shop'));
  for (const [text, where] of Object.entries({ one, two, old })) await where.note(text);
  rmSync(old.dir, { recursive: true });
  expect(one.point('acme/store').tasks()).toEqual(['one']);
  expect(two.point('acme/store', 'git@git.example.com:Acme/store').tasks()).toEqual(['one', 'two']);
  expect(projectNotices(db, two.dir).join()).toMatch(/1 memory stays.*`grov project link git.example.com\/acme\/shop`/);
  linkProject(grove, two.dir, 'git.example.com/acme/shop');
  expect([one.tasks(), projectNotices(db, two.dir)]).toEqual([['old', 'one', 'two'], []]);
});

test.each([[[]], [[null]]])(
  "a clone that is pointed at another customer's remote brings nothing: via %j",
  async (via) => {
    const { clone } = setUp();
    const [a, b] = [clone('a', 'a/app'), clone('b', 'b/app')];
    await a.note('A');
    await b.note('B');
    for (const remote of [...via, 'b/app']) a.point(remote).open();
    expect([a.tasks(), b.tasks()]).toEqual([['B'], ['B']]);
    expect(a.point('a/app').tasks()).toEqual(['A']);
  },
);

test.each([[null], ['acme/shpo']])('a remote that is set to %j and put back loses nothing', async (mistake) => {
  const { clone } = setUp();
  const [one, two] = [clone('one', 'acme/shop'), clone('two', 'acme/shop')];
  await one.note('one');
  await two.note('two');
  expect([one.point(mistake).tasks(), two.tasks()]).toEqual([['one'], ['two']]);
  expect([one.point('acme/shop').tasks(), two.tasks()]).toEqual([
    ['one', 'two'],
    ['one', 'two'],
  ]);
});

test('a folder keeps its memories when it is moved, with no remote or with a new one', async () => {
  const { clone } = setUp();
  const [local, renamed] = [clone('local', null), clone('shop', 'acme/shop')];
  await local.note('local');
  await renamed.note('shop');
  expect(local.moveTo('elsewhere').tasks()).toEqual(['local']);
  expect(clone('local', null).tasks()).toEqual([]);
  expect(renamed.moveTo('store').point('acme/store').tasks()).toEqual(['shop']);
});

test('what an earlier clone or plain folder learned does not follow the next one in its place', async () => {
  const { box, grove, clone, channel } = setUp();
  await clone('work').note('earlier');
  const again = clone('work');
  await again.note('later');
  expect(again.point('b/app').tasks()).toEqual(['later']);
  const before = channel(again);
  expect(channel(clone('work', 'c/app'))).not.toBe(before);

  const { project } = requirePlace(grove, box.at('plain').dir);
  box.at('takes its inode');
  expect(clone('plain', 'd/app').open().project).not.toBe(project);
});

test('a worktree goes with its clone', async () => {
  const { box, grove, clone } = setUp();
  const [a, other] = [clone('a'), clone('other')];
  other.open();
  box.at('a').git('worktree', 'add', '-q', '../a-fix');
  box.at('a-fix').grov('remember', 'fix');
  a.point('a/app');
  expect(requirePlace(grove, box.path('a-fix')).project).toBe(a.open().project);
  expect([a.tasks(), other.tasks()]).toEqual([['fix'], []]);
});

test("an export's folder does not merge it with another remote's project", async () => {
  const { grove, clone } = setUp();
  const record = (name, folder) => ({
    row: { task: name, project: name, project_keys: [`path:${folder}`, keyOf(`${name}/app`)] },
    where: name,
  });
  const [opened, unopened] = [clone('one', 'b/app'), clone('two', 'd/app')];
  opened.open();
  await importRecords(grove, [record('a', opened.dir), record('c', unopened.dir)], opened.dir);
  expect([opened.tasks(), unopened.tasks(), clone('three', 'c/app').tasks()]).toEqual([[], [], ['c']]);
});

test('remotes that an older Grove put in one chat channel each get their own', () => {
  const { grove, clone, channel } = setUp();
  const all = [clone('a', 'a/shop'), clone('b', 'b/blog'), clone('c')];
  for (const { dir, remote } of all)
    for (const key of [`${dir}/.git`, `git.example.com/${remote}`])
      grove.chat.run(`INSERT INTO grove_projects VALUES (?, '#starter')`, key);
  expect(all.map(channel)).toEqual(['#shop', '#blog', '#starter']);
});

test('in any order of events, no two remotes merge, nothing is lost, and a team gets only its remote', async () => {
  const { grove, db, clone, channel } = setUp();
  const replica = openReplica(grove);
  const event = fc.record({
    action: fc.constantFrom('clone', 'point', 'point', 'note', 'note', 'enable', 'move'),
    folder: fc.nat(2),
    remote: fc.constantFrom('starter', 'a', 'b', null),
  });
  let run = 0;
  const check = async (events) => {
    const owner = `run${++run}`;
    const clones = [];
    const notes = [];
    const channels = new Map();
    for (const [at, { action, folder, remote: name }] of events.entries()) {
      const remote = name && `${owner}/${name}`;
      if (action === 'clone' || !clones[folder]) clones[folder] = clone(`${owner}/${folder}`, remote);
      const here = clones[folder];
      if (action === 'point') here.point(remote);
      if (action === 'move') here.moveTo(`${owner}/moved-${at}`);
      if (action === 'enable' && here.remote && !findShare(db, here.open().project)) {
        saveLink(db, { id: here.remote, name: here.remote });
        shareProject(db, here.remote, keyOf(here.remote), Date.now());
      }
      if (action !== 'note') continue;
      const { id } = await here.note('Text');
      notes.push({ id, remote: here.remote, isShared: !!findShare(db, here.open().project) });
      if (here.remote) expect(channels.get(channel(here)) ?? here.remote).toBe(here.remote);
      if (here.remote) channels.set(channel(here), here.remote);
      // Not yet acknowledged, so each stays queued through all that follows.
      for (const note of notes)
        for (const team of ['starter', 'a', 'b'].map((one) => `${owner}/${one}`)) {
          const change = await changeFor(replica, team, readSharedProjects(replica, team), note.id);
          const isDue = note.isShared && note.remote === team;
          if (change || (isDue && note.id === id))
            expect([isDue, change?.project]).toEqual([true, toTeamProject(keyOf(team))]);
        }
    }
    for (const one of clones) one?.open();
    for (const { id } of allProjects(db)) expect(projectRemotes(db, id).length).toBeLessThan(2);
    for (const { id } of notes) expect(memoryById(db, id)).toBeDefined();
  };
  await fc.assert(fc.asyncProperty(fc.array(event, { minLength: 8, maxLength: 20 }), check), {
    numRuns: 12,
  });
});
