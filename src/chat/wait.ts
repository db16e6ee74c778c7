import type { Database } from '../base/database';
import { type WaitOptions, waitForChange } from '../base/notify';
import type { Message } from './message';
import { type Participant, reloadParticipant } from './participant';
import { answersTo } from './receipts';
import { notifyPath } from './store';
import { countUnread, type UnreadCount } from './unread';

/** Undefined on a timeout. A channel that is followed meanwhile counts too. */
export function waitForUnread(db: Database, me: Participant, options: WaitOptions): Promise<UnreadCount[] | undefined> {
  const check = () => {
    const counts = countUnread(db, reloadParticipant(db, me));
    return counts.length > 0 ? counts : undefined;
  };
  return waitForChange(notifyPath(db), check, options);
}

/** The first reply to the question from anyone else, or undefined on a timeout. */
export const waitForAnswer = (db: Database, question: Message, options: WaitOptions): Promise<Message | undefined> =>
  waitForChange(notifyPath(db), () => answersTo(db, question)[0], options);
