// The real clients' terminal UIs, in a tmux server of the sandbox's own. Linux only.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { clientCommand } from './clients.mjs';
import { eventually } from './sandbox.mjs';

export const hasTerminal = process.platform === 'linux' && spawnSync('tmux', ['-V']).status === 0;

/** Before `grov init`, since these go into the files that it edits. Codex's daemon reads no flags. */
export function skipOnboarding(box, repo, codexUrl) {
  box.write('.claude.json', {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: ['dummy'] },
    projects: { [repo.dir]: { hasTrustDialogAccepted: true } },
  });
  const { args } = clientCommand('codex', repo, { url: codexUrl });
  const settings = args.filter((arg) => arg !== '-c');
  box.write('.codex/config.toml', [...settings, `[projects."${repo.dir}"]`, 'trust_level = "trusted"', ''].join('\n'));
}

/** Opens a client and waits for its prompt. */
export async function openTerminal(name, repo, url, variables) {
  const { file, args, env } = clientCommand(name, repo, { url, env: variables });
  const options = { env: { ...env, TERM: 'xterm' }, encoding: 'utf8' };
  const tmux = (...words) => execFileSync('tmux', ['-S', `${env.TMPDIR}/${name}.tmux`, ...words], options);
  const screen = () => tmux('capture-pane', '-p');
  const shows = (text) =>
    eventually(() => screen().includes(text), 60_000).catch(() => {
      throw new Error(`${name} never showed "${text}":\n${screen()}`);
    });
  async function enter(keys) {
    tmux('send-keys', keys);
    // An Enter that comes with the text is taken for part of a paste.
    await sleep(700);
    tmux('send-keys', 'Enter');
  }

  tmux(
    'new',
    '-d',
    '-x',
    '160',
    '-y',
    '60',
    '-c',
    repo.dir,
    file,
    ...({ codex: ['--no-alt-screen'], claude: [...args, '--permission-mode=default'] }[name] ?? args),
  );
  if (name === 'codex') {
    await shows('Trust all and continue');
    // A key that comes as the dialog opens may be dropped, and Enter would then choose to review.
    await eventually(async () => {
      tmux('send-keys', 'Down');
      await sleep(700);
      return /›.*Trust all/.test(screen());
    });
    tmux('send-keys', 'Enter');
  }
  await shows(
    { codex: 'Ask Codex', claude: 'for shortcuts', opencode: 'Ask anything', gemini: 'Type your message' }[name],
  );
  async function press(key) {
    tmux('send-keys', key);
    await sleep(1500);
  }
  return { screen, shows, enter, press, close: () => tmux('kill-server') };
}

/** The processes that were started in a sandbox, as `{ pid, command }`. Codex leaves a daemon behind. */
export function sandboxProcesses(box) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      if (!readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(`HOME=${box.dir}`)) return [];
      return { pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ') };
    } catch {
      return [];
    }
  });
}

/** Kills the sandbox's processes when the running test ends, also those that they start meanwhile. */
export function endProcessesAfter(box) {
  onTestFinished(() =>
    eventually(() => {
      const left = sandboxProcesses(box);
      for (const { pid } of left) {
        try {
          process.kill(pid, 'SIGKILL');
        } catch (error) {
          // It ended by itself after it was listed.
          if (error.code !== 'ESRCH') throw error;
        }
      }
      return left.length === 0;
    }),
  );
}
