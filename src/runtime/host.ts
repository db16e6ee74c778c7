// The adapter that makes gro one of Grove's hosts: it sends gro's events to session/, and offers the memory and chat
// tools.

import type { Advice, Endpoint, EventBody } from '../base/events';
import type { SpendAccount } from '../models/ledger';
import { untilWoken, wakeIsOn } from '../session/chat/wake';
import { isActiveAt } from '../session/gate';
import { type Grove, openGrove } from '../session/grove';
import { handleEvent } from '../session/handle-event';
import { findSession } from '../session/live-sessions';
import { CHAT_TOOLS, WAIT_TIMED_OUT } from '../tools/chat-tools';
import { MEMORY_TOOLS } from '../tools/memory-tools';
import type { AgentEvent, AgentOptions } from './options';
import type { AgentTool } from './tools/tool';

export interface GroveConnection {
  grove: Grove;
  tools: AgentTool[];
  /** The current turn's id, which every event carries. */
  turn?: string;
  /** The provider that the session talks to. Grove's own model calls about the session go there by default. */
  endpoint?: Endpoint;
  /** Returns Grove's advice for the event, after showing its notice to the user. */
  send(event: EventBody): Promise<Advice>;
  /** Whom the ledger charges for the session's model calls. */
  account(): Omit<SpendAccount, 'purpose'>;
  untilWoken(signal: AbortSignal): Promise<string | undefined>;
}

export function openHost(
  { env, attended, forPeers }: AgentOptions,
  cwd: string,
  session: string,
  emit: (event: AgentEvent) => void,
): GroveConnection {
  const grove = openGrove(env);
  const source = { host: 'gro', session, cwd, pid: process.pid, headless: !attended };
  const settings = grove.settings();
  const isOff = !isActiveAt(cwd, env, settings);
  const offered = isOff ? [] : [...(settings.memory ? MEMORY_TOOLS : []), ...(settings.chat ? CHAT_TOOLS : [])];
  const host: GroveConnection = {
    grove,
    tools: offered.map((tool) => ({
      ...tool,
      trusted: !forPeers,
      async run(input, { signal }) {
        const deferred: (() => void)[] = [];
        const text = await tool.run({ grove, ...source, signal, afterDelivery: (work) => deferred.push(work) }, input);
        const waiting = tool.name === 'chat_wait' && text.includes(WAIT_TIMED_OUT);
        return { text, waiting, onStored: () => deferred.map((work) => work()) };
      },
    })),
    async send(event) {
      const { turn, endpoint } = host;
      const advice = await handleEvent(grove, { ...source, turn, endpoint, at: Date.now(), ...event });
      if (advice.notice) emit({ type: 'notice', text: advice.notice });
      return advice;
    },
    account: () => ({ host: source.host, session, project: findSession(grove.db, source)?.project || undefined }),
    async untilWoken(signal) {
      const wakeUp = wakeIsOn(grove, cwd)
        ? await untilWoken(grove, { host: source.host, session }, cwd, signal)
        : undefined;
      if (!signal.aborted) return wakeUp?.notice;
      wakeUp?.release();
      return undefined;
    },
  };
  return host;
}
