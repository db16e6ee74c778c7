import { useEffect, useRef, useState } from 'preact/hooks';
import type { Message } from '../../src/chat/message';
import type { Rooms } from '../../src/server/dashboard/local-chat';
import { request } from '../api';
import { useAction } from '../live';
import { ErrorMessage, toast } from '../parts/notices';

interface ComposerProps {
  room: string;
  agents: Rooms['agents'];
  /** The agent that a direct message goes to, until another is typed. */
  to?: string;
  replyTo?: Message;
  endReply(): void;
}

export function Composer({ room, agents, to = '', replyTo, endReply }: ComposerProps) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [recipient, setRecipient] = useState(to);
  const [question, setQuestion] = useState(false);
  const { run, busy, error } = useAction();
  const isDirect = room === '@me';
  useEffect(() => {
    if (replyTo || to) field.current?.focus();
  }, [replyTo, to]);

  async function send(input: HTMLTextAreaElement) {
    const body = input.value;
    const target = replyTo?.id ?? (isDirect ? `@${recipient.trim().replace(/^@/, '')}` : room);
    const { warnings } = await request<{ warnings: string[] }>('POST', '/api/chat/messages', {
      target,
      body,
      question,
    });
    // Clear only what was sent, and keep anything typed during the request.
    input.value = input.value.startsWith(body) ? input.value.slice(body.length) : input.value;
    setQuestion(false);
    endReply();
    if (warnings.length > 0) toast(warnings.join(' '));
  }

  function onSubmit(event: Event) {
    event.preventDefault();
    const input = field.current;
    if (input?.value.trim()) run(() => send(input));
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'Escape') endReply();
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.current?.form?.requestSubmit();
  }

  return (
    <form class="composer" onSubmit={onSubmit}>
      {replyTo && (
        <div class="buttons">
          <span class="soft clipped wide">
            Replying to {replyTo.sender}: {replyTo.body}
          </span>
          <button type="button" class="plain" onClick={endReply}>
            Cancel
          </button>
        </div>
      )}
      <textarea
        ref={field}
        rows={2}
        aria-label="Message"
        placeholder={isDirect ? 'Write to one agent' : `Write to ${room}. An @name gets that agent’s attention.`}
        onKeyDown={onKeyDown}
      />
      <ErrorMessage error={error} />
      <div class="buttons">
        {isDirect && !replyTo && (
          <input
            aria-label="To"
            placeholder="To which agent"
            list="agents"
            required
            value={recipient}
            onInput={(event) => setRecipient(event.currentTarget.value)}
          />
        )}
        <datalist id="agents">
          {agents.map(({ name }) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <label class="check wide">
          <input type="checkbox" checked={question} onChange={(event) => setQuestion(event.currentTarget.checked)} />
          Needs an answer
        </label>
        <button type="submit" class="primary" aria-disabled={busy}>
          Send
        </button>
      </div>
    </form>
  );
}
