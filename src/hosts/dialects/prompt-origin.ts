import type { EventOf } from '../../base/events';

/** Opens every prompt with which Grove itself wakes a session, so that it is not taken for the user's. */
const WAKE_TAG = '<grove-wake>';

export const asWakeUp = (text: string): string => WAKE_TAG + text + WAKE_TAG.replace('<', '</');

export function promptOrigin(text: string): Pick<EventOf<'prompt'>, 'origin' | 'resumes'> {
  const opening = text.trimStart().slice(0, 2000);
  if (opening.startsWith('<task-notification>'))
    return { origin: 'wake', resumes: /<task-id>(.+?)</.exec(opening)?.[1] };
  return { origin: opening.startsWith(WAKE_TAG) || opening.startsWith('<subagent_notification>') ? 'wake' : 'human' };
}
