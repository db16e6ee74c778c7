// A session's commands, from their start to their end. None outlives the shell.
import { join } from 'node:path';
import type { Env } from '../../base/paths';
import { inOrder } from '../sandbox/access';
import { commandEnvironment } from '../sandbox/environment';
import { openSandbox, type Sandbox } from '../sandbox/sandbox';
import { openSessionFolder } from '../sandbox/session-folder';
import { CommandOutput } from './command-output';
import { type RunningCommand, startCommand } from './start-command';
import type { Workspace } from './workspace';

export interface ShellOptions {
  env: Env;
  /** The variables that the user adds to the known set. */
  variables: readonly string[];
  sandbox: boolean;
  network: boolean;
  /** Whether commands run without a person's approval. They then need a sandbox, unless `sandbox` is false. */
  unattended: boolean;
  notice(text: string): void;
}

export interface Command extends RunningCommand {
  text: string;
  output: CommandOutput;
}

export interface Shell {
  isSandboxed: boolean;
  isOffline: boolean;
  /** Resolves once commands can start. */
  ready?: Promise<unknown>;
  start(text: string, how: { unprotect?: boolean; background?: boolean }): Command;
  /** What the sandbox has done since the last call, for the model. */
  takeNotes(): string[];
  close(): Promise<void>;
}

export async function openShell(workspace: Workspace, options: ShellOptions): Promise<Shell> {
  if (process.platform === 'win32') throw new Error('The shell tool needs a Unix system. On Windows, run gro in WSL.');
  const { env, network, unattended, notice } = options;
  const passed = commandEnvironment(env, options.variables);
  const folder = openSessionFolder(env);
  // The file tools can use these too, to read a long output for one.
  workspace.rules = inOrder([...workspace.rules, ...folder.rules]);
  const notes: string[] = [];
  function onSetAside(text: string): void {
    notes.push(text);
    notice(text);
  }

  let sandbox: Sandbox | undefined;
  try {
    const opened = options.sandbox
      ? await openSandbox({ workspace, folder, env, passed, network, unattended, notice, onSetAside })
      : undefined;
    if (typeof opened !== 'string') sandbox = opened;
    else if (!unattended) notice(`The shell runs with no sandbox: ${opened}.`);
    else
      throw new Error(
        `Nobody would approve the commands, and there is no sandbox: ${opened}. Fix that, or pass --no-sandbox to run them with all your rights.`,
      );
  } catch (error) {
    folder.remove();
    throw error;
  }

  if (sandbox && process.platform === 'linux') workspace.privateTmp = folder.scratch;
  const running = new Set<Command>();
  let count = 0;
  return {
    isSandboxed: sandbox !== undefined,
    isOffline: sandbox !== undefined && !network,
    ready: sandbox?.ready,
    start(text, { unprotect = false, background }) {
      if (text.includes('\0')) throw new Error('The command holds a NUL character.');
      const output = new CommandOutput(join(folder.shared, `output-${++count}.txt`));
      // Models often end a background command with `&` as well, and the shell's exit would then end it.
      const script = background ? `trap wait EXIT; ${text}` : text;
      const entered = sandbox?.enter(unprotect);
      let started: RunningCommand;
      try {
        started = startCommand(
          [...(entered?.prefix ?? []), 'bash', '-c', '--', script],
          workspace.cwd,
          sandbox?.env ?? passed,
          output,
        );
      } catch (error) {
        entered?.leave();
        throw error;
      }
      if (entered) workspace.sandboxedCommands++;
      const ended = started.ended.then((ending) => {
        running.delete(command);
        if (entered) workspace.sandboxedCommands--;
        entered?.leave();
        return ending;
      });
      const command = { text, output, ended, stop: started.stop };
      running.add(command);
      return command;
    },
    takeNotes: () => notes.splice(0),
    async close() {
      for (const command of running) command.stop('Stopped, as gro exited');
      await Promise.allSettled([...running].map(({ ended }) => ended));
      sandbox?.close();
      folder.remove();
    },
  };
}
