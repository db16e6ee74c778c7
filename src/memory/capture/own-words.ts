// Strips from a message what its author did not write: host markup, editor context and pasted code.
import { withoutPrivate } from '../../base/redact';

/**
 * What hosts and Grove put into a prompt.
 * A tag that is quoted, or stands in a sentence, is only being talked about.
 */
const MARKUP =
  /(?<![`'"])<(grove-[\w-]+|system-reminder|task-notification|local-command-\w+|command-message|ide_\w+|bash-(?:input|stdout|stderr)|environment_context|user_instructions|user_shell_command|turn_aborted|subagent_notification|hook_(?:context|prompt)|user_action|codex_internal_context|skill|INSTRUCTIONS)(?: [^<>\n]{0,200})?>(?![,.]? [a-z])[\s\S]*?(?:<\/\1>|$)|^# AGENTS\.md instructions.*|\[Image #\d+\]/g;

/** Codex's editor extension puts the open tabs and the selected lines ahead of the request. */
const EDITOR_CONTEXT = /^\s*# (?:Context from my IDE setup|Files mentioned by the user):[\s\S]*\n## My request.*?:/;

/** Whether a tag wraps what someone else sent, as `<agent-message>` and `<channel source="…">` do. */
export function isEnvelope(name: string, attributes: string): boolean {
  if (/^(?:command|user)[_-]/.test(name)) return false;
  const namesSender = /\s(?:from|sender|source|\w+_id)=["']/.test(attributes);
  return (
    /(?:agent|teammate|peer|session)[_-]message$/.test(name) || (namesSender && /^channel$|message|event/.test(name))
  );
}

const UNQUOTED_TAG = /(?<!`)<([a-z][\w-]{0,60})( [^<>]{0,1000})?>/g;
/** Each costs a search of the whole text, which may be megabytes. */
const MAX_ENVELOPE_KINDS = 8;

/** An envelope ends at its last closing tag, since the sender may have put one inside. Quoted in backticks, it stays. */
function withoutEnvelopes(text: string): string {
  let kept = '';
  let from = 0;
  const searched = new Set<string>();
  for (const { 0: tag, 1: name = '', 2: attributes = '', index } of text.matchAll(UNQUOTED_TAG)) {
    if (index < from || searched.has(name) || !isEnvelope(name, attributes)) continue;
    if (searched.add(name).size > MAX_ENVELOPE_KINDS) break;
    const closing = text.lastIndexOf(`</${name}>`);
    if (closing < index + tag.length) continue;
    kept += text.slice(from, index);
    from = closing + `</${name}>`.length;
  }
  return kept + text.slice(from);
}

/** A prompt without host markup, other agents' messages and `<private>` text. */
export const ownWords = (prompt: string): string =>
  withoutEnvelopes(withoutPrivate(prompt))
    .replace(EDITOR_CONTEXT, '')
    .replace(MARKUP, '')
    .replace(/<\/?command-(?:name|args)>/g, ' ')
    .trim();

/** People also open a fence at the end of a sentence, and close it at the end of a line of code. */
export function withoutFences(text: string): string {
  if (!/```|~~~/.test(text)) return text;
  let open = '';
  const kept = text.split('\n').flatMap((line) => {
    const [before = '', fence = '', after = '', more] = line.split(/(`{3,}|~{3,})/, 4);
    if (!fence || more) return open ? [] : line;
    const startsLine = /^[\s>]*$/.test(before);
    if (open) {
      const closes = fence.startsWith(open) && (!after.trim() || (startsLine && /^\s/.test(after)));
      if (closes) open = '';
      return closes ? after : [];
    }
    if (!startsLine && (fence[0] === '~' || !/^[\w+-]*$/.test(after.trimEnd()))) return line;
    open = fence;
    return startsLine ? '' : before;
  });
  return kept.join('\n');
}
