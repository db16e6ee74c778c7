// Empty states, error messages, page headings and toasts.
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Icon, type IconName } from './icon';

export const EmptyState = ({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children: ComponentChildren;
}) => (
  <div class="empty">
    <Icon name={icon} />
    <h2>{title}</h2>
    <p>{children}</p>
  </div>
);

export const ErrorMessage = ({ error }: { error?: Error }) =>
  error ? (
    <p class="problem" role="alert">
      {error.message}
    </p>
  ) : null;

export const Heading = ({ title, about, children }: { title: string; about: string; children?: ComponentChildren }) => (
  <div class="heading">
    <div>
      <h1>{title}</h1>
      <p>{about}</p>
    </div>
    {children}
  </div>
);

const TOAST = 'grove-toast';
const TOAST_MS = 6000;

export const toast = (detail: string): boolean => dispatchEvent(new CustomEvent(TOAST, { detail }));

export function Toasts() {
  const [text, setText] = useState('');
  useEffect(() => {
    let timer = 0;
    function show(event: Event) {
      setText((event as CustomEvent<string>).detail);
      clearTimeout(timer);
      timer = window.setTimeout(() => setText(''), TOAST_MS);
    }
    addEventListener(TOAST, show);
    return () => removeEventListener(TOAST, show);
  }, []);
  return (
    <div class="toasts" role="status">
      {text && <p>{text}</p>}
    </div>
  );
}
