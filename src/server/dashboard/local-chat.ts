// The dashboard's chat routes. The user has the same chat identity here as in their terminal.
import { type Context, Hono } from 'hono';
import * as z from 'zod';
import type { Database } from '../../base/database';
import { advanceCursor } from '../../chat/cursors';
import { directSeqs, listChannels, newestSeqs } from '../../chat/history';
import { identify } from '../../chat/identity';
import { AT_SEQS, isQuestion, type Message, messageWithId, selectMessages } from '../../chat/message';
import { isChannel } from '../../chat/names';
import type { Participant } from '../../chat/participant';
import { send } from '../../chat/send';
import { latestSeq } from '../../chat/store';
import { countUnread, directTarget, NOTICE_CAP } from '../../chat/unread';
import { keepAnswers } from '../../session/chat/answers';
import { liveAgents } from '../../session/chat/who';
import type { Grove } from '../../session/grove';
import { parseBody } from '../team/guards';
import { validate } from '../team/http-error';
import type { LocalRoute } from './local';

const PAGE = 100;

/** A channel, or `@me` for all of the person's direct messages. */
const room = z.string().regex(/^(#.+|@me)$/, 'must be a #channel or @me');
const MESSAGES_QUERY = z.object({ room, before: z.coerce.number().int().optional() });
const DRAFT = z.object({ target: z.string(), body: z.string(), question: z.boolean().optional() });

const identifyUser = ({ var: { grove, cwd } }: Context<LocalRoute>) => identify(grove.chat, grove.env, cwd);

/** The dashboard shows every channel, so it counts unread messages in all of them, followed or not. */
function listRooms(grove: Grove, me: Participant) {
  const agents = liveAgents(grove, Date.now());
  const used = listChannels(grove.chat, me).map(({ channel }) => channel);
  const follow = [...new Set([...used, ...agents.flatMap(({ project }) => (project ? `#${project}` : []))])];
  const counts = countUnread(grove.chat, { ...me, follow }, NOTICE_CAP);
  const unread = (target: string) => counts.find((count) => count.target === target)?.count ?? 0;
  const rooms = [...follow, '@me'].map((room) => ({ room, unread: unread(isChannel(room) ? room : directTarget(me)) }));
  return { me: me.name, agents, rooms };
}

export type Rooms = ReturnType<typeof listRooms>;

export interface ChatPage {
  /** Oldest first. */
  messages: (Message & { question: boolean; parent?: Pick<Message, 'sender' | 'body'> })[];
  more: boolean;
}

function readChatPage(db: Database, me: Participant, { room, before }: z.infer<typeof MESSAGES_QUERY>): ChatPage {
  const seqs = isChannel(room)
    ? newestSeqs(db, [{ target: room }], PAGE + 1, before)
    : directSeqs(db, me, PAGE + 1, before);
  const messages = selectMessages(db, `${AT_SEQS} ORDER BY seq`, JSON.stringify(seqs.slice(0, PAGE))).map((message) => {
    const parent = messageWithId(db, message.parent_id);
    const isVisible =
      parent && (isChannel(parent.target) || parent.sender === me.name || parent.target === directTarget(me));
    return { ...message, question: isQuestion(message), parent: isVisible ? parent : undefined };
  });
  return { messages, more: seqs.length > PAGE };
}

export const chatRoutes = () =>
  new Hono<LocalRoute>()
    .get('/rooms', async (c) => c.json(listRooms(c.var.grove, await identifyUser(c))))
    .get('/messages', async (c) =>
      c.json(readChatPage(c.var.grove.chat, await identifyUser(c), validate(MESSAGES_QUERY, c.req.query()))),
    )
    .post('/messages', async (c) => {
      const { grove, cwd } = c.var;
      const draft = { ...(await parseBody(c, DRAFT)), hops: 0, cwd };
      const { message, warnings, answers } = await send(
        grove.chat,
        grove.env,
        await identifyUser(c),
        draft,
        Date.now(),
      );
      if (answers) await keepAnswers(grove, [answers]);
      return c.json({ id: message.id, warnings });
    })
    .post('/read', async (c) => {
      const { chat } = c.var.grove;
      const me = await identifyUser(c);
      const seen = await parseBody(c, z.object({ room, seq: z.int().min(0) }));
      advanceCursor(
        chat,
        me.name,
        isChannel(seen.room) ? seen.room : directTarget(me),
        Math.min(seen.seq, latestSeq(chat)),
      );
      return c.json({});
    });
