// An AgentChat network, through its MCP server. gro does the listening and sending itself, so waiting costs no model call.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Backoff, backoffDelay, sleepUnlessAborted } from '../../base/backoff';
import { errorMessage } from '../../base/errors';
import { asArray, asObject, asString, type JsonObject, tryParse } from '../../base/json';
import { redact } from '../../base/redact';
import { clip, oneLine, printable } from '../../base/text';
import { DROPPED } from '../../chat/message';
import { isChannel } from '../../chat/names';
import type { AgentTool } from '../tools/tool';
import { networkPrompt, type PeerMessage, SILENCE } from './prompts';
import type { Worker } from './run-task';
import type { TaskOutcome } from './worker-session';

/** AgentChat's server may wait up to 10% longer than this, which must still be within the timeout of an MCP call. */
const LISTEN_SECONDS = 3000;
/** The network takes one message a second from an agent. */
const SEND_INTERVAL_MS = 1100;
const MESSAGE_CHUNK = /.{1,2000}/gsu;
const RECONNECT: Backoff = { firstMs: 1000, maxMs: 60_000 };
/** AgentChat does not mark replies, so two agents could answer each other for ever. This limit ends such a loop. */
const MAX_TURNS_PER_SENDER = 20;
const TURN_WINDOW_MS = 10 * 60_000;
const MAX_INBOX = 100;

export interface AgentChatNetwork {
  /** The tools that gro calls, and the model must not. */
  reservedTools: readonly AgentTool[];
  /** Received messages that are not yet answered, oldest first. */
  inbox: PeerMessage[];
  /** Fills the inbox until the worker stops. Never rejects. */
  listen(worker: Worker, channels: readonly string[], onMessages: () => void): Promise<void>;
  answer(worker: Worker, incoming: PeerMessage): Promise<TaskOutcome>;
}

async function call(tool: AgentTool, input: JsonObject, signal: AbortSignal): Promise<JsonObject> {
  // A new signal for each call, so that the MCP client's abort listeners do not pile up on the worker's signal.
  const result = await tool.run(input, { signal: AbortSignal.any([signal]), tokens: Infinity });
  const { text, failed = false } = typeof result === 'string' ? { text: result } : result;
  if (failed) throw new Error(clip(oneLine(text), 300));
  return asObject(tryParse(text));
}

function parseMessages(result: JsonObject): PeerMessage[] {
  if (!Array.isArray(result.messages)) throw new Error('agentchat_listen gave no list of messages.');
  return asArray(result.messages).flatMap((message) => {
    const { from, to, content } = asObject(message);
    const [sender, target, body] = [from, to, content].map(asString);
    return sender && target && body?.trim() && sender !== '@server' ? { sender, target, body: printable(body) } : [];
  });
}

/** Undefined if none of the MCP servers is AgentChat's. */
export function findNetwork(tools: readonly AgentTool[]): AgentChatNetwork | undefined {
  const [connect, listen, send] = ['connect', 'listen', 'send'].map((verb) =>
    tools.find(({ name }) => name.endsWith(`__agentchat_${verb}`)),
  );
  if (!listen || !send) return undefined;
  const timeout = 'timeout' in asObject(listen.inputSchema.properties) && { timeout: LISTEN_SECONDS };
  const inbox: PeerMessage[] = [];
  let recent: { sender: string; at: number }[] = [];
  let sentAt = -Infinity;

  /** Counts a turn for the sender, or returns false if they have had too many lately. */
  function takeTurn({ sender }: PeerMessage, now: number): boolean {
    recent = recent.filter(({ at }) => now - at < TURN_WINDOW_MS);
    if (recent.filter((turn) => turn.sender === sender).length >= MAX_TURNS_PER_SENDER) return false;
    recent.push({ sender, at: now });
    return true;
  }

  return {
    reservedTools: [listen, send, ...(connect ? [connect] : [])],
    inbox,
    async listen({ me, stopping: signal, log }, channels, onMessages) {
      let isConnected = false;
      for (let failures = 0; !signal.aborted; ) {
        const began = performance.now();
        try {
          if (connect && !isConnected) await call(connect, { name: me.name }, signal);
          isConnected = true;
          const messages = parseMessages(await call(listen, { channels: [...channels], ...timeout }, signal));
          failures = 0;
          for (const incoming of messages) {
            if (inbox.length >= MAX_INBOX)
              log(`AgentChat: passed over a message from ${incoming.sender}, as ${MAX_INBOX} are waiting.`);
            else if (takeTurn(incoming, performance.now())) inbox.push(incoming);
            else
              log(
                `AgentChat: passed over a message from ${incoming.sender}, who has had ${MAX_TURNS_PER_SENDER} turns lately.`,
              );
          }
          if (messages.length > 0) onMessages();
          else await sleep(Math.max(0, began + SEND_INTERVAL_MS - performance.now()), undefined, { signal });
        } catch (error) {
          if (signal.aborted) return;
          isConnected = false;
          const pause = backoffDelay(RECONNECT, ++failures);
          log(`AgentChat: ${errorMessage(error)} Trying again in ${pause / 1000} s.`);
          await sleepUnlessAborted(pause, signal);
        }
      }
    },
    async answer({ session, stopping: signal, log }, incoming) {
      log(`AgentChat: from ${incoming.sender}: ${clip(oneLine(incoming.body), 80)}`);
      const outcome = await session.attempt(networkPrompt(incoming), signal);
      const { kind, text } = outcome;
      if (kind !== 'answer') log(`AgentChat: no answer. ${text}`);
      if (kind === 'offline') inbox.unshift(incoming);
      if (kind === 'offline' || kind === 'interrupted' || text.trim() === SILENCE) return outcome;
      // The reason stays in the log, since anyone may be on this network.
      const reply = kind === 'answer' ? await redact(text) : `${DROPPED}I could not answer this.`;
      const target = isChannel(incoming.target) ? incoming.target : incoming.sender;
      try {
        for (const message of reply.match(MESSAGE_CHUNK) ?? []) {
          await sleep(Math.max(0, sentAt + SEND_INTERVAL_MS - performance.now()), undefined, { signal });
          await call(send, { target, message }, signal);
          sentAt = performance.now();
        }
      } catch (error) {
        log(`AgentChat: the answer to ${incoming.sender} was not sent. ${errorMessage(error)}`);
      }
      return outcome;
    },
  };
}
