// The two ways to get a token.
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient, httpStatus } from './client';

const label = () => `grov on ${hostname()}`.slice(0, 100);

/** With `token`, that token's account joins the team. Otherwise a new account called `name` does. */
export async function acceptInvitation(server: string, invitation: string, name?: string, token?: string) {
  const body = { invitation, name, label: label() };
  return (await createClient({ server, token })<{ token: string }>('POST', '/join', body)).token;
}

interface DeviceCodes {
  device_code: string;
  user_code: string;
  verification_uri: string;
  expires_in: number;
  interval: number;
}

/** Waits until someone approves, in a browser, the code that `show` is given. */
export async function signInDevice(server: string, show: (url: string, code: string) => unknown): Promise<string> {
  const call = createClient({ server });
  const { device_code, user_code, verification_uri, expires_in, interval } = await call<DeviceCodes>(
    'POST',
    '/device',
    {
      label: label(),
    },
  );
  await show(`${verification_uri}?code=${encodeURIComponent(user_code)}`, user_code);
  for (const deadline = performance.now() + expires_in * 1000; ; ) {
    await sleep(Math.max(1, interval) * 1000);
    try {
      const { token } = await call<{ token?: string }>('POST', '/device/token', { device_code });
      if (token) return token;
    } catch (error) {
      // Keep polling through network and server errors: the code is still valid after a server's restart.
      if (Number(httpStatus(error)) < 500 || performance.now() > deadline) throw error;
    }
  }
}
