import { spawn } from 'node:child_process';
import type { Env } from '../base/paths';

const OPENERS: Readonly<Record<string, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

/** Only on a terminal, or if BROWSER is set. The caller prints the URL too, so a failure is silent. */
export function openBrowser(url: string, env: Env): void {
  // A server may have chosen the URL, and `open` or `xdg-open` would also run a file or another application.
  if (!/^https?:\/\//.test(url) || (!env.BROWSER && !process.stderr.isTTY)) return;
  const [file = 'xdg-open', ...args] = env.BROWSER ? [env.BROWSER] : (OPENERS[process.platform] ?? []);
  spawn(file, [...args, url], { env, detached: true, stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}
