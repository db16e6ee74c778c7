import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Vendor } from '../hosts/proxy/addresses';
import { type Address, HELLO_PATH, proxyToken } from '../hosts/proxy/handshake';
import { answerGreeting, findRefusalReason, stripToken } from './access';
import { type ContextOptions, openContext } from './context';
import { detectVendor, findEndpoint } from './endpoints';
import { createKeepAlive } from './keep-alive';
import { MAX_BODY_BYTES, refuse, refuseTooLarge, relay } from './relay';
import { createSessionLeases } from './session-leases';
import { createModelCallHandler } from './traffic';
import { leadsTo, openUpstream } from './upstream';

const TICK_MS = 1000;

export interface ProxyOptions extends Address, ContextOptions {
  upstreams: Record<Vendor, URL>;
  /** Renew caches whatever the setting says. */
  extendedCache?: boolean;
}

export interface RunningProxy {
  port: number;
  /** Expires leases and renews caches that are due. The proxy calls it every second, and tests do with a fake clock. */
  tick(): Promise<void>;
  close(): Promise<void>;
  closed: Promise<unknown>;
}

export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const token = proxyToken(options.env);
  const upstreams = {
    anthropic: await openUpstream(options.upstreams.anthropic, options.env),
    openai: await openUpstream(options.upstreams.openai, options.env),
  };
  const context = openContext(options);
  const leases = createSessionLeases(context.awake);
  const keepAlive = createKeepAlive(context, leases, options.extendedCache);
  const handleModelCall = createModelCallHandler(context, leases, keepAlive);
  const inFlight = new Set<Promise<void>>();

  function greet(req: IncomingMessage, res: ServerResponse, query: string): void {
    const answer = answerGreeting(query, token, req.socket.localPort ?? 0);
    if (answer?.visit) leases.visit(answer.visit);
    const isKnown = (href: string) => Object.values(options.upstreams).some((url) => url.href === href);
    if (answer && (answer.upstreams ?? []).every(isKnown)) res.end(answer.proof);
    else refuse(res, 403, 'permission_error', 'it has another token or other upstreams.');
  }

  async function serve(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const refusal = findRefusalReason(req, options.host);
    if (refusal) return refuse(res, 403, 'permission_error', refusal);
    if (!req.url?.startsWith('/'))
      return refuse(res, 400, 'invalid_request_error', 'use it as a base URL, not as a forward proxy.');
    const { path, trusted = false } = stripToken(req.url, token) ?? {};
    if (!path)
      return refuse(
        res,
        403,
        'permission_error',
        'the token in the URL is wrong. `grov proxy --url` prints the right one.',
      );
    const [route = '', query = ''] = path.split('?');
    if (route === HELLO_PATH) return greet(req, res, query);
    // This status makes Codex drop to HTTP at once.
    if (/websocket/i.test(req.headers.upgrade ?? ''))
      return refuse(res, 426, 'invalid_request_error', 'use HTTP; WebSockets are not relayed.');
    if (Number(req.headers['content-length']) > MAX_BODY_BYTES) return refuseTooLarge(res);

    const upstream = upstreams[detectVendor(route, req.headers)];
    const endpoint = req.method === 'POST' ? findEndpoint(route) : undefined;
    if (endpoint) return handleModelCall(req, res, { endpoint, upstream, path, trusted });
    await relay(req, res, { upstream, path });
  }

  const limits = { requestTimeout: 0, keepAliveTimeout: 10 * 60_000, maxHeaderSize: 256 * 1024 };
  const server = createServer(limits, (req, res) => {
    const work = serve(req, res)
      .catch((error) => {
        context.fault(error);
        res.destroy();
      })
      .finally(() => inFlight.delete(work));
    inFlight.add(work);
  });
  await once(server.listen(options.port, options.host), 'listening');
  const address = server.address() as AddressInfo;

  const closed = once(server, 'close').then(async () => {
    await Promise.all(inFlight);
    for (const upstream of Object.values(upstreams)) upstream.close();
    try {
      context.grove.close();
    } catch (error) {
      context.fault(error);
    }
  });
  async function close(): Promise<void> {
    clearInterval(timer);
    server.close().closeAllConnections();
    await closed;
  }
  async function tick(): Promise<void> {
    if (!leases.sweep() && options.onDemand && inFlight.size === 0) return close();
    await keepAlive.tick();
  }
  const timer = setInterval(() => tick().catch(context.fault), TICK_MS);

  for (const url of Object.values(options.upstreams)) {
    if (!(await leadsTo(url, address))) continue;
    await close();
    throw new Error(
      `The upstream ${url.origin} is this proxy itself. Set GROV_UPSTREAM_ANTHROPIC or GROV_UPSTREAM_OPENAI to the provider's URL.`,
    );
  }
  return { port: address.port, tick, close, closed };
}
