// The lines that scripts and models read, the same from the command and from the tools.
import type { Database } from '../base/database';
import { oneLine } from '../base/text';
import type { Channel } from './history';
import { type Message, shortId } from './message';
import { safeName } from './names';
import type { Participant } from './participant';
import type { DeliveryReceipt } from './receipts';
import { countUnread, directTarget, NOTICE_CAP, type UnreadCount } from './unread';

export const targetLabel = (me: Participant, target: string): string => (target === directTarget(me) ? '@me' : target);

export interface LineStyle {
  full?: boolean;
  ts?: boolean;
}

/** `ID [TARGET] SENDER: BODY reply:PARENT`. Further lines are indented, so a body cannot pass for another message. */
export function messageLine(db: Database, me: Participant, message: Message, { full, ts }: LineStyle = {}): string {
  const show = (id: string) => (full ? id : shortId(db, id));
  const target = message.target === me.defaultChannel ? '' : `[${targetLabel(me, message.target)}] `;
  const head = oneLine(`${ts ? `[${message.created_at}] ` : ''}${show(message.id)} ${target}${message.sender}:`);
  const reply = message.parent_id ? ` reply:${oneLine(show(message.parent_id))}` : '';
  return `${head} ${message.body.replace(/[\n\u2028\u2029]/g, '\n  ')}${reply}`;
}

/** Such as `2 #dev 1 @me`. */
export const countsLine = (me: Participant, counts: UnreadCount[], cap = Infinity): string =>
  counts
    .map(({ target, count }) => `${count > cap ? `${cap}+` : count} ${safeName(targetLabel(me, target))}`)
    .join(' ');

/** Empty if nothing is unread. `shown` is printed along with this line, and so is not counted. */
export function unreadLine(db: Database, me: Participant, shown?: Message): string {
  const counts = countUnread(db, me, NOTICE_CAP).flatMap(({ target, count: all }) => {
    const count = target === shown?.target ? all - 1 : all;
    return count > 0 ? { target, count } : [];
  });
  return countsLine(me, counts, NOTICE_CAP);
}

const SECOND = { unit: 's', ms: 1000 };
const UNITS = [
  { unit: 'd', ms: 86_400_000 },
  { unit: 'h', ms: 3_600_000 },
  { unit: 'm', ms: 60_000 },
];

export function shortAge(time: number, now: number): string {
  const { unit, ms } = UNITS.find(({ ms }) => now - time >= ms) ?? SECOND;
  return `${Math.max(0, Math.floor((now - time) / ms))}${unit}`;
}

export const channelLine = ({ channel, count, last_at, following }: Channel, now: number): string =>
  oneLine(`${channel} ${count} ${last_at === null ? '-' : shortAge(last_at, now)}${following ? ' following' : ''}`);

/** Such as `ID [#dev] answered by reviewer`. */
export function receiptLine(db: Database, { id, target, status, read_by, answered_by, gone }: DeliveryReceipt): string {
  const names = status === 'answered' ? answered_by : read_by;
  const by = names.length > 0 ? ` by ${names.join(', ')}` : '';
  return oneLine(
    `${shortId(db, id)} [${target}] ${status}${by}${gone && status !== 'answered' ? ' (the recipient is gone)' : ''}`,
  );
}
