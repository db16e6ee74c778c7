import { errorMessage } from '../../base/errors';
import { faultLogPath, readFaults } from '../../base/fault-log';
import type { Env } from '../../base/paths';
import { loadSettings, readSettingsFile, SETTINGS, settingsPath } from '../../base/settings';
import { age, plural } from '../../base/text';
import { HOSTS, isInstalled } from '../install/hosts';
import type { HostEditor } from '../install/installer';
import { describeOwnModels } from '../own-models';
import type { DoctorCheck, DoctorFinding } from './check';
import { proxyCheck } from './proxy';
import { STORE_CHECKS } from './stores';
import { syncCheck } from './sync';
import { hostCheck, launcherCheck } from './wiring';

const DAY_MS = 86_400_000;
const MAX_FAULTS_SHOWN = 5;

const settingsCheck: DoctorCheck = {
  name: 'Settings',
  fix: 'Correct it. Until then Grove does nothing in any session.',
  *run(env) {
    if (loadSettings(env).paused) yield 'Grove is paused, and does nothing in any session.';
    for (const name of Object.keys(readSettingsFile(env).values).filter((key) => !Object.hasOwn(SETTINGS, key))) {
      yield {
        problem: `"${name}" in ${settingsPath(env)} is not a setting.`,
        fix: 'Correct or remove it; `grov config` lists the settings.',
      };
    }
  },
};

const modelsCheck: DoctorCheck = {
  name: 'Models',
  fix: 'Correct it. Until then there are no drift scores, and memories stay as captured.',
  async *run(env) {
    // The settings check has already reported a file that cannot be read.
    const settings = await Promise.resolve(env)
      .then(loadSettings)
      .catch(() => undefined);
    const hosts = HOSTS.filter((host) => isInstalled(env, host));
    if (settings) yield* await describeOwnModels(hosts, env, settings);
  },
};

const faultsCheck: DoctorCheck = {
  name: 'Recent faults',
  fix: 'Make the file readable, or delete it.',
  *run(env) {
    const now = Date.now();
    const faults = readFaults(env, now - DAY_MS, now + DAY_MS).reverse();
    for (const where of [...new Set(faults.map((fault) => fault.where))].slice(0, MAX_FAULTS_SHOWN)) {
      const samePlace = faults.filter((fault) => fault.where === where);
      const { at = now, message } = samePlace[0] ?? {};
      yield {
        problem: `${where}: ${plural(samePlace.length, 'fault')} in the last day, the latest ${age(at, now)}: ${message}`,
        fix: `Remove the cause, then delete ${faultLogPath(env)}, which lists them all.`,
      };
    }
  },
};

/** What the doctor needs from folders above this one. */
interface DoctorParts {
  moreStores: readonly DoctorCheck[];
  /** The function with which `grov init` wires a host. Whatever it would change is a finding. */
  wire: HostEditor;
  /** Base URLs that this function would remove, and which are therefore reported with their host. */
  removedUrls: readonly string[];
}

export const allChecks = ({ moreStores, wire, removedUrls }: DoctorParts): DoctorCheck[] => [
  settingsCheck,
  ...STORE_CHECKS,
  ...moreStores,
  launcherCheck,
  ...HOSTS.map((host) => hostCheck(host, wire)),
  proxyCheck(removedUrls),
  modelsCheck,
  syncCheck,
  faultsCheck,
];

export interface CheckResult {
  name: string;
  notes: string[];
  findings: DoctorFinding[];
}

export async function runCheck(env: Env, { name, run, fix }: DoctorCheck): Promise<CheckResult> {
  const result: CheckResult = { name, notes: [], findings: [] };
  try {
    for await (const item of run(env)) {
      if (typeof item === 'string') result.notes.push(item);
      else result.findings.push(item);
    }
  } catch (error) {
    result.findings.push({ problem: errorMessage(error), fix });
  }
  return result;
}
