// What a repair of memory.db does once the readable rows are saved.
import { basename } from 'node:path';
import type { Database } from '../base/database';
import { allProjects } from '../base/project';
import type { Loss, StoreKind } from '../base/repair/salvage';
import { reindexMemories } from '../memory/indexing';
import { refileMemories } from '../memory/memory-store';
import { clearIndex, GARBLED_INDEX } from '../search/rebuild';
import { repairSharing } from '../sync/repair';
import { MIGRATIONS } from './store';

/** A project's memories can be reached only through its row. */
function restoreProjects(db: Database): void {
  const sql = `SELECT project, (SELECT max(key) FROM project_keys WHERE project = named.project) AS key
    FROM (SELECT project FROM memories UNION SELECT project FROM project_keys) AS named
    WHERE project NOT IN (SELECT id FROM projects)`;
  for (const { project, key } of db.all<{ project: string; key: string | null }>(sql))
    db.run('INSERT INTO projects (id, name) VALUES (?, ?)', project, basename(key ?? project));
}

/** Has git's history, the transcripts and the teams' logs read again, for the memories that came from them. */
function rewindImports(db: Database): void {
  for (const source of ['git ', 'start ', 'transcripts:', 'checkpoints:'])
    db.run('DELETE FROM import_marks WHERE source GLOB ?', `${source}*`);
  db.run('UPDATE team_links SET seq = 0, at = 0');
}

const RELEARN =
  'Lost memories of commits and of your team come back by themselves. `grov init` offers to learn past sessions again, ' +
  'and `grov import` reads an export.';

const WARNINGS: Readonly<Record<string, string>> = {
  forgotten: 'An import may bring back memories that you had forgotten.',
  project_keys: 'If `grov status` no longer finds the memories of a project, see `grov project`.',
  team_projects: 'Run `grov sync --enable` again in the projects that you share.',
  team_links: 'Run `grov sync --enable` again in the projects that you share.',
};

async function rebuild(db: Database, losses: ReadonlyMap<string, Loss>): Promise<string[]> {
  const isLost = (table: string) => !!losses.get(table)?.rows.length || losses.get(table)?.isExact === false;
  // Without the whole list of what was forgotten, reading the sources again would bring some of that back.
  const isRelearned = isLost('memories') && !isLost('forgotten');
  const ofSharing = db.write(() => {
    restoreProjects(db);
    db.run('DELETE FROM memories WHERE id IN forgotten');
    db.run('UPDATE memories SET superseded_by = NULL WHERE superseded_by NOT IN (SELECT id FROM memories)');
    // Text that nothing leads to could never be forgotten.
    for (const table of ['memory_revisions', 'rewrites'])
      db.run(`DELETE FROM ${table} WHERE id NOT IN (SELECT id FROM memories)`);
    refileMemories(db);
    clearIndex(db, 'memories');
    if (isRelearned) rewindImports(db);
    return repairSharing(db, isLost);
  });
  for (const { id } of allProjects(db)) await reindexMemories(db, id);
  const warnings = Object.entries(WARNINGS).flatMap(([table, warning]) => (isLost(table) ? warning : []));
  return [...(isRelearned ? [RELEARN] : []), ...new Set(warnings), ...ofSharing];
}

export const MEMORY_STORE: StoreKind = {
  migrations: MIGRATIONS,
  derived: /^search_|^memory_files$/,
  json: {
    memories: 'record',
    memory_revisions: 'record',
    rewrites: 'state',
    turn_steps: 'step',
    captures: 'tasks',
    task_history: 'earlier',
    briefings: 'memories',
    drift_goals: 'goal',
    drift_watches: 'watch',
    proxy_steps: 'step',
    jobs: 'payload',
  },
  garbled: GARBLED_INDEX,
  nouns: {
    memories: ['memory', 'memories'],
    memory_revisions: ['earlier revision of a memory', 'earlier revisions of memories'],
    forgotten: ['mark of a forgotten memory', 'marks of forgotten memories'],
    memory_origins: ['record of where a memory was made', 'records of where memories were made'],
    clones: ['record of a clone', 'records of clones'],
    private_sessions: ['mark of a private session', 'marks of private sessions'],
    task_history: ['earlier state of a recent task', 'earlier states of recent tasks'],
    team_outbox: ['change queued for a team', 'changes queued for a team'],
    team_set_aside: ["record of an earlier account's memory", "records of an earlier account's memories"],
    team_withdrawals: ['mark of a memory taken back from a team', 'marks of memories taken back from a team'],
    turn_steps: ['step of a recent turn', 'steps of recent turns'],
    spend: ['record of a model call', 'records of model calls'],
  },
  rebuild,
};
