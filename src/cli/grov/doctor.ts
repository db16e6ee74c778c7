import type { Env } from '../../base/paths';
import { plural, printable } from '../../base/text';
import { allChecks, type CheckResult, runCheck } from '../../hosts/doctor/doctor';
import { storeCheck } from '../../hosts/doctor/stores';
import { OLDER_PROXY_URL } from '../../older/base-urls';
import { wireReplacingOlder } from '../../older/wiring';
import { RUN_STORE } from '../../runtime/repair';
import { openRuns, runsPath } from '../../runtime/run-store';
import { defineCommand, JSON_OPTION } from '../command';
import { colorize, print, printJson } from '../output';
import { serverStores } from './local-stores';

const runsCheck = storeCheck({ name: 'gro store', path: runsPath, kind: RUN_STORE, open: (env) => openRuns(env) });

/** Most machines run no server, and are not told of its stores. */
const serverChecks = (env: Env) =>
  serverStores(env).map(({ name, path, kind }) => storeCheck({ name, kind, path: () => path }));

function show({ name, notes, findings }: CheckResult): string {
  const verdict = findings.length > 0 ? colorize('red', 'FAIL') : colorize('green', 'ok  ');
  const details = findings.map(
    ({ problem, fix }) => `\n      ${printable(problem)}\n      ${colorize('bold', 'Fix:')} ${printable(fix)}`,
  );
  const remarks = notes.map((note, index) => (index > 0 ? '\n      ' : '  ') + colorize('dim', printable(note)));
  return `${verdict}  ${name}${remarks.join('')}${details.join('')}`;
}

export const command = defineCommand({
  about:
    "Checks Grove's stores and settings, and tries each host's MCP server and a hook. Exits with 1 if it finds a problem.",
  example: 'grov doctor --json',
  options: JSON_OPTION,
  async run({ flags, env }) {
    const checks: CheckResult[] = [];
    const parts = {
      moreStores: [runsCheck, ...serverChecks(env)],
      wire: wireReplacingOlder,
      removedUrls: [OLDER_PROXY_URL],
    };
    for (const check of allChecks(parts)) {
      const result = await runCheck(env, check);
      checks.push(result);
      if (!flags.json) await print(show(result));
    }
    const problems = checks.flatMap(({ findings }) => findings).length;
    if (problems > 0) process.exitCode = 1;
    if (flags.json) return printJson({ ok: problems === 0, checks });
    return print(`\n${problems > 0 ? plural(problems, 'problem') : 'No problems'} found.`);
  },
});
