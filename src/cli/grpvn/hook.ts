import { fstatSync, readFileSync } from 'node:fs';
import { logFault } from '../../base/fault-log';
import { asObject, tryParse } from '../../base/json';
import { answerGrpvnHook, GRPVN_HOOK_FORMATS, GRPVN_HOOKS } from '../../older/grpvn-hooks';
import { defineCommand } from '../command';
import { didYouMean } from '../near-miss';
import { print } from '../output';
import { GLOBAL_OPTIONS, withIdentityOptions } from './context';

export const command = defineCommand({
  usage: GRPVN_HOOKS.join('|'),
  about: "Answers a host's hook for chat alone, with the payload on stdin. `grov init` wires hooks that do more.",
  example: 'grpvn hook stop --format cursor',
  args: [1, 1],
  options: {
    format: { about: `${GRPVN_HOOK_FORMATS.join(', ')}; the first by default`, value: 'HOST' },
    ...GLOBAL_OPTIONS,
  },
  async run(invocation) {
    const { args, flags, cwd } = invocation;
    const hook = GRPVN_HOOKS.find((name) => name === args[0]);
    const host = flags.format ?? 'claude';
    if (!hook)
      throw new Error(
        `Unknown hook "${args[0]}".${didYouMean(args[0] ?? '', GRPVN_HOOKS)} The hooks: ${GRPVN_HOOKS.join(', ')}.`,
      );
    if (!GRPVN_HOOK_FORMATS.includes(host))
      throw new Error(`--format takes ${GRPVN_HOOK_FORMATS.join(', ')}, not "${host}".`);
    const env = withIdentityOptions(invocation);
    try {
      const payload = fstatSync(0).isCharacterDevice() ? {} : asObject(tryParse(readFileSync(0, 'utf8').trimStart()));
      const answer = await answerGrpvnHook(env, host, hook, { cwd, ...payload });
      if (answer) await print(answer);
    } catch (error) {
      logFault(env, `${host} hook`, error);
    }
  },
});
