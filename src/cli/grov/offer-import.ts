// The last step of `grov init`: learning from the sessions that came before Grove.

import { statSync } from 'node:fs';
import { isCancel, multiselect } from '@clack/prompts';
import { findCheckout } from '../../base/checkout';
import type { Env } from '../../base/paths';
import { cloneFolder } from '../../base/project';
import { oneLine, plural } from '../../base/text';
import { CHECKPOINT_BRANCH, checkpointTips } from '../../hosts/transcripts/checkpoints/branch';
import { hasNewCheckpoints, importCheckpoints } from '../../hosts/transcripts/checkpoints/import-checkpoints';
import { importFiles } from '../../hosts/transcripts/import-files';
import { pastProjects } from '../../hosts/transcripts/past-projects';
import { readMark, saveMark } from '../../memory/import/marks';
import type { Grove } from '../../session/grove';
import { isExcluded } from '../../session/places';
import { print, tell } from '../output';
import { askYesOrNo, isInteractive } from './ask';
import { checkpointSummary, describeRefusals, importSummary, withProgress } from './import-report';
import { shortPath } from './short-path';
import { withGrove } from './with-grove';

interface Backlog {
  folder: string;
  label: string;
  files: string[];
  /** When the newest of the files was written. */
  latest: number;
}

const backlogMark = (folder: string): string => `transcripts:${folder}`;

/** For each project, the transcripts that were written since its last import. The most recent project is first. */
function findBacklogs({ db, env }: Grove, projects: Map<string, string[]>): Backlog[] {
  const all = [...projects].map(([folder, paths]) => {
    const since = Number(readMark(db, backlogMark(folder)) ?? 0);
    const written = paths.map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    const files = paths.filter((_, index) => (written[index] ?? 0) > since);
    return { folder, label: oneLine(shortPath(env, folder)), files, latest: written.reduce((a, b) => Math.max(a, b)) };
  });
  return all.filter(({ files }) => files.length > 0).sort((a, b) => b.latest - a.latest);
}

async function chooseProjects(offered: Backlog[]): Promise<Backlog[]> {
  const answer = await multiselect({
    message: 'Learn from past sessions in these projects? It all stays on this machine.',
    options: offered.map((value) => ({ value, label: `${value.label} (${plural(value.files.length, 'transcript')})` })),
    initialValues: offered,
    required: false,
    output: process.stderr,
  });
  return isCancel(answer) ? [] : answer;
}

async function importBacklog(grove: Grove, { folder, label, files, latest }: Backlog, cwd: string): Promise<void> {
  const result = await withProgress(label, (progress) => importFiles(grove, files, { cwd, progress }));
  await print(`${label}: ${importSummary(grove.db, result)}`);
  if (result.refused.length > 0) tell(describeRefusals(result.refused));
  else saveMark(grove.db, backlogMark(folder), String(latest));
}

/** On a terminal the user picks the projects. Without one, only the current project is imported. */
async function offerTranscripts(grove: Grove, projects: Map<string, string[]>, cwd: string): Promise<void> {
  const offered = findBacklogs(grove, projects);
  if (offered.length === 0) return;
  const checkout = findCheckout(cwd, grove.env);
  const isCurrent = ({ folder }: Backlog) => checkout && folder === cloneFolder(checkout);
  const chosen = isInteractive() ? await chooseProjects(offered) : offered.filter(isCurrent);
  for (const backlog of chosen) await importBacklog(grove, backlog, cwd);
  const left = offered.length - chosen.length;
  if (left > 0)
    tell(`Not imported: past sessions of ${plural(left, 'project')}. \`grov init\` on a terminal offers them.`);
}

/** These are mostly other people's sessions, so they are never imported unasked. */
async function offerCheckpoints(grove: Grove, root: string): Promise<void> {
  const found = `This repository has agents' sessions on its branch ${CHECKPOINT_BRANCH}.`;
  if (!isInteractive()) return tell(`${found} \`grov import --checkpoints\` learns from them.`);
  if (!(await askYesOrNo(`${found} Learn from them?`, true)))
    return tell('`grov import --checkpoints` learns from them later.');
  const result = await withProgress('Checkpoints', (progress) => importCheckpoints(grove, root, progress));
  await print(checkpointSummary(result));
  if (result.failed.length > 0) tell(describeRefusals(result.failed));
}

export async function offerImport(env: Env, cwd: string): Promise<void> {
  const projects = await pastProjects(env);
  const checkout = findCheckout(cwd, env);
  const tips = checkout?.git ? checkpointTips(checkout.root, env) : [];
  if (projects.size === 0 && tips.length === 0) return;
  await withGrove(env, async (grove) => {
    const settings = grove.settings();
    if (!settings.memory || settings.paused) return;
    await offerTranscripts(grove, projects, cwd);
    if (checkout && !isExcluded(cwd, env, settings) && hasNewCheckpoints(grove, checkout.root, tips))
      await offerCheckpoints(grove, checkout.root);
  });
}
