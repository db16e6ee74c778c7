import { existsSync } from 'node:fs';
import type { Database } from '../../base/database';
import type { Place } from '../../base/place';
import { projectById, projectKeys } from '../../base/project';
import type { Memory } from '../../memory/memory';
import { openVerifier, type Verify } from '../../memory/pins/verify';
import type { Checked } from '../../memory/succession';
import type { Grove } from '../grove';

const shownOf = ({ memory: { pins, ...shown }, verdict }: Checked, project_name?: string) =>
  Object.assign(shown, { project_name, freshness: verdict.freshness });

/** A memory as `--json` shows it. */
export const toJsonRecord = (db: Database, checked: Checked): object =>
  shownOf(checked, projectById(db, checked.memory.project)?.name);

/** Makes the records of an export, which also have the pins and the project's keys. */
export function wholeRecords(db: Database): (checked: Checked) => object {
  const projects = new Map<string, { name?: string; keys: string[] }>();
  return (checked) => {
    const { project, pins } = checked.memory;
    const known = projects.get(project) ?? { name: projectById(db, project)?.name, keys: projectKeys(db, project) };
    projects.set(project, known);
    return Object.assign(shownOf(checked, known.name), { project_keys: known.keys, pins });
  };
}

const withNoCheckout: Verify = async ({ pins }) => ({
  freshness: pins.length > 0 ? 'gone' : 'unpinned',
  findings: pins.map(({ path }) => ({ path, lines: [], state: 'gone' })),
});

/** Checks each memory against the checkout at `here` if it belongs there, and otherwise against its own project's. */
export function verifierForAll({ db, env }: Grove, here?: Place): Verify {
  const verifiers = new Map<string, Verify>();
  const rootOf = ({ project }: Memory) => {
    if (project === here?.project) return here.root;
    const folders = projectKeys(db, project).flatMap((key) => (key.startsWith('path:') ? key.slice(5) : []));
    return folders.find((folder) => existsSync(folder));
  };
  return (memory) => {
    const root = !verifiers.has(memory.project) && rootOf(memory);
    const verify = verifiers.get(memory.project) ?? (root ? openVerifier(root, env) : withNoCheckout);
    verifiers.set(memory.project, verify);
    return verify(memory);
  };
}
