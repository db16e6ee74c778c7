// Turns the traffic of a client without hooks into session events, and Grove's advice into text to inject.
import type { Endpoint, EventBody, ToolUse } from '../base/events';
import { mayBreakRule } from '../drift/rules';
import { isHostProse, promptInBlocks } from '../hosts/dialects/prompt-origin';
import { ownWords } from '../memory/capture/step';
import type { Grove } from '../session/grove';
import { handleEvent } from '../session/handle-event';
import type { ProxyContext } from './context';
import { type Exchange, PROXY_HOST_NAME } from './exchange';
import type { Item, WireReply } from './formats/format';
import type { ClientRequest } from './model-request';
import { readItems } from './outline';
import { latestStep, rewoundTurns } from './steps';
import { toolUses } from './tool-use';

const MAX_HELD_REPLIES = 200;
/** A prompt's opening says what it is about, and the rest may be megabytes of pasted text. */
const MAX_PROMPT_CHARACTERS = 100_000;

const joinTexts = (items: readonly Item[]) => items.flatMap(({ texts }) => texts).join('\n\n');

/** The model's last reply, and what the client has added since. */
function newItems(request: ClientRequest): { reply: Item[]; added: Item[] } {
  const replyEnd = request.entries.findLastIndex(({ role }) => role === 'assistant') + 1;
  const replyStart = request.entries.findLastIndex(({ role }, at) => at < replyEnd && role === 'user') + 1;
  return {
    reply: readItems(request, replyStart, replyEnd).filter(({ role }) => role === 'assistant'),
    added: readItems(request, replyEnd).filter(({ role }) => role === 'user'),
  };
}

/** A prompt that the agent scheduled for itself has no mark. But the call that scheduled it is still in the history. */
function isScheduled({ body }: ClientRequest, added: readonly Item[]): boolean {
  const text = added.at(-1)?.texts.at(-1);
  return !!text && text.length < MAX_PROMPT_CHARACTERS && body.includes(`"prompt":${JSON.stringify(text)}`);
}

function toolsUsed(reply: readonly Item[], added: readonly Item[], cwd: string): ToolUse[] {
  const calls = reply.flatMap(({ calls = [] }) => calls);
  return added
    .flatMap(({ results = [] }) => results)
    .flatMap((result) => calls.filter(({ id }) => id === result.id).flatMap((call) => toolUses(call, result, cwd)));
}

