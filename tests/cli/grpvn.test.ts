import { closeSync, existsSync, openSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agent, goStore, speaker } from '../support/chat.mjs';
import { useRealProcesses } from '../support/runners.mjs';
import { finished } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

function pair() {
  const box = sandbox();
  return { box, author: agent(box, 'author', '#dev'), reader: agent(box, 'reader', '#dev') };
}

const withoutIds = (text) => text.replace(/\b0[0-9A-Z]{13,25}\b/g, 'ID');

describe('the lines and exit codes that scripts rely on', () => {
  test('check, peek and read', () => {
    const { author, reader } = pair();
    expect(reader()).toMatchObject({ status: 2, stdout: '' });
    expect(author('s', '#dev', 'one\ntwo')).toMatchObject({ status: 0, stdout: '', stderr: '' });
    const question = author.ok('ask', '@reader', 'ready?');
    expect(question).toMatch(/^[0-9A-HJKMNP-TV-Z]{26}$/);
    expect(reader.ok('c')).toBe('1 #dev 1 @me');
    expect(withoutIds(reader.ok('p'))).toBe('ID [#dev] author: one\n  two\nID [@me] author: ready?');
    reader.ok('default', '#dev');
    expect(reader.ok('-t', '-n', '1', 'r')).toMatch(/^\[\d{13}\] \w{14} author: one\n {2}two$/);
    expect(reader.ok('read', '-F')).toBe(`${question} [@me] author: ready?`);
    expect(reader('r')).toMatchObject({ status: 2, stdout: '' });
  });

  test('log, channels, grep, bookmarks and identity, each with its notice', () => {
    const { box, author, reader } = pair();
    const id = author.ok('q', '#dev', 'deploy now?');
    author.ok('s', id.toLowerCase(), 'or deploy later');
    reader.ok('follow', '#empty');
    const notice = '[grpvn] unread: 2 #dev — run `grpvn r`\n';
    const [first, second] = ['ID [#dev] author: deploy now?\n', 'ID [#dev] author: or deploy later reply:ID\n'];
    const outputs = [
      [['l', id], first + second],
      [['l', '#dev', '-n', '1'], second],
      [['g', 'dep+loy'], second + first],
      [['g', 'absent'], ''],
      [['m', id], ''],
      [['m'], first],
      [['i'], `reader@${box.dir}\n`],
    ];
    for (const [args, stdout] of outputs) {
      const result = reader(...args);
      expect({ ...result, stdout: withoutIds(result.stdout) }).toMatchObject({ status: 0, stdout, stderr: notice });
    }
    expect(reader.ok('l')).toMatch(/^#dev 2 \d+s following\n#empty 0 - following$/);
    expect(author.ok('m')).toBe('');
    expect(reader.ok('-H', '-c', 'never', 'l', id)).toMatch(/^id +│ when │ to +│ from +│ body\n\w{26} │/);
  });

  test('w returns at a message, and with 2 at its timeout', async () => {
    const { author, reader } = pair();
    expect(reader('w', '--timeout', '50ms')).toMatchObject({ status: 2, stdout: '' });
    expect(reader('w', '--timeout', '60').stderr).toContain('with its unit');
    const waiting = finished(reader.start('w', '--timeout', '0'));
    author.ok('s', '@reader', 'now');
    expect(await waiting).toMatchObject({ status: 0, stdout: '1 @me\n' });
  });
});

test('q --wait ends at the answer to that question alone, and the sender sees each stage', async () => {
  const { author, reader } = pair();
  expect(author('q', '#dev', 'anyone?', '--wait', '--timeout', '10ms').status).toBe(2);
  const asking = finished(author.start('q', '@reader', 'which port?', '--wait'));
  reader.ok('r', '#dev');
  reader.ok('w');
  const [{ id }] = reader.json('p');
  expect(author.json('status', id).status).toBe('stored');
  reader.ok('r');
  expect(withoutIds(author.ok('status', id))).toBe('ID [@reader] read by reader');
  reader.ok('s', '#dev', 'unrelated');
  reader.ok('s', id, '8080');
  expect(withoutIds((await asking).stdout)).toBe('ID\nID [@me] reader: 8080 reply:ID\n');
  expect(author.json('status').map(({ status }) => status)).toEqual(['read', 'answered']);
  expect(author.ok('c')).toBe('1 #dev');
});

test('words are never dropped, and never taken for an id or an option', () => {
  const { box, author, reader } = pair();
  author.ok('default', '#dev');
  const sent = [
    [['#dev', 'hello', 'there', 'world'], 'hello there world'],
    [['- item'], '- item'],
    [['#dev', '--verbose is gone'], '--verbose is gone'],
    [['decade', 'passed'], 'decade passed'],
    [['01ZZZZZZ'], '01ZZZZZZ'],
    [['@reader'], '@reader'],
    [['#12 is', 'fixed'], '#12 is fixed'],
    [['--', '#dev', '-n'], '-n'],
  ];
  for (const [args] of sent) author.ok('s', ...args);
  box.run('grpvn', ['s', '-', '--as', 'author'], { input: '\ufefffrom\r\nstdin\r\n' });
  expect(reader.json('r').map(({ body }) => body)).toEqual([...sent.map(([, body]) => body), 'from\nstdin']);
});

test('bad input is refused with its cause, and nothing is stored', () => {
  const { box, author, reader } = pair();
  const refused = [
    [['s', '01ZZZZZZ', 'hi'], 'No message has the id 01ZZZZZZ'],
    [['s', '01KX', 'hi'], '6 to 26 characters'],
    [['s', '#dev', ' \x1b[0m'], 'empty'],
    [['s', '#', 'hi'], 'not a channel'],
    [['s', '@nobody', 'hi'], 'Nobody is called @nobody'],
    [['s', 'hi'], 'set a default'],
    [['s', '#dev', 'run', 'ls', '-a', 'now', 'please'], 'Put the message in quotes'],
    [['s', '#dev', 'é'.repeat(32_769)], '64 KiB'],
    [['l', '01ZZZZZZ'], 'No message has the id'],
    [['g', '(a'], 'not valid RE2'],
    [['g', 'a', 'dev'], "not a '#channel'"],
    [['follow', '@reader'], 'not a channel'],
    [['r', '-n', 'x'], 'whole number'],
    [['r', '--limit'], '--limit needs a value'],
    [['--state', box.dir, 'i'], `${box.dir} is a folder`],
    [['gc'], '--older-than'],
    [['sned'], 'Did you mean send?'],
  ];
  for (const [args, cause] of refused)
    expect(author(...args), args[0]).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
  expect(box.run('grpvn', ['s', '#dev', '-'], { input: 'x'.repeat(5e6) }).stderr).toContain('64 KiB');
  expect(reader('c').status).toBe(2);
});

test('a target with nothing to show says why', () => {
  const box = sandbox();
  const user = speaker(box);
  goStore(box).send('gopher', '#shop', 'open');
  expect(user('l', '#shpo')).toMatchObject({ status: 0, stdout: '', stderr: expect.stringContaining('mean #shop?') });
  expect(user('r', '#shop')).toMatchObject({ status: 2, stderr: expect.stringContaining('You do not follow #shop') });
});

test.skipIf(!existsSync('/dev/full'))('messages that could not be written stay unread', () => {
  const { box, author, reader } = pair();
  author.ok('s', '#dev', 'important');
  const full = openSync('/dev/full', 'w');
  const result = box.run('grpvn', ['r', '--as', 'reader'], { stdio: ['ignore', full, 'pipe'] });
  closeSync(full);
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('They stay unread') });
  expect(reader.ok('c')).toBe('1 #dev');
});

