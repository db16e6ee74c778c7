// The installed grov, run as a child that serves the dashboard's API to this window alone.
import { type ChildProcess, spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { EventEmitter, workspace } from 'vscode';
import { errorCode, errorMessage } from '../../../src/base/errors';
import { asObject, tryParse } from '../../../src/base/json';

interface ServerAddress {
  origin: string;
  token: string;
}

/** The pause between two polls. Busy agents change the store many times a second, and each change reloads the views. */
const POLL_PAUSE_MS = 1000;
const RETRY_MS = 15_000;

function readServerAddress(child: ChildProcess, command: string): Promise<ServerAddress> {
  return new Promise((resolve, reject) => {
    let stderr = '';
    child.stderr?.on('data', (text) => {
      stderr = `${stderr}${text}`.slice(-1000);
    });
    child.on('error', (error) => {
      const advice = `There is no "${command}". Install grove-agents, or set grove.command to where grov is.`;
      reject(errorCode(error) === 'ENOENT' ? new Error(advice) : error);
    });
    child.on('close', () => reject(new Error(`${command} did not start. ${stderr.trim()}`)));
    if (!child.stdout) return;
    // A version manager's shim may print lines of its own first.
    createInterface(child.stdout).on('line', (line) => asObject(tryParse(line)).token && resolve(JSON.parse(line)));
  });
}

export class GrovClient {
  readonly #changed = new EventEmitter<void>();
  /** Fires when anything that grov holds may have changed, and when it fails. */
  readonly onDidChange = this.#changed.event;
  /** Why grov cannot be reached, while that is so. */
  failure?: string;
  #running?: { child: ChildProcess; address: Promise<ServerAddress> };
  #isDisposed = false;

  /** Starts grov if it is not running. */
  #address(): Promise<ServerAddress> {
    if (this.#running) return this.#running.address;
    if (this.#isDisposed) return Promise.reject(new Error('The window is closing.'));
    const command = workspace.getConfiguration('grove').get<string>('command') || 'grov';
    // On Windows npm installs a .cmd file, which only a shell can run. The variable stops that shell from looking for
    // the command in the workspace first, where a cloned repository could have put one.
    const shell = process.platform === 'win32';
    const env = { ...process.env, NoDefaultCurrentDirectoryInExePath: '1' };
    const cwd = workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
    const child = spawn(shell ? `"${command}"` : command, ['dashboard', '--attached', '--port', '0'], {
      cwd,
      env,
      shell,
      windowsHide: true,
    });
    child.on('close', () => {
      if (this.#running?.child === child) this.#running = undefined;
    });
    this.#running = { child, address: readServerAddress(child, command) };
    return this.#running.address;
  }

  get<Answer>(path: string, params: Record<string, string> = {}): Promise<Answer> {
    return this.#request('GET', `${path}?${new URLSearchParams(params)}`);
  }

  post<Answer>(path: string, body: object): Promise<Answer> {
    return this.#request('POST', path, JSON.stringify(body));
  }

  async #request<Answer>(method: string, path: string, body?: string): Promise<Answer> {
    const { origin, token } = await this.#address();
    const response = await fetch(`${origin}/api${path}`, {
      method,
      body,
      headers: { Authorization: `Bearer ${token}` },
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(String(asObject(answer).error));
    return answer as Answer;
  }

  /** Long-polls for changes and fires `onDidChange`, until disposed. */
  async pollChanges(): Promise<void> {
    for (let version = ''; !this.#isDisposed; ) {
      const wasConnected = version !== '';
      try {
        ({ version } = await this.get<{ version: string }>('/changes', { version }));
        this.failure = undefined;
      } catch (error) {
        version = '';
        // If grov was running until now, it may only have been stopped or upgraded. Restart it once before showing an
        // error.
        this.failure = wasConnected ? undefined : errorMessage(error);
      }
      if (version || this.failure) this.#changed.fire();
      await sleep(this.failure ? RETRY_MS : POLL_PAUSE_MS, undefined, { ref: false });
    }
  }

  /** The next request starts it again. */
  stop(): void {
    this.#running?.child.stdin?.end();
    this.#running = undefined;
  }

  dispose(): void {
    this.#isDisposed = true;
    this.stop();
    this.#changed.dispose();
  }
}