export function createSessionAdapter({ grove, steps, now, log, fault }: ProxyContext) {
  /** Replies with tool calls that the next request may name by id, and not repeat. */
  const repliesAwaitingResults = new Map<string, Item[]>();
  /** Recording that is put off until the request has gone upstream. */
  const postponed = new WeakMap<Exchange, () => Promise<void>>();
  /**
   * The last queued recording. A request may follow a reply at once, and waits for this so that events stay in order.
   */
  let recorded: Promise<unknown> = Promise.resolve();

  function record(work: () => Promise<unknown>): Promise<unknown> {
    recorded = recorded.then(work).catch(fault);
    return recorded;
  }

  function emitter({ step, canChat }: Exchange, cwd: string, endpoint?: Endpoint) {
    // A script that cannot read chat is not made a member of it, nor told of it.
    const settings = { ...grove.settings() };
    settings.chat &&= !!canChat;
    const groveForClient: Grove = Object.create(grove, { settings: { value: () => settings } });
    const { session, agent } = step;
    return (body: EventBody, mute?: boolean) =>
      handleEvent(groveForClient, {
        host: PROXY_HOST_NAME,
        session,
        agent,
        turn: step.turn,
        cwd,
        at: now(),
        endpoint,
        mute,
        ...body,
      });
  }

  return {
    /** Reports what is new in a request, and gives its step a turn. Returns the text to inject, if any. */
    async advise(exchange: Exchange, request: ClientRequest, cwd: string, endpoint: Endpoint): Promise<string> {
      const { step, parent } = exchange;
      const { reply, added } = newItems(request);
      if (added.length === 0) return '';
      await recorded;
      const contexts: (string | undefined)[] = [];
      const emit = emitter(exchange, cwd, endpoint);
      async function send(body: EventBody): Promise<void> {
        const { context, notice } = await emit(body);
        contexts.push(context);
        // The log is the proxy's only way to reach the user. Only notices about tool calls are warnings worth logging.
        if (notice && body.type.endsWith('Tool')) log(notice);
      }

      const latest = latestStep(steps(), step);
      step.turn ??= latest?.turn ?? step.id;
      if (!latest && !step.agent) await send({ type: 'start', source: parent ? 'resume' : 'startup' });
      // After a rewind or the client's own compaction, what the session was told is no longer in its context.
      if (latest?.injections.some((id) => !step.injections.includes(id)) && !request.isStateful)
        await send({ type: 'compact' });

      const before = reply.length > 0 ? reply : (repliesAwaitingResults.get(request.previous ?? step.session) ?? []);
      const tools = toolsUsed(before, added, cwd);
      const said = tools.length > 0 && joinTexts(before);
      const prompt = promptInBlocks(
        added.flatMap(({ texts }) => texts).map((text) => text.slice(0, MAX_PROMPT_CHARACTERS)),
      );
      const text = prompt.text.slice(0, MAX_PROMPT_CHARACTERS);
      const hasResults = added.some(({ results }) => results?.length);
      if (!hasResults && !step.agent && isScheduled(request, added)) prompt.origin = 'peer';
      const isTyped = prompt.origin === 'human';
      const isPrompt = !hasResults || prompt.origin === 'peer' || (isTyped && !!ownWords(text));
      // Most steps only read. Their advice comes from `beforeTool`, so storing them can wait until the request has
      // gone.
      const canPostpone = !isPrompt && !exchange.canChat && !tools.some(mayBreakRule);
      const later: EventBody[] = [];
      const report = (event: EventBody) => (canPostpone ? later.push(event) : send(event));
      if (said) await report({ type: 'say', text: said });
      for (const tool of tools) {
        // The call has already run, but the agent should still hear that its edit collided with another agent's.
        if (canPostpone || tool.changes) await send({ type: 'beforeTool', tool });
        await report({ type: 'afterTool', tool });
      }
      postponed.set(exchange, async () => {
        for (const event of later) await emit(event, true);
      });

      if (isPrompt) {
        // A summary of the last few turns takes their place too, but does not take them back.
        const mayRewind = !hasResults && !added.some(({ texts }) => texts.some(isHostProse));
        const turns = mayRewind && latest?.turn !== parent?.turn ? rewoundTurns(grove.db, request, parent) : [];
        if (turns.length > 0) await send({ type: 'rewind', turns });
        if (!step.agent && (isTyped || !hasResults)) step.turn = step.id;
        await send({ type: 'prompt', ...prompt, text });
      }
      return contexts.filter(Boolean).join('\n\n');
    },

    /** Records what `advise` could leave until the request had gone. */
    async catchUp(exchange: Exchange): Promise<void> {
      const work = postponed.get(exchange);
      postponed.delete(exchange);
      await (work ? record(work) : recorded);
    },

    /** Without `reply`, the client hung up or the stream was cut. */
    async conclude(exchange: Exchange, cwd: string, reply?: WireReply): Promise<void> {
      if (reply?.end === 'more') {
        if (reply.id && exchange.isStored)
          repliesAwaitingResults.set(reply.id, reply.items).set(exchange.step.session, reply.items);
        for (const id of [...repliesAwaitingResults.keys()].slice(0, -MAX_HELD_REPLIES))
          repliesAwaitingResults.delete(id);
        return;
      }
      // A proxy cannot make the client continue a turn, and `continued` keeps the handlers from asking for that.
      const event: EventBody = reply?.end
        ? { type: 'stop', text: joinTexts(reply.items), continued: true }
        : { type: 'interrupt' };
      const emit = emitter(exchange, cwd);
      await record(() => emit(event));
    },
  };
}
