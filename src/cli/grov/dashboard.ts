import { once } from 'node:events';
import { DEFAULT_DASHBOARD_PORT, serveDashboard } from '../../server/dashboard/serve';
import { defineCommand } from '../command';
import { openBrowser } from '../open-browser';
import { print, tell } from '../output';
import { portFlag } from './flags';
import { withGrove } from './with-grove';

export const command = defineCommand({
  about:
    "Opens this machine's memories, sessions, chat and spend in a browser. The link holds a token: keep it private.",
  example: 'grov dashboard --no-open --port 8000',
  options: {
    port: { about: `${DEFAULT_DASHBOARD_PORT} by default, or any if that is taken; 0 for any`, value: 'N' },
    'no-open': { about: 'Only print the link' },
    attached: { about: 'For editors: print one line of JSON, and stop when standard input closes' },
  },
  run: ({ flags, env, cwd }) =>
    withGrove(env, async (grove) => {
      const { origin, token, url, oneTimeUrl, close } = await serveDashboard(grove, cwd, portFlag(flags.port));
      const endings = [once(process, 'SIGINT'), once(process, 'SIGTERM')];
      if (flags.attached) endings.push(once(process.stdin.resume(), 'end'));
      await print(flags.attached ? JSON.stringify({ origin, token }) : url);
      if (!flags.attached) tell('The dashboard runs until you press Ctrl-C.');
      if (!flags.attached && !flags['no-open']) openBrowser(oneTimeUrl(), env);
      await Promise.race(endings);
      if (flags.attached) process.stdin.destroy();
      await close();
    }),
});
