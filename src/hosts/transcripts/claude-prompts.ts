// Who wrote a row that Claude Code files under the user's name.
import type { EventBody } from '../../base/events';
import { asObject, asString, type JsonObject } from '../../base/json';
import { ownWords } from '../../memory/capture/own-words';
import { isHostProse, promptOrigin } from '../dialects/prompt-origin';

/** Versions differ in which of these fields they write. `sdk` says only how a prompt came in, not from whom. */
function declaredOrigin({ origin, turnOrigin, commandMode, promptSource, planContent }: JsonObject) {
  // The agent wrote the plan, but the user has read it and asked for it.
  if (planContent) return 'human';
  const named = [asObject(origin).kind, turnOrigin, commandMode].map(asString);
  const kind = named.find((name) => name && !['sdk', 'prompt', 'bash'].includes(name)) ?? promptSource;
  if (kind === 'human' || kind === 'typed') return 'human';
  if (kind === 'task-notification' || kind === 'task_notification') return 'wake';
  return kind === 'system' || (kind && kind !== promptSource) ? 'peer' : undefined;
}

/** `row` is a user's row, or a queued command. Undefined for text that the host adds to a turn without starting one. */
export function promptEvent(row: JsonObject, text: string): EventBody | undefined {
  if (text.startsWith('[Request interrupted by user')) return { type: 'interrupt' };
  if (row.isCompactSummary || /^\s*<(local-command-|bash-)/.test(text)) return undefined;
  const declared = declaredOrigin(row);
  const guessed = promptOrigin(text);
  const resumes = guessed.resumes ?? asString(asObject(row.origin).senderTaskId);
  if (declared && declared !== 'human') return { type: 'prompt', text, origin: declared, resumes };
  const hasWords = !!ownWords(text);
  if (declared && !row.isMeta && hasWords) return { type: 'prompt', text, origin: 'human' };
  const isMessage = guessed.origin === 'peer' ? !hasWords || !!resumes : /^\s*<(task-not|grove-wake)/.test(text);
  if (isHostProse(text) || (row.isMeta && !isMessage)) return undefined;
  return { type: 'prompt', text, ...guessed };
}
