// gro as one of Grove's hosts: its events go through session/, and it has the memory and chat tools.
import type { Advice, Endpoint, EventBody } from '../base/events';
import type { SpendAccount } from '../models/ledger';
import { isActiveAt } from '../session/gate';
import { type Grove, openGrove } from '../session/grove';
import { handleEvent } from '../session/handle-event';
import { findSession } from '../session/live-sessions';
import { CHAT_TOOLS } from '../tools/chat-tools';
import { MEMORY_TOOLS } from '../tools/memory-tools';
import type { AgentEvent, AgentOptions } from './options';
import type { AgentTool } from './tools/tool';

export interface GroveConnection {
  grove: Grove;
  tools: AgentTool[];
  /** The id that events carry, until the next prompt. */
  turn?: string;
  /** Where the session's text goes, which is where Grove's own calls about it may go. */
  endpoint?: Endpoint;
  /** Passes a notice on to the user, and returns the rest. */
  send(event: EventBody): Promise<Advice>;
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
        const later: (() => void)[] = [];
        const text = await tool.run({ grove, ...source, signal, afterDelivery: (work) => later.push(work) }, input);
        return { text, onStored: () => later.map((work) => work()) };
      },
    })),
    async send(event) {
      const { turn, endpoint } = host;
      const advice = await handleEvent(grove, { ...source, turn, endpoint, at: Date.now(), ...event });
      if (advice.notice) emit({ type: 'notice', text: advice.notice });
      return advice;
    },
    account: () => ({ host: source.host, session, project: findSession(grove.db, source)?.project }),
    async untilWoken(signal) {
      const { wakeIsOn, untilWoken } = await import('../session/chat/wake');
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
