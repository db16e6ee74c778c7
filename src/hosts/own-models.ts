// Which models Grove would use for each host's sessions, as far as can be told outside one.
import type { Endpoint } from '../base/events';
import { readText } from '../base/files';
import { asObject, tryParse } from '../base/json';
import type { Env } from '../base/paths';
import type { Settings } from '../base/settings';
import { ASSUMED_PRICE } from '../models/daily-cap';
import {
  chooseModel,
  modelAwaitingAnswer,
  modelLabel,
  type OwnModel,
  PURPOSES,
  type Purpose,
  WORK,
  withKey,
} from '../models/own-model';
import { dollars } from '../models/usage';
import { DIALECTS } from './dialects/dialects';
import { claude, type Host } from './install/hosts';

/** Claude Code lays the variables of its settings over those of the shell. */
export function hostEnvironment(host: string, env: Env): Env {
  if (host !== claude.name) return env;
  const own = asObject(asObject(tryParse(readText(`${claude.folder(env)}/settings.json`) ?? '')).env);
  return { ...env, ...Object.fromEntries(Object.entries(own).map(([name, value]) => [name, String(value)])) };
}

/** `env` is the host's own. An unreadable config is ignored here, since `grov doctor` reports it. */
export const hostEndpoint = async (host: string, env: Env): Promise<Endpoint | undefined> =>
  DIALECTS.get(host)
    ?.endpoint?.(env)
    .catch(() => undefined);

export async function modelForHost(purpose: Purpose, host: string, env: Env, settings: Settings): Promise<OwnModel> {
  return withKey(chooseModel(purpose, await hostEndpoint(host, env), env, settings), env);
}

/** The paid models that these hosts' sessions would get if the user said yes. */
export async function modelsAwaitingAnswer(hosts: readonly Host[], env: Env, settings: Settings): Promise<string[]> {
  const labels = new Set<string>();
  for (const { name } of hosts) {
    const own = hostEnvironment(name, env);
    const model = await modelAwaitingAnswer(await hostEndpoint(name, own), own, settings);
    if (model) labels.add(modelLabel(model));
  }
  return [...labels];
}

function outcome({ model, none }: OwnModel): string {
  if (!model) return `no model, as ${none}`;
  const { input, output } = ASSUMED_PRICE;
  const price =
    model.info.input === undefined ? ` (no known price, so counted at $${input} and $${output} a million tokens)` : '';
  return modelLabel(model) + price;
}

const howToAllow = ({ dailyCap }: Settings) =>
  `\`grov config spend on\` lets Grove use your API key, for at most ${dollars(dailyCap)} a day.`;

/** Lines for the user: what is sent where, and what it may cost. */
export async function describeOwnModels(hosts: readonly Host[], env: Env, settings: Settings): Promise<string[]> {
  const lines: string[] = [];
  let isUsed = false;
  let isWithheld = false;
  for (const { name, title } of hosts.filter((host) => DIALECTS.has(host.name))) {
    const uses = new Map<string, string[]>();
    for (const purpose of PURPOSES) {
      const work = WORK[purpose];
      const choice: OwnModel = settings[work.setting]
        ? await modelForHost(purpose, name, hostEnvironment(name, env), settings)
        : { none: `${work.setting} is off` };
      const varies = settings[work.setting] && !settings[`${purpose}.model`] && DIALECTS.get(name)?.choosesEndpoint;
      const condition = settings.spend === 'on' ? 'Grove has its API key' : 'it is a local server';
      const what = varies ? `the small model of each prompt's provider, if ${condition}` : outcome(choice);
      isUsed ||= !!(choice.model || (varies && settings.spend === 'on'));
      isWithheld ||= !!choice.withheld;
      uses.set(what, [...(uses.get(what) ?? []), work.title]);
    }
    for (const [what, titles] of uses) lines.push(`${title}, ${titles.join(' and ')}: ${what}.`);
  }
  const summary = isUsed
    ? `Redacted prompts, answers, paths and commands go there, for at most ${dollars(settings.dailyCap)} a day. GROV_DRIFT_MODEL=none and GROV_EXTRACT_MODEL=none stop that.`
    : 'Memory and the plain drift rules need no model. GROV_DRIFT_MODEL and GROV_EXTRACT_MODEL name one, a local one too.';
  return [...lines, summary, ...(isWithheld ? [howToAllow(settings)] : [])];
}
