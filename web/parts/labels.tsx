// Small inline components: badges, times, avatars and text.
import { age } from '../../src/base/text';
import type { Freshness } from '../../src/memory/pins/verify';

export type Tone = 'good' | 'warn' | 'bad' | 'quiet';

export const FRESHNESS: Readonly<Record<Freshness, { label: string; tone: Tone; meaning: string }>> = {
  current: { label: 'Current', tone: 'good', meaning: 'The code that it is pinned to is unchanged in the checkout.' },
  changed: { label: 'Changed', tone: 'warn', meaning: 'Some of its code has changed since, so it may be out of date.' },
  gone: { label: 'Gone', tone: 'bad', meaning: 'The code that it is pinned to is not in the checkout.' },
  unpinned: { label: 'Unpinned', tone: 'quiet', meaning: 'It is pinned to no code, so nothing can confirm it.' },
};

export const FreshnessBadge = ({ freshness }: { freshness?: Freshness }) =>
  freshness ? (
    <span class={`state ${FRESHNESS[freshness].tone}`} title={FRESHNESS[freshness].meaning}>
      {FRESHNESS[freshness].label}
    </span>
  ) : null;

export function TimeAgo({ at }: { at: string | number }) {
  const date = new Date(at);
  return (
    <time dateTime={date.toJSON()} title={date.toLocaleString()}>
      {age(date.getTime(), Date.now())}
    </time>
  );
}

export const CountBadge = ({ of, what }: { of?: number; what: string }) =>
  of ? (
    <span class="count">
      {of > 99 ? '99+' : of}
      <span class="unseen"> {what}</span>
    </span>
  ) : null;

export function Avatar({ name }: { name: string }) {
  const letters = [...name];
  const hue = letters.reduce((hash, letter) => (hash * 31 + (letter.codePointAt(0) ?? 0)) % 360, 7);
  return <span class="avatar" style={{ '--hue': hue }} data-letter={letters[0] ?? '?'} aria-hidden="true" />;
}

/** Shows untrusted text. Backticks become `<code>`; no other Markdown or HTML is interpreted. */
export const InlineText = ({ text }: { text: string }) => (
  <>
    {text.split(/(```[^`]*```|`[^`\n]+`)/).map((part, at) => {
      if (at % 2 === 0) return part;
      const isBlock = part.startsWith('```');
      return (
        <code key={at} class={isBlock ? 'block' : undefined}>
          {isBlock ? part.slice(3, -3).replace(/^\w*\n|\n$/g, '') : part.slice(1, -1)}
        </code>
      );
    })}
  </>
);
