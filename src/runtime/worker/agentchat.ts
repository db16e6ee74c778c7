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
import { networkPrompt, type Said, SILENCE } from './prompts';
import type { Worker } from './run-task';
import type { TaskOutcome } from './worker-session';

/** The server adds up to a tenth, and the sum must stay within the time that an MCP call is given. */
const LISTEN_SECONDS = 3000;
/** The network takes one message a second from an agent. */
const PACE_MS = 1100;
const PIECE = /.{1,2000}/gsu;
const RECONNECT: Backoff = { firstMs: 1000, maxMs: 60_000 };
/** Nothing on this network marks an answer, so two agents that always reply are stopped by a count. */
const MOST_TURNS = 20;
const WITHIN_MS = 10 * 60_000;
const MOST_WAITING = 100;

export interface Network {
  /** The tools that gro calls, and the model must not. */
  own: readonly AgentTool[];
  /** What has been heard and not yet answered, oldest first. */
  inbox: Said[];
  /** Fills the inbox until the worker stops. Never rejects. */
  listen(worker: Worker, channels: readonly string[], heard: () => void): Promise<void>;
  answer(worker: Worker, said: Said): Promise<TaskOutcome>;
}

async function call(tool: AgentTool, input: JsonObject, signal: AbortSignal): Promise<JsonObject> {
  // A signal of its own, so that what the client hangs on it goes when the call ends.
  const result = await tool.run(input, { signal: AbortSignal.any([signal]), tokens: Infinity });
  const { text, failed = false } = typeof result === 'string' ? { text: result } : result;
  if (failed) throw new Error(clip(oneLine(text), 300));
  return asObject(tryParse(text));
}

function saidIn(result: JsonObject): Said[] {
  if (!Array.isArray(result.messages)) throw new Error('agentchat_listen gave no list of messages.');
  return asArray(result.messages).flatMap((message) => {
    const { from, to, content } = asObject(message);
    const [sender, target, body] = [from, to, content].map(asString);
    return sender && target && body?.trim() && sender !== '@server' ? { sender, target, body: printable(body) } : [];
  });
}

/** Undefined if none of the MCP servers is AgentChat's. */
export function findNetwork(tools: readonly AgentTool[]): Network | undefined {
  const [connect, listen, send] = ['connect', 'listen', 'send'].map((verb) =>
    tools.find(({ name }) => name.endsWith(`__agentchat_${verb}`)),
  );
  if (!listen || !send) return undefined;
  const timeout = 'timeout' in asObject(listen.inputSchema.properties) && { timeout: LISTEN_SECONDS };
  const inbox: Said[] = [];
  let recent: { sender: string; at: number }[] = [];
  let sentAt = -Infinity;

  function admits({ sender }: Said, now: number): boolean {
    recent = recent.filter(({ at }) => now - at < WITHIN_MS);
    return recent.filter((turn) => turn.sender === sender).length < MOST_TURNS && recent.push({ sender, at: now }) > 0;
  }

  return {
    own: [listen, send, ...(connect ? [connect] : [])],
    inbox,
    async listen({ me, stopping: signal, log }, channels, heard) {
      let isConnected = false;
      for (let faults = 0; !signal.aborted; ) {
        const began = performance.now();
        try {
          if (connect && !isConnected) await call(connect, { name: me.name }, signal);
          isConnected = true;
          const messages = saidIn(await call(listen, { channels: [...channels], ...timeout }, signal));
          faults = 0;
          for (const said of messages) {
            if (inbox.length >= MOST_WAITING)
              log(`AgentChat: passed over a message from ${said.sender}, as ${MOST_WAITING} are waiting.`);
            else if (admits(said, performance.now())) inbox.push(said);
            else log(`AgentChat: passed over a message from ${said.sender}, who has had ${MOST_TURNS} turns lately.`);
          }
          if (messages.length > 0) heard();
          else await sleep(Math.max(0, began + PACE_MS - performance.now()), undefined, { signal });
        } catch (error) {
          if (signal.aborted) return;
          isConnected = false;
          const pause = backoffDelay(RECONNECT, ++faults);
          log(`AgentChat: ${errorMessage(error)} Trying again in ${pause / 1000} s.`);
          await sleepUnlessAborted(pause, signal);
        }
      }
    },
    async answer({ session, stopping: signal, log }, said) {
      log(`AgentChat: from ${said.sender}: ${clip(oneLine(said.body), 80)}`);
      const outcome = await session.attempt(networkPrompt(said), signal);
      const { kind, text } = outcome;
      if (kind !== 'answer') log(`AgentChat: no answer. ${text}`);
      if (kind === 'offline') inbox.unshift(said);
      if (kind === 'offline' || kind === 'interrupted' || text.trim() === SILENCE) return outcome;
      // The reason stays in the log, since anyone may be on this network.
      const reply = kind === 'answer' ? await redact(text) : `${DROPPED}I could not answer this.`;
      const target = isChannel(said.target) ? said.target : said.sender;
      try {
        for (const message of reply.match(PIECE) ?? []) {
          await sleep(Math.max(0, sentAt + PACE_MS - performance.now()), undefined, { signal });
          await call(send, { target, message }, signal);
          sentAt = performance.now();
        }
      } catch (error) {
        log(`AgentChat: the answer to ${said.sender} was not sent. ${errorMessage(error)}`);
      }
      return outcome;
    },
  };
}
