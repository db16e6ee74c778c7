import { expect, test } from 'vitest';
import { runShell, shown, shownLine, startShell } from '../support/manual.mjs';
import { eventually } from '../support/sandbox.mjs';
import { laptop, REMOTE } from '../support/team.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { grov } from '../support/test-team.mjs';

const line = (text) => shownLine('docs/team.md', text);

test("the team page's commands work as written", async () => {
  const box = sandbox();
  box.env.GROVE_NO_KEYCHAIN = '1';
  const shop = box.repo('shop');
  shop.git('remote', 'add', 'origin', REMOTE);
  const server = startShell(box, line('# SQLite under'), { fill: { 'grov server': 'grov server --port 0' } });
  await eventually(() => server.output.stdout.includes('"listening"'));
  const INVITATION_URL = (await runShell(box, line('grov server invite'))).trim();
  const rest = shown('docs/team.md', 'grov login INVITATION_URL').split('\n').slice(2).join('\n');
  const printed = await runShell(box, rest, { fill: { INVITATION_URL, NAME: 'Owner' } });
  expect(printed).toContain('Sharing shop with acme');

  const peer = laptop(sandbox(), 'Peer', printed.trim().split('\n').at(-1));
  await grov(peer, 'sync', '--enable', '--channel', '#ops');
  const chat = startShell(shop, shown('docs/team.md', 'grpvn remote on'), { fill: { HANDLE: 'peer' } });
  const reviewer = async (...args) => (await peer.runAsync('grpvn', ['--as', 'reviewer', ...args])).stdout;
  const heard = (text, ...args) =>
    eventually(async () => (await grov(peer, 'sync')) && (await reviewer(...args)).includes(text));
  await heard('staging', 'l', '#ops');
  const [question] = [JSON.parse(await reviewer('l', '#ops', '--json'))].flat();
  await reviewer('s', question.id, 'Port 8123');
  expect([await chat.closed, chat.output.stdout]).toEqual([0, expect.stringContaining('Port 8123')]);
  await heard('ready for you', 'p');
  await Promise.all([grov(shop, 'logout'), grov(peer, 'logout')]);
});

test("the dashboard page's command prints a link that opens it", async () => {
  const { output } = startShell(sandbox(), shownLine('docs/dashboard.md', '--no-open'), { fill: { 8000: '0' } });
  const [link] = await eventually(() => /^http:\S+#token=\S+/.exec(output.stdout));
  expect(await (await fetch(link)).text()).toContain('<title>Grove');
});

test('a certificate that cannot be used is named', () => {
  const box = sandbox();
  box.write('cert.pem', Buffer.from('\ufeff-----BEGIN CERTIFICATE-----', 'utf16le'));
  const { status, stderr } = box.run('grov', [
    'server',
    '--port',
    '0',
    '--tls-cert',
    'cert.pem',
    '--tls-key',
    'cert.pem',
  ]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/Cannot use cert.pem.*PEM certificate chain.*UTF-8/)]);
});
