// A resident agent on the built library: `chat-peer.mjs ROLE ARGUMENT`, as GRPVN_AS. It reports on stdout.
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { program } from './sandbox.mjs';

const { openGrove, identify, follow, send, peekUnread, markRead, waitForUnread } = createRequire(import.meta.url)(
  program('index'),
);
const [role, argument] = process.argv.slice(2);
const { env } = process;
const db = openGrove(env).chat;
const me = follow(db, await identify(db, env, '.'), ['#load']);
const say = (line) => writeSync(1, `${line}\n`);
const post = async (body) => (await send(db, env, me, { target: '#load', body, cwd: '.' }, Date.now())).message;
const now = () => Number(process.hrtime.bigint()) / 1e6;

async function read(each) {
  while (await waitForUnread(db, me, {})) {
    const messages = peekUnread(db, me, { limit: 7 });
    each(messages, now());
    markRead(db, me, messages);
  }
}

const ROLES = {
  /** Prints the id of each message once it is acknowledged. */
  async writer() {
    for (let count = 0; count < Number(argument); count++, await sleep(1)) say((await post(`message ${count}`)).id);
  },
  reader: () => read((messages) => say(messages.map(({ id }) => id).join('\n'))),
  /** Sends as fast as it can, from the moment that its input gives a line. */
  async flood() {
    say('ready');
    await once(process.stdin, 'data');
    for (let count = 0; count < Number(argument); count++)
      await post(
        `build ${count} of the staging pipeline passed, with the flaky socket test retried once by the worker`,
      );
    say('done');
  },
  /** Sends the time at uneven intervals, and then prints when each message was committed. */
  async clock() {
    const write = db.write.bind(db);
    const commits = [];
    let depth = 0;
    let commit;
    db.write = (change) => {
      depth++;
      const result = write(change);
      // A send may go on to index, in a second transaction.
      if (--depth === 0) commit ??= now();
      return result;
    };
    for (let count = 0; count < Number(argument); count++, await sleep(5 + (count % 7))) {
      commit = undefined;
      await post(String(now()));
      commits.push(commit);
    }
    say(commits.join('\n'));
  },
  /** Prints the time in each message, and the time at which it has the message in hand. */
  stopwatch() {
    say('ready');
    return read((messages, at) => say(messages.map(({ body }) => `${body} ${at}`).join('\n')));
  },
};

await ROLES[role]();
