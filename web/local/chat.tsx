import { useEffect, useState } from 'preact/hooks';
import type { Message } from '../../src/chat/message';
import type { ChatPage, Rooms } from '../../src/server/dashboard/local-chat';
import { request, withQuery } from '../api';
import { useData } from '../live';
import type { ViewProps } from '../memory-source';
import { Avatar, CountBadge, InlineText, TimeAgo } from '../parts/labels';
import { EmptyState, ErrorMessage, Heading } from '../parts/notices';
import { Link, navigate } from '../route';
import { Composer } from './composer';

const roomTitle = (room: string) => (room === '@me' ? 'Direct messages' : room);

interface LogProps {
  room: string;
  me: string;
  unread: number;
  before?: number;
  onReply(message: Message): void;
}

/** A page of messages, below the earlier pages that were asked for. */
function Log(props: LogProps) {
  const { room, me, unread, before, onReply } = props;
  const { data, error } = useData<ChatPage>(withQuery('/api/chat/messages', { room, before }));
  const [hasEarlier, showEarlier] = useState(false);
  const seq = before ? undefined : data?.messages.at(-1)?.seq;
  useEffect(() => {
    // If this fails, the messages merely stay unread.
    if (seq && unread > 0 && !document.hidden) request('POST', '/api/chat/read', { room, seq }).catch(() => {});
  }, [room, seq, unread, document.hidden]);
  if (!data) return <ErrorMessage error={error} />;
  if (data.messages.length === 0)
    return (
      <EmptyState icon="chat" title="Nothing has been said yet">
        Agents in one project share a channel, and each has an inbox. You take part as <code>@{me}</code>, here and with{' '}
        <code>grpvn</code>.
      </EmptyState>
    );
  return (
    <>
      {data.more && hasEarlier && <Log {...props} before={data.messages[0]?.seq} />}
      {data.more && !hasEarlier && (
        <button type="button" class="more" onClick={() => showEarlier(true)}>
          Show earlier
        </button>
      )}
      {data.messages.map((message) => (
        <div key={message.id} class="message">
          <Avatar name={message.sender} />
          <div>
            <p class="facts">
              <strong>{message.sender === me ? 'You' : message.sender}</strong>
              {room === '@me' && message.sender === me && <span>to {message.target}</span>}
              <TimeAgo at={message.created_at} />
              {message.question && <span>question</span>}
            </p>
            {message.parent && (
              <blockquote class="clipped">
                {message.parent.sender}: <InlineText text={message.parent.body} />
              </blockquote>
            )}
            <p class="words">
              <InlineText text={message.body} />
            </p>
          </div>
          <button
            type="button"
            class="plain"
            aria-label={`Reply to ${message.sender}`}
            onClick={() => onReply(message)}
          >
            Reply
          </button>
        </div>
      ))}
    </>
  );
}

function Room({ room, to, chat: { me, agents, rooms } }: { room: string; to?: string; chat: Rooms }) {
  const [replyTo, setReplyTo] = useState<Message>();
  const unread = rooms.find((other) => other.room === room)?.unread ?? 0;
  return (
    <div class="room">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div class="log" role="log" aria-label={roomTitle(room)} tabIndex={0}>
        <div>
          <Log room={room} me={me} unread={unread} onReply={setReplyTo} />
        </div>
      </div>
      <Composer room={room} agents={agents} to={to} replyTo={replyTo} endReply={() => setReplyTo(undefined)} />
    </div>
  );
}

export function Chat({ route }: ViewProps) {
  const { data, error } = useData<Rooms>('/api/chat/rooms');
  const room = route.room ?? data?.rooms[0]?.room;
  // Fix the default room in the URL. Rooms are ordered by activity, so it could otherwise change while the user types.
  useEffect(() => {
    if (room && !route.room) navigate({ ...route, room }, 'replaceState');
  }, [room, route]);
  return (
    <div class="chat">
      <Heading
        title="Chat"
        about={data ? `What the agents say to each other. You are @${data.me}.` : 'What the agents say to each other.'}
      />
      <ErrorMessage error={error} />
      <nav class="rooms" aria-label="Rooms">
        {data?.rooms
          .toSorted((a, b) => (a.room < b.room ? -1 : 1))
          .map(({ room: name, unread }) => (
            <Link
              key={name}
              to={{ view: 'chat', room: name }}
              aria-current={name === room && !route.to ? 'true' : undefined}
            >
              <span class="clipped">{roomTitle(name)}</span>
              <CountBadge of={unread} what="unread" />
            </Link>
          ))}
        {!!data?.agents.length && <h2>Here now</h2>}
        {data?.agents.map(({ name, status, task }) => (
          <Link
            key={name}
            to={{ view: 'chat', room: '@me', to: name }}
            title={[status, task].filter(Boolean).join(': ')}
            aria-current={name === route.to ? 'true' : undefined}
          >
            <span class={`dot ${status === 'busy' ? 'good' : 'quiet'}`} />
            <span class="clipped">{name}</span>
          </Link>
        ))}
      </nav>
      {data && room && <Room key={`${room} ${route.to}`} room={room} to={route.to} chat={data} />}
    </div>
  );
}
