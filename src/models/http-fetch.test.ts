import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { httpFetch } from './http-fetch';

async function fetchFrom(listener: RequestListener, signal?: AbortSignal): Promise<Response> {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return httpFetch({})(`http://127.0.0.1:${port}`, { method: 'POST', body: '{"a":"é"}', signal });
}

test('the reply is a real Response, with its status, headers and body', async () => {
  const response = await fetchFrom((req, res) => req.pipe(res.writeHead(429, { 'Retry-After': '3' })));
  expect(response).toBeInstanceOf(Response);
  expect(response).toMatchObject({ ok: false, status: 429, statusText: 'Too Many Requests' });
  expect(response.headers.get('RETRY-AFTER')).toBe('3');
  expect(await response.json()).toEqual({ a: 'é' });
});

test('a status that allows no body gives a Response without one', async () => {
  expect(await fetchFrom((_, res) => res.writeHead(204).end())).toMatchObject({ status: 204, body: null });
});

test('an abort ends a body that is still streaming', async () => {
  const abort = new AbortController();
  const response = await fetchFrom((_, res) => res.write('data: 1\n\n'), abort.signal);
  const text = response.text();
  abort.abort();
  await expect(text).rejects.toThrow(/abort/i);
});
