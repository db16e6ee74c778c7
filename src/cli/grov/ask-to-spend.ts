import type { Env } from '../../base/paths';
import { saveSetting } from '../../base/save-setting';
import { loadSettings } from '../../base/settings';
import type { Host } from '../../hosts/install/hosts';
import { modelsAwaitingAnswer } from '../../hosts/own-models';
import { dollars } from '../../models/usage';
import { askYesOrNo, isInteractive } from './ask';

/** Asks once whether Grove may spend an API key that it has found. Returns whether an answer was saved. */
export async function askToSpend(hosts: readonly Host[], env: Env): Promise<boolean> {
  if (!isInteractive()) return false;
  const settings = loadSettings(env);
  const models = await modelsAwaitingAnswer(hosts, env, settings);
  if (models.length === 0) return false;
  const isAllowed = await askYesOrNo(
    `May Grove spend up to ${dollars(settings.dailyCap)} a day of your sessions' API keys, to score drift and write better memories? ` +
      `Redacted prompts, answers, paths and commands would go to each session's own vendor (now ${models.join(' and ')}).`,
  );
  if (isAllowed !== undefined) saveSetting(env, 'spend', isAllowed ? 'on' : 'off');
  return isAllowed !== undefined;
}
