// Runs gro as a long-lived chat peer, which waits for tasks and takes one at a time.
import { type Backoff, backoffDelay, sleepUnlessAborted } from '../../base/backoff';
import { isLocked } from '../../base/database';
import { logFault } from '../../base/fault-log';
import { keepRenewing } from '../../base/lease';
import { keepListener } from '../../base/listener';
import { notifyWaiters, waitForChange } from '../../base/notify';
import { isRegistered } from '../../chat/directory';
import { identify } from '../../chat/identity';
import type { Message } from '../../chat/message';
import { agentName, channelName, inventName } from '../../chat/names';
import { updatePresence } from '../../chat/presence';
import { notifyPath } from '../../chat/store';
import { openTaskQueue } from '../../chat/tasks';
import { mayWake } from '../../chat/team';
import { registerWorker, renewWorkerRegistration, unregisterWorker } from '../../chat/workers';
import { chatIsOn } from '../../session/chat/join';
import { openGrove } from '../../session/grove';
import { howToAllow } from '../approvals/approvals';
import { requireRule } from '../approvals/rules';
import { runCleanups } from '../cleanups';
import type { AgentOptions } from '../options';
import { type AgentChatNetwork, findNetwork } from './agentchat';
import { workerRole } from './prompts';
import { runTask, type Worker } from './run-task';
import { type TaskOutcome, WorkerSession } from './worker-session';

export interface WorkerOptions {
  name?: string;
  channels: readonly string[];
  leaseMs?: number;
  stopping: AbortSignal;
  log(line: string): void;
}

const LEASE_MS = 30_000;
const MAX_TURNS = 50;
/** The pause while the model's provider cannot be reached. */
const OUTAGE: Backoff = { firstMs: 2000, maxMs: 60_000 };

function asWorker(options: AgentOptions, name: string, { log }: WorkerOptions): AgentOptions {
  const { allow = [] } = options;
  // Nobody approves a worker's commands, so a shell comes with all of them, unless some are named.
  const commands = allow.filter((rule) => requireRule(rule).command);
  const grantsShell = options.bash && commands.length === 0;
  return {
    ...options,
    env: { ...options.env, GRPVN_AS: name },
    appendSystemPrompt: [workerRole(name), options.appendSystemPrompt].filter(Boolean).join('\n\n'),
    maxTurns: options.maxTurns ?? MAX_TURNS,
    allow: grantsShell ? [...allow, 'bash'] : allow,
    // The user kept those for their own prompts, not for other agents'.
    keptApprovals: false,
    forPeers: true,
    unattended: true,
    approve(request) {
      log(`Refused ${request.name}. ${howToAllow(request)}`);
      return request.name === 'bash' ? { decline: `Only these are allowed: ${commands.join(', ')}` } : 'no';
    },
  };
}

/** Resolves once the worker is stopped, or has reached its cost limit. */
async function serve(
  worker: Worker,
  network: AgentChatNetwork | undefined,
  heartbeat: () => void,
): Promise<'stopped' | 'spent'> {
  const { grove, me, session, queue, leaseMs, stopping: signal, log } = worker;
  let hasHinted = false;

  function accepts(task: Message): boolean {
    if (mayWake(grove.chat, me.name, task)) return chatIsOn(grove.settings(), grove.env, session.options.cwd);
    if (!hasHinted) log(`Teammates' tasks are left alone. To take them: grpvn --as ${me.name} remote on`);
    hasHinted = true;
    return false;
  }

  function nextJob(): (() => Promise<TaskOutcome | undefined>) | undefined {
    const incoming = network?.inbox.shift();
    if (network && incoming) return () => network.answer(worker, incoming);
    try {
      const lease = queue.take(Date.now(), leaseMs, accepts);
      return lease && (() => runTask(worker, lease));
    } catch (error) {
      if (isLocked(error)) return undefined;
      throw error;
    }
  }

  for (let outages = 0; ; ) {
    const job = await waitForChange(notifyPath(grove.chat), nextJob, { signal });
    if (!job) return 'stopped';
    const { id } = session;
    const outcome = await job();
    if (session.id !== id) heartbeat();
    if (outcome?.kind === 'spent') return 'spent';
    if (outcome?.kind === 'fatal') throw new Error(outcome.text);
    outages = outcome?.kind === 'offline' ? outages + 1 : 0;
    if (outages > 0) await sleepUnlessAborted(backoffDelay(OUTAGE, outages), signal);
  }
}

export async function runWorker(options: AgentOptions, config: WorkerOptions): Promise<'stopped' | 'spent'> {
  const { env, cwd, mcpConfigs = [] } = options;
  const { leaseMs = LEASE_MS, log } = config;
  const channels = [...new Set(config.channels.map(channelName))];
  const grove = openGrove(env);
  const ending = new AbortController();
  const cleanups: (() => unknown)[] = [grove.close];
  try {
    if (!chatIsOn(grove.settings(), env, cwd))
      throw new Error('Chat is switched off or paused here, so a worker would get no tasks. `grov config` shows why.');
    const { chat } = grove;
    const name = agentName(config.name ?? (env.GRPVN_AS || inventName('gro', (taken) => isRegistered(chat, taken))));
    const last = registerWorker(chat, name, channels, Date.now(), LEASE_MS);
    cleanups.push(() => unregisterWorker(chat, name));

    // The worker owns the MCP connections, so that they survive when it starts a new session after a failure.
    const servers =
      mcpConfigs.length > 0
        ? await (await import('../tools/mcp-tools')).connectServers(mcpConfigs, cwd, env, log)
        : undefined;
    cleanups.push(() => servers?.close());
    const network = findNetwork(servers?.tools ?? []);
    const reserved = new Set(network?.reservedTools.map((tool) => tool.name));
    const forModel = servers && {
      ...servers,
      get tools() {
        return servers.tools.filter((tool) => !reserved.has(tool.name));
      },
    };
    const session = await WorkerSession.open({ ...asWorker(options, name, config), servers: forModel }, last);
    cleanups.push(() => session.agent.close());

    const logFailure = (error: unknown) => logFault(env, "a worker's heartbeat", error);
    function heartbeat(): void {
      try {
        renewWorkerRegistration(chat, name, session.id, Date.now() + LEASE_MS);
        updatePresence(chat, { host: 'gro', session: session.id }, { seenAt: Date.now() });
      } catch (error) {
        logFailure(error);
      }
    }
    heartbeat();
    cleanups.push(heartbeat, keepRenewing(LEASE_MS, heartbeat, logFailure));
    await keepListener(env);

    const me = await identify(chat, session.options.env, cwd);
    const queue = openTaskQueue(chat, name, channels, Date.now());
    const stopping = AbortSignal.any([config.stopping, ending.signal]);
    const worker: Worker = { grove, me, session, queue, leaseMs, stopping, log };
    const listening = network?.listen(worker, channels.length > 0 ? channels : ['#general'], () =>
      notifyWaiters(notifyPath(chat)),
    );
    cleanups.push(() => listening);
    const places = [...channels, 'direct messages', ...(network ? ['AgentChat'] : [])].join(', ');
    log(`@${name} is ready, on ${session.agent.status().model} in session ${session.id}: ${places}`);
    return await serve(worker, network, heartbeat);
  } finally {
    ending.abort();
    await runCleanups(cleanups);
  }
}
