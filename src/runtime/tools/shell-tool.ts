// The `bash` tool, and `job` for the commands that it leaves running.
import * as z from 'zod';
import { clip, oneLine } from '../../base/text';
import { defineAgentTool } from './define-agent-tool';
import type { Command, Shell } from './shell';
import type { AgentTool, ToolOutcome } from './tool';
import { requireNoCommands, type Workspace } from './workspace';

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;
const MAX_JOBS = 16;
/** Long enough for a background command to fail at once, or for a server to say where it listens. */
const START_SECONDS = 1;

const NETWORK_ERROR =
  /EAI_AGAIN|ENOTFOUND|ENETUNREACH|network is unreachable|resolve host|name resolution|no such host|dial (tcp|udp)|proxyconnect|offline/i;
const FILE_ERROR = /read-only file system|EROFS|resource busy|could not (lock|write) config file/i;
// A command can fail and exit with 0: git with its work half done, or anything before `| tail`. Only these count then.
const SURE_NETWORK_ERROR = /getaddrinfo EAI_AGAIN|Could not resolve host|Temporary failure in name resolution/;
const SURE_FILE_ERROR = /: (Read-only file system|Device or resource busy)$/m;
const GIT_STALE_FILE = /^error: unable to unlink old .*: (Read-only file system|Device or resource busy)$/m;
/** A `&` that ends a line, or comes before `disown`, `sleep` or `echo`, with no `wait` or `kill` after it. */
const LEFT_RUNNING = /\s&[ \t]*($|\)|disown|sleep|echo)(?![\s\S]*\b(wait|p?kill)\b)/m;
const HERE_DOCUMENT = /<<-?\s*['"]?(\w+)[\s\S]*?^\s*\1$/gm;

/** Whether the work ended before the time was up and before the signal aborted. */
function endsWithin({ ended }: { ended: Promise<unknown> }, seconds: number, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const settle = (hasEnded: boolean) => {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
      resolve(hasEnded);
    };
    const giveUp = () => settle(false);
    const timer = setTimeout(giveUp, Math.min(seconds, MAX_SECONDS) * 1000);
    signal.addEventListener('abort', giveUp);
    const done = () => settle(true);
    ended.then(done, done);
  });
}

/** Says what the sandbox has to do with a failure. Told only then, it costs nothing at other steps. */
function sandboxHints(shell: Shell, output: string, failed: boolean): string[] {
  const end = output.slice(-4000);
  return [
    shell.isOffline &&
      (failed ? NETWORK_ERROR : SURE_NETWORK_ERROR).test(end) &&
      'The network is off. The user can allow it with --network.',
    shell.isSandboxed &&
      (failed ? FILE_ERROR : SURE_FILE_ERROR).test(end) &&
      "The sandbox writes only in the project and $TMPDIR. To change git's hooks or config, or an editor's or agent's settings, set unprotect, which asks the user.",
    shell.isSandboxed &&
      GIT_STALE_FILE.test(end) &&
      'Git could not update a protected file, which now shows as changed. Do not commit it.',
  ].filter((hint) => typeof hint === 'string');
}

function report(shell: Shell, command: Command, status: string | undefined, failed: boolean): ToolOutcome {
  const output = command.output.take();
  const setAside = shell.takeNotes();
  const notes = [...setAside, ...sandboxHints(shell, output, failed), ...(status ? [`${status}.`] : [])];
  const text = [output, ...notes.map((note) => `[${note}]`)].filter(Boolean).join('\n');
  return { text, failed: failed || setAside.length > 0 };
}

export function shellTools(shell: Shell, workspace: Workspace): AgentTool[] {
  const jobs = new Map<number, Command>();
  let lastJob = 0;
  let running = 0;

  async function reportJob(id: number, command: Command, seconds: number, signal: AbortSignal): Promise<ToolOutcome> {
    if (!(await endsWithin(command, seconds, signal)))
      return { ...report(shell, command, `Job ${id} is running`, false), waiting: true };
    const ending = await command.ended;
    const failed = ending !== undefined && ending !== 'Stopped';
    return report(shell, command, `Job ${id} has ended. ${ending ?? 'Exit code 0'}`, failed);
  }

  const bash = defineAgentTool({
    name: 'bash',
    description: `Run a command in a new bash. timeout is in seconds (${DEFAULT_SECONDS}). What it starts ends with it; \
set background for a server.${shell.isSandboxed ? ' It can write only in the project and $TMPDIR; ~ is hidden.' : ''}`,
    input: {
      command: z.string(),
      timeout: z.number().optional(),
      background: z.boolean().optional(),
      unprotect: z.boolean().optional(),
    },
    stopsOnAbort: true,
    preview({ command, background, unprotect }) {
      if (!unprotect || !shell.isSandboxed) return { command };
      if (background) throw new Error('A background command cannot have unprotect.');
      requireNoCommands(workspace);
      return {
        command,
        needsPerson: "This command may change git's hooks and config, and editors' and agents' settings.",
      };
    },
    async run({ command: text, timeout, background, unprotect }, { signal }) {
      if (shell.ready) await endsWithin({ ended: shell.ready }, MAX_SECONDS, signal);
      signal.throwIfAborted();
      if (background && running >= MAX_JOBS) throw new Error(`${MAX_JOBS} jobs are running. Stop one first.`);
      const command = shell.start(text, { background, unprotect });
      if (background) {
        jobs.set(++lastJob, command);
        running++;
        command.ended.catch(() => {}).then(() => running--);
        // Starting one job again and again is a loop, so this is not `waiting`.
        const { waiting, ...outcome } = await reportJob(lastJob, command, START_SECONDS, signal);
        return { ...outcome, command: text };
      }
      const seconds = timeout && timeout > 0 ? Math.min(timeout, MAX_SECONDS) : DEFAULT_SECONDS;
      if (!(await endsWithin(command, seconds, signal)))
        command.stop(signal.aborted ? 'Stopped by the user' : `Stopped after ${seconds} s`);
      const ending = await command.ended;
      const status = [
        ending,
        LEFT_RUNNING.test(text.replace(HERE_DOCUMENT, '')) &&
          'Whatever & started has ended too. Set background to keep it',
      ];
      return { ...report(shell, command, status.filter(Boolean).join('. '), ending !== undefined), command: text };
    },
  });

  const job = defineAgentTool({
    name: 'job',
    description: "Read a background command's new output, or stop it. wait is the most seconds to wait for its end.",
    input: { id: z.number(), wait: z.number().optional(), stop: z.boolean().optional() },
    trusted: true,
    stopsOnAbort: true,
    run({ id, wait, stop }, { signal }) {
      const command = jobs.get(id);
      if (!command) {
        const known = [...jobs].map(([number, { text }]) => `\n${number}: ${clip(oneLine(text), 80)}`);
        throw new Error(`There is no job ${id}. Jobs end when gro exits.${known.join('')}`);
      }
      if (stop) command.stop('Stopped');
      // A short wait by default keeps a model that polls from spending a call on each instant.
      const seconds = stop ? DEFAULT_SECONDS : (wait ?? (command.output.hasUnread ? 0 : START_SECONDS));
      return reportJob(id, command, Math.max(0, seconds), signal);
    },
  });
  return [bash, job];
}
