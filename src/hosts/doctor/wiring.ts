import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { errorMessage } from '../../base/errors';
import { readText } from '../../base/files';
import type { Env } from '../../base/paths';
import { oneLine } from '../../base/text';
import { VERSION } from '../../base/version';
import { describeChanges } from '../install/describe';
import { codex, HOSTS, type Host, isInstalled } from '../install/hosts';
import { type HostEditor, ignoredFiles, isWired } from '../install/installer';
import { launcherPath, launchProgram } from '../install/launcher';
import { recordedNode } from '../install/launcher-scripts';
import type { DoctorCheck, DoctorFinding } from './check';
import { codexTrust } from './codex-trust';
import { probe, withBarePath } from './probes';
import { hasPlugin, switchFindings } from './switches';

function launcherProblem(env: Env): string | undefined {
  const path = launcherPath(env);
  if (!existsSync(path)) return `${path} is missing.`;
  const { command, args } = launchProgram(env, '--version');
  const options = { env: withBarePath(env), encoding: 'utf8', timeout: 20_000 } as const;
  const { stdout, stderr, error } = spawnSync(command, args, options);
  const version = stdout?.trim();
  if (!version)
    return `${path} cannot start Grove: ${error?.message ?? (oneLine(stderr) || 'Node or the package has moved')}.`;
  return version === VERSION ? undefined : `${path} starts Grove ${version}, and this is ${VERSION}.`;
}

export const launcherCheck: DoctorCheck = {
  name: 'Launcher',
  fix: 'Run `grov init`.',
  *run(env) {
    const path = launcherPath(env);
    if (!HOSTS.some((host) => isWired(env, host))) {
      if (!HOSTS.some((host) => hasPlugin(env, host))) throw new Error('No host is wired to Grove.');
      if (!existsSync(path)) return yield 'The plugin writes it in its first session.';
    }
    const problem = launcherProblem(env);
    if (problem) throw new Error(problem);
    const node = recordedNode(readText(path) ?? '');
    if (node && !existsSync(node))
      throw new Error(`Node has moved from ${node}, so each hook must search for another.`);
    yield path;
  },
};

async function* probeFindings(env: Env, host: Host): AsyncIterable<DoctorFinding | string> {
  try {
    yield* probe(env, host);
  } catch (error) {
    const fix = `Correct the command in its config, or run \`grov disable ${host.name}\` and \`grov init ${host.name}\`.`;
    yield launcherProblem(env) ? 'Not tried, since the launcher is broken.' : { problem: errorMessage(error), fix };
  }
}

export const hostCheck = (host: Host, wire: HostEditor): DoctorCheck => ({
  name: host.title,
  fix: `Correct that, then run \`grov init ${host.name}\`.`,
  async *run(env) {
    const wired = isWired(env, host);
    if (!wired && !isInstalled(env, host)) return yield 'Not installed.';
    const pending = (await wire(env, host, { dryRun: true })).filter(({ kind }) => kind !== 'seed');
    const byPlugin = !wired && hasPlugin(env, host);
    if (!wired) yield byPlugin ? 'Wired by the plugin.' : `Not wired; \`grov init ${host.name}\` wires it.`;
    for (const { path, changes } of pending) {
      // A host that the user left unwired lacks nothing. What `wire` would remove can break it all the same.
      const faults = changes.filter(({ verb }) => wired || verb === 'remove');
      for (const line of describeChanges(faults, 'found'))
        yield { problem: `${path} ${line}.`, fix: `Run \`grov init ${host.name}\`.` };
    }
    if (wired ? pending.some(({ kind }) => !kind) : !byPlugin) return;
    const ignored = ignoredFiles(env, host).map((problem) => ({ problem, fix: 'Make it plain JSON.' }));
    if (ignored.length > 0) return yield* ignored;
    yield* switchFindings(env, host);
    if (wired) yield* probeFindings(env, host);
    if (host === codex) yield* codexTrust(env, byPlugin);
  },
});
