import { onTestFinished } from 'vitest';
import { identify } from '../../src/chat/identity';
import { follow, reloadParticipant } from '../../src/chat/participant';
import { send } from '../../src/chat/send';
import { openChat } from '../../src/chat/store';
import { markRead, peekUnread } from '../../src/chat/unread';
import { sandbox } from './test-sandbox.mjs';

/** A chat store in this process, for the running test. */
export function chatInProcess(box = sandbox()) {
  const db = openChat(box.env);
  onTestFinished(() => db.close());
  async function agent(name, ...channels) {
    const first = follow(db, await identify(db, { ...box.env, GRPVN_AS: name }, box.dir), channels);
    const me = () => reloadParticipant(db, first);
    return {
      me,
      send: (target, body, extra) => send(db, box.env, me(), { target, body, cwd: box.dir, ...extra }, Date.now()),
      read(limits) {
        const messages = peekUnread(db, me(), limits);
        markRead(db, me(), messages);
        return messages.map(({ body }) => body);
      },
    };
  }
  return { box, db, agent };
}
