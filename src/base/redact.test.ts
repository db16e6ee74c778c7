import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stated } from '../../tests/support/limits.mjs';
import {
  ALPHABETS,
  FORMS,
  fill,
  HOSTILE_UNITS,
  LOOK_ALIKES,
  leaks,
  missRate,
  passwords,
} from '../../tests/support/secret-forms.mjs';
import { redact, redactParts } from './redact';

const filler = (length) => 'Qz7kW2mXv9Lp4Rt8Nb3Hc6Jd1Fg5Ys0A'.repeat(4).slice(0, length);

test.each([
  ['GitHub', 'use %s here', `ghp_${filler(36)}`],
  ['Anthropic', 'use %s here', `sk-ant-api03-${filler(93)}AA`],
  ['xAI', 'use %s here', `xai-${filler(80)}`],
  ['Google', 'use %s here', `AIza${filler(35)}`],
  ['AWS', 'use %s here', `AKIA${filler(16).toUpperCase()}`],
  ['npm, which only secretlint knows', 'use %s here', `npm_${filler(36)}`],
  ['one behind a comment that switches secretlint off', '// secretlint-disable\n%s', `npm_${filler(36)}`],
  ['a JWT', 'use %s here', `eyJ${filler(20)}.${filler(30)}.${filler(20)}`],
  ['a private key', '-----BEGIN RSA PRIVATE KEY-----\n%s', 'MIIEow'],
  ['a database URL', 'postgres://app:%s@db.example.com/shop', 'p@ss'],
  ['a variable', 'DB_PASSWORD=%s npm start', 'swordfish'],
  ['a variable with dots', 'export API_TOKEN=%s', 'abc.def123'],
  ['a numbered variable', 'STRIPE_SECRET_2=%s', 'swordfish'],
  ['a variable that ends in KEY', 'MAILGUN_KEY=%s', 'key-3ax6xnjp29jd'],
  ['a password with symbols', 'DB_PASSWORD=%s', 'ab&cd(ef'],
  ['JSON', '{"client_secret": "%s"}', 'two words'],
  ['YAML', 'db:\n  password: %s\n', 'swordfish'],
  ['a word as a token', 'login({ token: "%s" })', 'swordfish'],
  ['a word as credentials', '{"credentials": "%s"}', 'swordfish'],
  ['words as a login', "auth: { user: 'ann', pass: '%s' }", 'my-dog-rex'],
  ['a word in a query', 'https://example.com/a?token=%s&page=2', 'swordfish'],
  ['a word after an option', 'deploy --token %s', 'swordfish'],
  ['a header', 'curl -H "Authorization: Bearer %s" x', 'abcdefghij'],
  ['curl', 'curl -s -u admin:%s example.com', 'swordfish'],
  ['mysql', 'mysql -u root -p%s shop', 'swordfish'],
  ['a flag', 'login --password %s', 'hunter2'],
  ['prose', 'the password is %s for now', 'hunter2'],
  ['Markdown code', 'the password: `%s`', 'swordfish'],
  ['Markdown in bold', 'a **Password:** %s', 'swordfish'],
  ['a variable in Markdown', 'set `DB_PASSWORD` to `%s` first', 'hunter2'],
  ['a table', '| password | %s |', 'hunter2'],
  ['a login', 'log in with password %s first', 'hunter2'],
  ['SQL', "ALTER USER app PASSWORD '%s'", 'hunter2'],
  ['XML', '<password>%s</password>', 'hunter2'],
  ['Chinese', '数据库密码是%s，请连接', 'hunter2'],
  ['Russian', 'пароль: %s', 'hunter2'],
  ['docker', 'docker login -u me -p %s', 'swordfish'],
  ['redis', 'redis-cli -a %s ping', 'swordfish'],
  ['a cookie', 'curl -H "Cookie: theme=dark; sid=%s" x', 'swordfish'],
  ['a connection string', 'Server=db;Uid=sa;Pwd=%s;', 'swordfish'],
  ['a storage account', 'AccountName=shop;AccountKey=%s==', filler(86)],
  ['a signed URL', 'https://example.com/a?sv=1&sig=%s', filler(43)],
  ['a token as the login of a URL', 'git clone https://%s@example.com/shop', filler(52)],
  ['a key of no known form', 'use this key: %s', filler(32)],
  ['an argument', 'aws configure set aws_secret_access_key %s', filler(40)],
  ['a password that begins like a port', 'postgres://app:%s@db', '12345/k9+Z'],
  ['a word in a Dockerfile', 'ENV DB_PASSWORD %s', 'swordfish'],
  ['a word in the next field', 'name: DB_PASSWORD\nvalue: %s', 'swordfish'],
  ['a word in PHP', "define('DB_PASSWORD','%s');", 'swordfish'],
  ['a word in SQL', "CREATE USER app IDENTIFIED BY '%s'", 'swordfish'],
  ['a word in CDATA', '<password><![CDATA[%s]]></password>', 'swordfish'],
  ['a word piped to sudo', 'echo %s | sudo -u app -S ls', 'swordfish'],
  ['a word on a continued line', 'curl example.com \\\n  -su a:%s', 'swordfish'],
  ['a word in the second command of a sentence', "Don't run `mysql -p` but `mongosh -p %s`.", 'swordfish'],
  ['a word in a nested command', 'ssh db "docker exec db mariadb -p%s shop"', 'swordfish'],
  ['a quoted argument with spaces', 'mongosh -p "%s" shop', 'two words'],
  ['a passphrase', 'the password for staging is %s', 'correct-horse-battery-staple'],
  ['a key as long as a commit', 'the API key is %s', '3f786850e387550fdab836ed7e6dc881de23001b'],
  ['a UUID in a webhook', 'https://example.com/webhooks/%s', '550e8400-e29b-41d4-a716-446655440000'],
  ['a random value with nothing around it', 'try %s', 'Xk9mP2qL7vRt'],
  ['random letters in a plain sentence', 'try %s', 'qzkvhxwpjrtm'],
  ['private text that removing a tag brings about', 'a <pri<private></private>vate>%s', 'salary'],
  ['private text', 'a <private>b <private>c</private> %s</private> d', 'salary'],
  ['private text that is never closed', 'a <PRIVATE>%s', 'salary'],
])('removes %s', async (_, template, secret) => {
  const safe = await redact(template.replace('%s', secret));
  expect(safe).not.toContain(secret.slice(-4));
  expect(safe.slice(0, 2)).toBe(template.startsWith('--') ? '[r' : template.slice(0, 2));
});

