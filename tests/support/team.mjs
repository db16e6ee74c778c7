// A real team server on loopback, and people who use it.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { CART } from './hooked-session.mjs';

/** Starts `grov server` from `box`. With `port`, it takes the place of one that was stopped. */
export async function startServer(box, { env = {}, args = [], port = 0 } = {}) {
  const child = box.start('grov', ['server', '--port', String(port), ...args], { env });
  const exited = once(child, 'exit');
  const logs = [];
  let errors = '';
  child.stderr.on('data', (text) => {
    errors += text;
  });
  const listening = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => {
      const entry = JSON.parse(line);
      logs.push(entry);
      if (entry.event === 'listening') resolve(entry);
    });
    child.on('close', () => reject(new Error(`The server did not start: ${errors}`)));
  });
  const url = `http://127.0.0.1:${listening.port}`;
  const server = {
    url,
    port: listening.port,
    logs,
    /** Resolves to the exit code. */
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      return (await exited)[0];
    },
    /** The operator's invitation: `{ url, team }`. */
    async invite(team, ...flags) {
      const { stdout, stderr } = await box.runAsync('grov', ['server', 'invite', '--json', '--team', team, ...flags], {
        env,
      });
      if (!stdout) throw new Error(stderr);
      return JSON.parse(stdout);
    },
    /** A new team, as its owner. */
    found: async (team, name) => join(url, (await server.invite(team, '--owner')).url, name),
  };
  return server;
}

/** Resolves to `{ status, body }`. */
export async function request(url, token, method, path, body, headers = {}) {
  const response = await fetch(url + path, {
    method,
    headers: { ...(token && { Authorization: `Bearer ${token}` }), ...headers },
    body: body && JSON.stringify(body),
  });
  return { status: response.status, body: await response.json() };
}

/** Someone who talks to the API directly. Paths of `call` are below their team's. */
export async function join(url, invitation, name) {
  const joined = await request(url, undefined, 'POST', '/api/join', { invitation: invitation.split('/').at(-1), name });
  if (joined.status !== 200) throw new Error(joined.body.error);
  const { token, team } = joined.body;
  const call = (method, path, body) => request(url, token, method, `/api/teams/${team}${path}`, body);
  const invite = async (role) => (await call('POST', '/invitations', { role })).body.url;
  return {
    ...(await request(url, token, 'GET', '/api/me')).body.user,
    token,
    team,
    call,
    invite,
    add: async (other, role) => join(url, await invite(role), other),
    push: async (...changes) => (await call('POST', '/log', { changes, now: Date.now() })).body,
    /** The entries of one kind in the first page of the log. */
    async pull(kind = 'memory', topic = PROJECT.id) {
      const { entries } = (await call('GET', `/log?topic=${encodeURIComponent(topic)}`)).body;
      return entries.map(([, entry]) => entry).filter((entry) => entry.kind === kind);
    },
  };
}

export const PROJECT = { id: 'a'.repeat(32), name: 'shop' };

/** The change that shares a note. */
export function note(text, fields = {}, project = PROJECT) {
  const now = new Date().toISOString();
  const record = {
    id: randomBytes(16).toString('hex'),
    revision: 1,
    kind: 'note',
    task: text.slice(0, 200),
    status: 'complete',
    reasoning_trace: [text],
    decisions: [],
    constraints: [],
    commands: [],
    files: [],
    pins: [],
    supersedes: [],
    host: 'grov',
    branch: null,
    created_at: now,
    updated_at: now,
    corrected: false,
  };
  return { kind: 'memory', project, record: { ...record, ...fields } };
}

export const REMOTE = 'https://git.example.com/acme/shop.git';

/** A person's machine: a clone in a sandbox of its own, signed in with an invitation. */
export function laptop(box, name, invitation, { remote = REMOTE, files = { 'src/cart.js': CART } } = {}) {
  box.env.GROVE_NO_KEYCHAIN = '1';
  const repo = box.repo('shop', files);
  repo.git('remote', 'add', 'origin', remote);
  repo.grov('login', invitation, '--name', name);
  return { ...repo, box };
}
