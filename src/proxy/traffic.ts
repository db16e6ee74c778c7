// Handles one call to a model: reads it, injects advice, relays it and meters it. If Grove fails, the call still goes.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Endpoint as SessionEndpoint } from '../base/events';
import { OWN_CALL_HEADER } from '../models/daily-cap';
import { keyInEnv } from '../models/keys';
import { answeredState, CACHE_LIFETIME_MS, type CacheState, cacheState } from './cache-miss';
import { splice } from './chunks';
import type { ProxyContext } from './context';
import type { ApiRoute } from './endpoints';
import { type Exchange, hookedSession, localFolder } from './exchange';
import type { WireReply } from './formats/format';
import { addInjection, injectionEdits } from './injections';
import type { KeepAlive } from './keep-alive';
import { cacheOutcome, meter } from './meter';
import { type ClientRequest, describeRequest } from './model-request';
import { fieldBytes, fieldValue } from './outline';
import { createOutliner } from './outliner';
import { readReply } from './read-reply';
import { receive, relay } from './relay';
import { isRenewable } from './renewal';
import { createSessionAdapter } from './session-adapter';
import type { SessionLeases } from './session-leases';
import { findAncestry, fingerprintReply, saveStepSoon } from './steps';
import type { Upstream } from './upstream';

const ADVICE_TIMEOUT_MS = 3000;

export interface Destination {
  endpoint: ApiRoute;
  upstream: Upstream;
  path: string;
  /** Whether the URL held the user's token. */
  trusted: boolean;
}

interface ProxiedCall extends Destination {
  req: IncomingMessage;
  at: number;
  awakeAt: number;
  exchange?: Exchange;
  /** The project that this call is captured and briefed for, if any. */
  projectFolder?: string;
  /**
   * `request` and `sent` hold the body, and are dropped once it has gone upstream. `asked` and `renewable` are set
   * then.
   */
  request?: ClientRequest;
  sent?: Buffer[];
  asked?: CacheState;
  renewable?: Buffer[];
}