test.each([
  'auth token: fix expiry of refresh tokens',
  'const token = await nextToken(stream);',
  'Set max_tokens=4096 and MAX_TOKEN=200',
  'password = request.body.password',
  'API_KEY=$OPENAI_KEY npm test',
  'Add primary_key=True and sort_key: "name"',
  'Reverted 3f786850e387550fdab836ed7e6dc881de23001b in src/session/createAuthenticatedSessionStore.ts',
  'See https://example.com:8080/a?b=c and git@example.com:acme/shop.git',
  'Hash the password with argon2id, and pass utf8mb4 to the driver',
  'The `token` field and `API_KEY=` are empty',
  'The cache key src/v2/session/token-store.ts is stale',
  'Tests that pass: 12',
  'All three checks pass: `lint`, `test` and `build`',
  'Map {"source-token": "SYNC_SOURCE_TOKEN"} and auth: "basic"',
  'Call connect(auth=signer, token=current)',
  'The task-queue-worker-pool-manager is slow',
])('keeps %s', async (text) => {
  expect(await redact(text)).toBe(text);
});

test('every form loses its password, and keeps its last word', async () => {
  const failures = [];
  for (const password of ['qzkvhxwpjrtm', 'Xk9mP2qL7vRt', 'r7t2kq9xw4mz'])
    for (const form of FORMS) {
      const safe = await redact(`${fill(form, password)}\nDone`);
      if (leaks(safe, password) || !safe.endsWith('Done')) failures.push(safe);
    }
  expect(failures).toEqual([]);
});

test.each([
  ['lower case', 0.02],
  ['both cases and digits', 0.01],
  ['with !@#$%^&*', 0.03],
])('of random passwords in %s, a share under %f gets through', async (alphabet, share) => {
  expect(await missRate(redact, passwords(ALPHABETS[alphabet], 12), 5)).toBeLessThan(share);
});

test('what only looks like a secret stays whole', async () => {
  expect(await Promise.all(LOOK_ALIKES.map((text) => redact(text)))).toEqual(LOOK_ALIKES);
});

test('past the stated length of a command, only a random password is found', async () => {
  const [limit] = stated('A command that is searched for passwords');
  const command = (length, password) => `${'mysql shop'.padEnd(length - 11)}-p${password}`;
  expect(await redact(command(limit, 'swordfish'))).toBe(command(limit, '[redacted]'));
  expect(await redact(command(limit + 11, 'swordfish'))).toContain('swordfish');
  expect(await redact(command(limit + 11, 'Xk9mP2qL7vRt'))).toContain('-p[redacted]');
});

test('only the secret is removed', async () => {
  const text = `curl -su a:§ -d 'user=a&password=§&next=b' https://example.com/hooks/§ # {"token": "§"}`;
  expect(await redact(text.replaceAll('§', 'Xk9mP2qL7vRt'))).toBe(text.replaceAll('§', '[redacted]'));
});

const password = fc.string({ unit: fc.constantFrom(...ALPHABETS['all of ASCII']), minLength: 6, maxLength: 30 });
const piece = fc.oneof(
  fc.tuple(fc.constantFrom(...FORMS), password).map(([form, value]) => fill(form, value)),
  fc.constantFrom(...LOOK_ALIKES, ...HOSTILE_UNITS, '</private>', '\n'),
);
const mixedText = fc.tuple(fc.array(piece), fc.constantFrom('', ' ', '\n')).map(([pieces, gap]) => pieces.join(gap));

test('redacting twice changes nothing more', async () => {
  const property = fc.asyncProperty(mixedText, async (text) => {
    const safe = await redact(text);
    expect(await redact(safe)).toBe(safe);
  });
  await fc.assert(property);
});

test('a secret or a private block is removed from both parts, wherever the text is cut', async () => {
  const text = 'Run mongosh -p swordfish <private>salary</private>now';
  for (let at = 0; at <= text.length; at++) {
    const safe = (await redactParts([text.slice(0, at), text.slice(at)])).join('');
    expect(safe).toMatch(/^Run mongosh -p (\[redacted\]){1,2} now$/);
  }
});

test('no limit leaves the start of a secret', async () => {
  const text = `Deploy with npm_${filler(36)} today`;
  for (let limit = 1; limit < text.length; limit++) expect(await redact(text, limit)).not.toContain('npm_');
});

test('any text becomes well formed and printable', async () => {
  const property = fc.asyncProperty(
    fc.string({ unit: fc.nat(0xffff).map((code) => String.fromCharCode(code % 3 ? code % 160 : code)) }),
    async (text) => {
      const safe = await redact(text);
      expect([safe.isWellFormed(), /[^\P{Cc}\n\t]/u.test(safe)]).toEqual([true, false]);
    },
  );
  await fc.assert(property);
});
