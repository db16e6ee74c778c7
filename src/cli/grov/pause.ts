import type { Env } from '../../base/paths';
import { saveSetting } from '../../base/save-setting';
import { loadSettings } from '../../base/settings';
import { notePause } from '../../session/pauses';
import { defineCommand } from '../command';
import { print, tell } from '../output';

/** Goes by the settings file alone, since GROV_DISABLE affects only the process that has it. */
const isPaused = (env: Env) => loadSettings({ ...env, GROV_DISABLE: undefined }).paused;

export const pause = defineCommand({
  about: 'Stops Grove in every session, running ones too, until `grov resume`. For one session, set GROV_DISABLE=1.',
  example: 'grov pause',
  run({ env }) {
    if (!isPaused(env)) notePause(env, 'pause', Date.now());
    saveSetting(env, 'paused', true);
    return print('Paused: nothing is captured or told until `grov resume`.');
  },
});

export const resume = defineCommand({
  about: 'Ends a pause. Turns that were made during it are not captured, and no import reads them.',
  example: 'grov resume',
  run({ env }) {
    const wasPaused = isPaused(env);
    if (wasPaused) notePause(env, 'resume', Date.now());
    saveSetting(env, 'paused', undefined);
    if (loadSettings(env).paused) tell('GROV_DISABLE is set, so Grove stays off in sessions that start from here.');
    return print(wasPaused ? 'Resumed.' : 'Grove was not paused.');
  },
});