test('r keeps to its budget and says what remains', () => {
  const { author, reader } = pair();
  for (const word of ['a ', 'b ', 'c ']) author.ok('s', '#dev', word.repeat(word === 'a ' ? 32_768 : 5000));
  const first = reader('r');
  expect(first.stdout.split('\n')).toHaveLength(2);
  expect(first.stderr).toBe('[grpvn] 2 more unread: 2 #dev — run `grpvn r` again\n');
  expect(reader.json('r')).toHaveLength(2);
});

describe('state files', () => {
  test('sixteen follows at once keep sixteen', async () => {
    useRealProcesses();
    const box = sandbox();
    const user = speaker(box);
    const channels = Array.from({ length: 16 }, (_, number) => `#c${number}`);
    await Promise.all(channels.map((channel) => finished(user.start('follow', channel))));
    expect(JSON.parse(box.read('.grpvn/state.json')).follow.sort()).toEqual(channels.sort());
  });

  test('--as is that agent, with its own inbox and follows, and leaves the file alone', () => {
    const box = sandbox();
    const user = speaker(box);
    expect(user.ok('init', '--as', 'author')).toBe('author');
    expect(user('init', '--as', 'other').stderr).toContain('--force');
    user.ok('--as', 'reader', 'follow', '#own');
    user.ok('s', '@reader', 'for reader');
    expect(user.ok('--as', 'reader', 'c')).toBe('1 @me');
    expect(user('c').status).toBe(2);
    expect(JSON.parse(box.read('.grpvn/state.json'))).toEqual({ name: 'author', follow: [] });
  });

  test('a project inherits follows once, hears from then on, and is one participant in all its folders', () => {
    const box = sandbox();
    box.write('.grpvn/state.json', '\ufeff{"name": "user", "follow": ["#dev"], "default_channel": "#dev"}\r\n');
    speaker(box).ok('s', 'before');
    const inProject = (folder) => speaker(folder, { GRPVN_SCOPE: 'project' });
    const [shop, blog] = [inProject(box.repo('shop')), inProject(box.repo('blog'))];
    const { name, state } = shop.json('i');
    expect(state).toMatch(/state@shop-[0-9a-f]{6}\.json$/);
    expect(JSON.parse(box.read(state))).toEqual({
      name,
      follow: ['#dev'],
      default_channel: '#dev',
      root: box.path('shop'),
    });
    blog.ok('s', 'after');
    expect(inProject(box.at('shop/src')).json('r')).toMatchObject([{ body: 'after' }]);
    expect(shop.json('--scope', 'host', 'i').name).toBe('user');
  });

  test('spaces and control characters around a name are no part of it', () => {
    const box = sandbox();
    box.write('.grpvn/state.json', { name: ' author\0', follow: ['#dev '], default_channel: '\x1b[1m#dev' });
    expect(speaker(box).json('i')).toMatchObject({ name: 'author', follow: ['#dev'], default_channel: '#dev' });
  });

  test('one that cannot be parsed is named, and not overwritten', () => {
    const box = sandbox();
    const file = box.write('mine.json', '{"name": "author",');
    expect(box.run('grpvn', ['--state', file, 'follow', '#dev']).stderr).toContain(`Cannot read ${file}`);
    expect(box.read(file)).toBe('{"name": "author",');
  });
});
