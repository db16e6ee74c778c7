import { tryParse } from '../../base/json';
import { saveSetting } from '../../base/save-setting';
import { loadSettings, parseSetting, SETTINGS, type SettingName, type SettingValue } from '../../base/settings';
import { printable } from '../../base/text';
import { columns, defineCommand, JSON_OPTION } from '../command';
import { didYouMean } from '../near-miss';
import { colorize, print, printJson, tell } from '../output';

const NAMES = Object.keys(SETTINGS) as SettingName[];

function show(value: SettingValue): string {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  return Array.isArray(value) ? JSON.stringify(value) : printable(String(value));
}

export const command = defineCommand({
  usage: '[NAME [VALUE]]',
  about: 'Lists the settings, prints one, or sets one.',
  example: 'grov config memory off',
  args: [0, 3],
  options: { ...JSON_OPTION, unset: { about: 'Restore the default' } },
  run({ args, flags, env }) {
    const [typed, value, extra] = ['get', 'set'].includes(args[0] ?? '') ? args.slice(1) : args;
    if (extra !== undefined) throw new Error('A setting takes one value. Put quotes around one with spaces.');
    if (flags.unset && (typed === undefined || value !== undefined))
      throw new Error('--unset takes the name of a setting and no value, as in `grov config wake --unset`.');
    if (typed === undefined) {
      const settings = loadSettings(env);
      if (flags.json) return printJson(settings);
      const row = (name: SettingName) =>
        [`${name} = ${show(settings[name])}`, colorize('dim', SETTINGS[name].about)] as const;
      return print(columns(NAMES.map(row)));
    }
    const name = NAMES.find((known) => known === typed);
    if (!name)
      throw new Error(`Unknown setting "${typed}".${didYouMean(typed, NAMES) || ' `grov config` lists them.'}`);
    if (value === undefined && !flags.unset) {
      const current = loadSettings(env)[name];
      return flags.json ? printJson(current) : print(show(current));
    }
    const { default: fallback, variable } = SETTINGS[name];
    const given = Array.isArray(fallback) ? (tryParse(value ?? '') ?? value) : value;
    const next = flags.unset ? undefined : parseSetting(name, given);
    saveSetting(env, name, next);
    if (variable && env[variable]) tell(`${variable} is set, and overrides this.`);
    return print(`${name} = ${show(next ?? fallback)}`);
  },
});
