// The installed grov, run as a child that serves the dashboard's API to this window alone.
import { type ChildProcess, spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { EventEmitter, workspace } from 'vscode';
import { errorCode, errorMessage } from '../../../src/base/errors';
import { asObject, tryParse } from '../../../src/base/json';

interface Address {
  origin: string;
  token: string;
}

/** Agents at work change the store many times a second. */
const REST_MS = 1000;
const RETRY_MS = 15_000;

function addressOf(child: ChildProcess, command: string): Promise<Address> {
  return new Promise((resolve, reject) => {
    let said = '';
    child.stderr?.on('data', (text) => {
      said = `${said}${text}`.slice(-1000);
    });
    child.on('error', (error) => {
      const advice = `There is no "${command}". Install grove-agents, or set grove.command to where grov is.`;
      reject(errorCode(error) === 'ENOENT' ? new Error(advice) : error);
    });
    child.on('close', () => reject(new Error(`${command} did not start. ${said.trim()}`)));
    if (!child.stdout) return;
    // A version manager's shim may print lines of its own first.
    createInterface(child.stdout).on('line', (line) => asObject(tryParse(line)).token && resolve(JSON.parse(line)));
  });
}

export class Connection {
  readonly #changed = new EventEmitter<void>();
  /** Fires when anything that grov holds may have changed, and when it fails. */
  readonly onDidChange = this.#changed.event;
  /** Why grov cannot be reached, while that is so. */
  trouble?: string;
  #running?: { child: ChildProcess; address: Promise<Address> };
  #isDisposed = false;

  /** Starts grov if it is not running. */
  #address(): Promise<Address> {
    if (this.#running) return this.#running.address;
    if (this.#isDisposed) return Promise.reject(new Error('The window is closing.'));
    const command = workspace.getConfiguration('grove').get<string>('command') || 'grov';
    // On Windows npm installs a .cmd file, which only a shell can run. That would look in the workspace first.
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
    this.#running = { child, address: addressOf(child, command) };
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

  /** Runs until disposed. */
  async follow(): Promise<void> {
    for (let version = ''; !this.#isDisposed; ) {
      const wasWell = version !== '';
      try {
        ({ version } = await this.get<{ version: string }>('/changes', { version }));
        this.trouble = undefined;
      } catch (error) {
        version = '';
        // A grov that was running, and was stopped or upgraded, gets a second start before anyone is told.
        this.trouble = wasWell ? undefined : errorMessage(error);
      }
      if (version || this.trouble) this.#changed.fire();
      await sleep(this.trouble ? RETRY_MS : REST_MS, undefined, { ref: false });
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
