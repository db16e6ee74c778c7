// For each host: how to tell that a session is headless, and how to make an idle one start a turn.
import { writeFileSync } from 'node:fs';
import { startInBackground } from '../base/background';
import type { EventSource, SessionEvent } from '../base/events';
import { findHostProcess, type HostProcess } from '../base/host-process';
import { asArray, asObject, asString, type JsonObject } from '../base/json';
import { type Env, homeDir } from '../base/paths';
import { leave } from '../chat/presence';
import { untilWoken, wakeIsOn } from '../session/chat/wake';
import type { Grove } from '../session/grove';
import { asWakeUp } from './dialects/prompt-origin';
import { readTranscriptHead } from './dialects/transcript-ends';

interface Waking {
  isHeadless(env: Env, host?: HostProcess, transcript?: string): boolean;
  /** Whether the host runs the waiter as a hook of its own. Otherwise the end of a turn starts it. */
  runsWaiter: boolean;
  /** False if the user has left the session. */
  wake(env: Env, text: string, payload: JsonObject): Promise<boolean>;
}

const QUEUE_TIMEOUT_MS = 30_000;
const CODEX_CLIENT = /(^|\/)codex(?! (app-server|exec|queue)\b)( |$)/m;

const claude: Waking = {
  isHeadless: ({ CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry }) =>
    attended ? attended === '0' : !!entry?.startsWith('sdk'),
  runsWaiter: true,
  // This is what an `asyncRewake` hook does to start a turn.
  async wake(_env, text) {
    writeFileSync(2, text);
    process.exitCode = 2;
    return true;
  },
};

const codex: Waking = {
  // A transcript tells only how the session began, and it may have been resumed the other way.
  isHeadless: (_env, host, transcript) =>
    host?.name === 'codex'
      ? host.args.some((arg) => ['exec', 'e', 'review', 'mcp-server'].includes(arg))
      : readTranscriptHead(transcript).includes('"source":"exec"'),
  runsWaiter: false,
  async wake(env, text, { session_id: session, program, args }) {
    const run = (await import('./spawn-program')).spawnProgram.sync;
    const options = { env, encoding: 'utf8', stdio: 'pipe', timeout: QUEUE_TIMEOUT_MS, windowsHide: true } as const;
    // The daemon keeps a session for a minute after its user has quit, and would run the turn with nobody there.
    const commands =
      asArray(args).includes('--managed-daemon') && run('ps', ['-A', '-ww', '-o', 'args='], options).stdout;
    if (commands && !CODEX_CLIENT.test(commands)) return false;
    const queue = ['queue', '--thread', String(session), '--message', text];
    const { status, error, stderr } = run(asString(program) ?? 'codex', queue, options);
    if (status !== 0) throw error ?? new Error(`\`codex queue\` failed: ${stderr}`);
    return true;
  },
};

const opencode: Waking = {
  isHeadless: (_env, host) => !!host?.args.includes('run'),
  runsWaiter: true,
  // Its plugin makes a prompt of whatever the waiter prints.
  async wake(_env, text) {
    writeFileSync(1, text);
    return true;
  },
};

const WAKINGS: ReadonlyMap<string, Waking> = new Map(Object.entries({ claude, codex, opencode }));

/** What a hook can tell of the program that fired it. Looked up only where a turn may be held or a waiter started. */
export async function describeRun(env: Env, event: SessionEvent): Promise<Pick<EventSource, 'pid' | 'headless'>> {
  if (event.agent || !['start', 'stop', 'interrupt'].includes(event.type)) return {};
  const host = await findHostProcess();
  return { pid: host?.pid, headless: WAKINGS.get(event.host)?.isHeadless(env, host, event.transcript) };
}

/** After a turn, for a host that cannot run a waiter itself. It ends with the session, or when the next one starts. */
export async function startWaiter(grove: Grove, event: SessionEvent): Promise<void> {
  const { host, session, cwd, type, agent, headless } = event;
  const isIdle = !agent && !headless && (type === 'stop' || type === 'interrupt');
  if (!isIdle || WAKINGS.get(host)?.runsWaiter !== false || !wakeIsOn(grove, cwd)) return;
  const running = await findHostProcess();
  const program =
    running?.name === host ? running.program : (await import('./install/hosts')).findProgram(grove.env, host);
  if (!program) return;
  const payload = { session_id: session, cwd, program, args: running?.args.filter((arg) => /^--[a-z-]+$/.test(arg)) };
  await startInBackground('hook', [host, 'wake', JSON.stringify(payload)], grove.env, homeDir(grove.env));
}

/** The waiter process: it sleeps until a message is due, wakes the session once, and ends. */
export async function waitAndWake(grove: Grove, host: string, payload: unknown): Promise<void> {
  const fields = asObject(payload);
  // Cursor and VS Code run Claude Code's hooks too, and would wait for this one.
  if (host === 'claude' && (fields.cursor_version || !grove.env.CLAUDE_CODE_ENTRYPOINT)) return;
  const session = asString(fields.session_id);
  const cwd = asString(fields.cwd);
  const waking = WAKINGS.get(host);
  if (!waking || !session || !cwd) throw new Error('A waiter needs a host that can be woken, session_id and cwd.');
  // A headless Claude Code would wait for this hook for ever.
  if (waking.isHeadless(grove.env) || !wakeIsOn(grove, cwd)) return;
  const wakeUp = await untilWoken(grove, { host, session }, cwd);
  if (!wakeUp) return;
  try {
    if (await waking.wake(grove.env, asWakeUp(wakeUp.notice), fields)) return;
    wakeUp.release();
    leave(grove.chat, { host, session }, Date.now());
  } catch (error) {
    wakeUp.release();
    throw error;
  }
}
