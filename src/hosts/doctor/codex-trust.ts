// Codex skips a hook that is not trusted, and under `codex exec` says nothing. Only Codex can tell which those are.
import { asArray, asObject, type JsonObject } from '../../base/json';
import { type Env, homeDir } from '../../base/paths';
import { plural } from '../../base/text';
import { VERSION } from '../../base/version';
import { parseGroveCall } from '../install/hook-entries';
import { findProgram } from '../install/hosts';
import type { DoctorFinding } from './check';
import { askOverStdio } from './stdio';

const TIMEOUT_MS = 15_000;

export async function listHooks(program: string, env: Env): Promise<JsonObject | undefined> {
  const cwd = homeDir(env);
  const requests = [
    { id: 1, method: 'initialize', params: { clientInfo: { name: 'grove', version: VERSION } } },
    { method: 'initialized' },
    { id: 2, method: 'hooks/list', params: { cwds: [cwd] } },
  ];
  const { result } = await askOverStdio(program, ['app-server'], { cwd, env, timeout: TIMEOUT_MS }, requests);
  return asArray(result?.data).map(asObject)[0];
}

export async function* codexTrust(env: Env, byPlugin: boolean): AsyncIterable<DoctorFinding | string> {
  const program = findProgram(env, 'codex');
  if (!program) return yield 'Whether it trusts the hooks is not known, since `codex` is not on the PATH.';
  const listed = await listHooks(program, env);
  if (!listed) {
    return yield {
      problem: '`codex app-server` did not list its hooks.',
      fix: 'Check that Codex starts, or upgrade it.',
    };
  }
  const hooks = asArray(listed.hooks)
    .map(asObject)
    .filter((hook) => parseGroveCall(hook) && !!hook.pluginId === byPlugin);
  if (hooks.length === 0) {
    const reasons = [...asArray(listed.warnings), ...asArray(listed.errors).map((error) => asObject(error).message)];
    yield {
      problem: `Codex loads none of Grove's hooks. ${reasons.join(' ')}`.trim(),
      fix: 'Correct hooks.json, and see that config.toml does not turn the `hooks` feature off.',
    };
  }
  const skipped = hooks.filter(({ enabled, trustStatus }) => !enabled || trustStatus !== 'trusted');
  if (skipped.length > 0) {
    yield {
      problem: `Codex skips ${plural(skipped.length, 'hook')} of Grove's, not yet trusted or switched off.`,
      fix: 'Start `codex` and trust them when it asks, or under /hooks.',
    };
  }
}