export function createModelCallHandler(context: ProxyContext, leases: SessionLeases, keepAlive: KeepAlive) {
  const { grove, now, log, fault } = context;
  const outliner = createOutliner();
  const adapter = createSessionAdapter(context);
  const awaitingReply = new Set<string>();

  function attempt<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      return fault(error);
    }
  }

  function readRequest({ req, endpoint }: ProxiedCall, chunks: Buffer[]) {
    try {
      const request = describeRequest(outliner.read(endpoint.format, chunks), req.headers);
      return { ...request, isAuxiliary: request.isAuxiliary || !endpoint.generates };
    } catch (error) {
      // The parser's message would quote the body.
      const cause =
        error instanceof RangeError ? error.message : 'it was compressed, or not in a form that Grove reads';
      log(`A request was only relayed: ${cause}.`);
      return undefined;
    }
  }

  /** Why a session that no hooks serve gets no memory. */
  function reasonForNoMemory({ trusted, request }: ProxiedCall, { cwd }: Exchange): string | undefined {
    if (!trusted)
      return 'its base URL lacks your token, so it could be any user. `grov proxy --url` prints the one to use';
    if (cwd) return undefined;
    return request?.cwd
      ? 'its folder is not an absolute path on this machine'
      : 'it states no working directory. Send the path in an x-grov-project header';
  }

  function openExchange(call: ProxiedCall, chunks: Buffer[]): void {
    const request = readRequest(call, chunks);
    if (!request) return;
    const ancestry = findAncestry(context.steps(), request, call.at, ({ id }) => awaitingReply.has(id));
    const { id, session, agent } = ancestry.step;
    const hooked = request.session ? hookedSession(grove, session) : undefined;
    const { entries, isAuxiliary, format } = request;
    const canChat = fieldBytes(request, 'tools').includes('chat_read');
    call.request = request;
    call.exchange = {
      ...ancestry,
      entries,
      isAuxiliary,
      canChat,
      isStored: !format.thread || !!fieldValue(request, format.thread),
      hooked,
      cwd: hooked ? undefined : localFolder(request.cwd),
    };
    if (request.isAuxiliary) return;
    awaitingReply.add(id);
    leases.touch(session);
    if (!agent) keepAlive.release(session);
    if (hooked || leases.isHooked(session)) return;
    const reason = reasonForNoMemory(call, call.exchange);
    if (!reason) call.projectFolder = call.exchange.cwd;
    else log(`${request.session ? `Session ${session}` : 'A client'} is only relayed, with no memory: ${reason}.`);
  }

  function parseBody(call: ProxiedCall, chunks: Buffer[]): void {
    call.sent = chunks;
    attempt(() => grove.db.read(() => openExchange(call, chunks)));
  }

  function sessionEndpoint({ req: { headers }, endpoint: { format }, upstream }: ProxiedCall): SessionEndpoint {
    const own = keyInEnv(format.vendor, grove.env);
    const isSent = own && (headers.authorization ?? headers['x-api-key'])?.toString().replace(/^Bearer /i, '') === own;
    const key = isSent ? 'variable' : undefined;
    return { provider: format.vendor, baseUrl: upstream.url.href, key, isApproved: context.isStartedByHand };
  }

  async function inject(call: ProxiedCall): Promise<void> {
    const { exchange, request, projectFolder: cwd } = call;
    if (!exchange || !request || !cwd || exchange.isRepeat) return;
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<string>((resolve) => {
      timer = setTimeout(resolve, ADVICE_TIMEOUT_MS, '');
    });
    const advice = adapter.advise(exchange, request, cwd, sessionEndpoint(call));
    const text = await Promise.race([advice, late]).finally(() => clearTimeout(timer));
    if (text) addInjection(grove.db, exchange.step, request, text);
  }

  /** Sets `call.sent` to the body with all of the conversation's injections, new and earlier. */
  async function prepare(call: ProxiedCall, chunks: Buffer[]): Promise<void> {
    parseBody(call, chunks);
    await inject(call).catch(fault);
    const { exchange, request } = call;
    if (exchange && request)
      call.sent = splice(chunks, attempt(() => injectionEdits(grove.db, exchange.step, request)) ?? []);
  }

  /** Frees the body of a request that has been sent, so that it is not held in memory while the reply streams. */
  function releaseRequest(call: ProxiedCall): void {
    const { request, exchange, sent, req } = call;
    call.request = call.sent = undefined;
    if (!request || !exchange) return;
    call.asked = cacheState(request);
    if (isRenewable(request, req.headers) && keepAlive.isOn()) call.renewable = sent;
    outliner.keep(request);
  }

  function saveExchange({ exchange }: ProxiedCall): void {
    if (exchange && !exchange.isAuxiliary) saveStepSoon(context.steps(), exchange.step);
  }

  function meterReply(
    { exchange, asked, renewable: body, at, awakeAt, upstream, path, req }: ProxiedCall,
    reply: WireReply,
  ): void {
    const { usage } = reply;
    const turn = exchange?.isAuxiliary ? undefined : exchange;
    const cache = asked && answeredState(asked, reply);
    if (turn && reply.end) turn.step.mark = fingerprintReply(reply.items);
    if (turn && (usage || reply.end)) Object.assign(turn.step, { reply: reply.id, cache });
    if (!usage || grove.settings().paused) return;
    const detail = turn && cacheOutcome(grove.db, turn, usage.cacheRead);
    const model = asked?.model ?? reply.model;
    const metered = meter(grove, exchange, { at, usage, model, detail });
    for (const extra of reply.extraUsage ?? []) meter(grove, exchange, { at, usage: extra, model });
    if (!turn || !body || !cache?.tokens || cache.lifetime > CACHE_LIFETIME_MS) return;
    keepAlive.hold({
      ...metered,
      session: turn.step.session,
      at,
      awakeAt,
      usage,
      upstream,
      path,
      rawHeaders: req.rawHeaders,
      body,
    });
  }

  return async function handleModelCall(
    req: IncomingMessage,
    res: ServerResponse,
    destination: Destination,
  ): Promise<void> {
    if (req.headers[OWN_CALL_HEADER]) return void (await relay(req, res, destination));
    const call: ProxiedCall = { ...destination, req, at: now(), awakeAt: context.awake() };
    const chunks: Buffer[] = [];
    if (call.trusted) {
      if (!(await receive(req, res, (chunk) => chunks.push(chunk)))) return;
      await prepare(call, chunks.splice(0));
    }
    // Without the token nothing is injected, so the body streams straight through, and is parsed only afterwards.
    const catchUp = () => {
      if (chunks.length > 0 && req.readableEnded) parseBody(call, chunks.splice(0));
      attempt(() => releaseRequest(call));
      return call.projectFolder && call.exchange && adapter.catchUp(call.exchange);
    };
    const whileWaiting = () => {
      void catchUp();
      attempt(() => saveExchange(call));
    };
    const answer = await relay(req, res, {
      upstream: call.upstream,
      path: call.path,
      body: call.sent?.slice(),
      copy: chunks,
      whileWaiting,
    });

    const caughtUp = catchUp();
    const { format, generates } = call.endpoint;
    const isReply = answer?.status === 200 && generates;
    const reply = isReply ? attempt(() => readReply(format, answer.headers, Buffer.concat(answer.chunks))) : undefined;
    if (reply) attempt(() => meterReply(call, reply));
    attempt(() => saveExchange(call));
    if (!call.exchange) return;
    awaitingReply.delete(call.exchange.step.id);
    // After an error status the client will try again, so the turn is not over.
    if (call.projectFolder && (reply || !res.headersSent))
      await adapter.conclude(call.exchange, call.projectFolder, reply).catch(fault);
    await caughtUp;
  };
}
