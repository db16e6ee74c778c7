import { join } from 'node:path';
import { grovHome } from '../../base/paths';
import { plural, printable } from '../../base/text';
import { allChecks, type CheckResult, runCheck } from '../../hosts/doctor/doctor';
import { storeCheck } from '../../hosts/doctor/stores';
import { OLDER_PROXY_URL } from '../../older/base-urls';
import { wireReplacingOlder } from '../../older/wiring';
import { openRuns } from '../../runtime/run-store';
import { defineCommand, JSON_OPTION } from '../command';
import { colorize, print, printJson } from '../output';

const runsCheck = storeCheck({
  name: 'gro store',
  path: (env) => join(grovHome(env), 'runs.db'),
  open: (env) => openRuns(env),
});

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
    const parts = { moreStores: [runsCheck], wire: wireReplacingOlder, removedUrls: [OLDER_PROXY_URL] };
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
