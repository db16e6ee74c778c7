// Who wrote a prompt, judged by its text. Hosts submit their own notices and other agents' messages as the user's.
// A host that says who wrote one is asked first (see transcripts/claude-prompts.ts).
import type { EventOf } from '../../base/events';
import { isEnvelope, ownWords } from '../../memory/capture/own-words';

export type PromptOrigin = Pick<EventOf<'prompt'>, 'origin' | 'resumes'>;

/** Opens every prompt with which Grove itself wakes a session, so that it is not taken for the user's. */
const WAKE_TAG = '<grove-wake>';

export const asWakeUp = (text: string): string => WAKE_TAG + text + WAKE_TAG.replace('<', '</');

/** These may be left open, or be followed by the host's own sentences. */
const NOTICE = /^<(?:grove-wake>|(?:task-notification|subagent_notification)>(?![,.]? [a-z]))/;
/** Text that a host adds with no markup: a hook's verdict, a summary of the conversation, a skill, an interruption. */
const HOST_PROSE =
  /^(?:\w+ hook feedback:\n|Operation stopped by hook|This session is being continued from a previous conversation|Another language model started to solve this problem|Base directory for this skill: |Caveat: The messages below were generated|\[Request interrupted by user[^\]\n]*\]\s*$|(?:System: Please continue|Continue from where you left off)\.\s*$)/;
const PEER_PROSE = /^(?:Another Claude|A peer) session sent a message[^\n]{0,40}:\n/;
/** Markup that a host puts around what the user did write. */
const AROUND_USER = /^(?:command-(?:name|args)|pasted[_-]\w+|user[_-](?:query|request|prompt)|image)$/i;

/** Each costs a search of the whole text, which may be megabytes. */
const MAX_ELEMENTS = 20;
const OPENING_TAG = /\s*<([a-z][\w:-]{0,60})(\s[^<>]{0,1000})?>/iy;

export const isHostProse = (text: string): boolean => HOST_PROSE.test(text.trimStart());

/** The elements at the start of a text, and whether it holds nothing else. */
function leadingElements(text: string) {
  const elements: { name: string; attributes: string }[] = [];
  const tag = new RegExp(OPENING_TAG);
  let end = 0;
  for (let found = tag.exec(text); found && elements.length < MAX_ELEMENTS; found = tag.exec(text)) {
    const [, name = '', attributes = ''] = found;
    // The last closing tag, since the sender may have put one into the message.
    const closing = text.lastIndexOf(`</${name}>`);
    const isEmpty = attributes.endsWith('/');
    const isOpen = !isEmpty && closing < tag.lastIndex;
    if (isOpen && !(attributes && isEnvelope(name, attributes))) break;
    elements.push({ name, attributes });
    end = isOpen ? text.length : isEmpty ? tag.lastIndex : closing + `</${name}>`.length;
    tag.lastIndex = end;
  }
  return { elements, isAll: !text.slice(end).trim() };
}

/**
 * A prompt is a person's if it has words outside of markup, or uses plain tags such as `<task>`. One that lies wholly
 * in a program's kind of tag, with a compound name or with attributes, is not, even if no host is known to use that tag.
 */
export function promptOrigin(whole: string): PromptOrigin {
  const text = whole.trimStart();
  const opening = text.slice(0, 2000);
  if (NOTICE.test(opening)) return { origin: 'wake', resumes: /<task-id>(.+?)</.exec(opening)?.[1] };
  if (HOST_PROSE.test(text)) return { origin: 'wake' };
  const { elements, isAll } = leadingElements(text);
  const [first] = elements;
  if (PEER_PROSE.test(opening) || (first && isEnvelope(first.name, first.attributes)))
    return { origin: 'peer', resumes: /<agent-message from="([^"]+)"/.exec(opening)?.[1] };
  if (!first || !isAll || elements.some(({ name }) => name === 'private' || AROUND_USER.test(name)))
    return { origin: 'human' };
  const own = ownWords(text);
  if (!own) return { origin: 'wake', resumes: /<task-id>(.+?)</.exec(opening)?.[1] };
  const isWrapped = leadingElements(own).elements.every(({ name, attributes }) => /[_:-]/.test(name) || attributes);
  return { origin: isWrapped ? 'peer' : 'human' };
}

const TYPED_MID_TURN = /^The user sent a new message while you were working:\n([\s\S]*?)(?:\n\nThis is how .*\s*)?$/;

/** For a request to a model, where a host puts its own blocks of text beside the user's, in one message or several. */
export function promptInBlocks(blocks: readonly string[]): PromptOrigin & { text: string } {
  // What follows a slash command is the text that it stands for, unless the host ran the command itself.
  const isExpansion = (at: number) => /^\s*<command-message>/.test(blocks[at - 1] ?? '');
  const isLocalCommand = (at: number) => /^\s*<local-command-std/.test(blocks[at + 1] ?? '');
  const parts = blocks.flatMap((block, at) => {
    if (isExpansion(at) || (isLocalCommand(at) && block.includes('<command-name>'))) return [];
    if (block.startsWith('# AGENTS.md instructions')) return { text: block, origin: 'wake' as const };
    const text = TYPED_MID_TURN.exec(block)?.[1] ?? block;
    return { text, ...promptOrigin(text) };
  });
  const typed = parts.filter(({ origin }) => origin === 'human').map(({ text }) => text);
  if (typed.length > 0 || parts.length === 0) return { origin: 'human', text: typed.join('\n\n') };
  const main =
    parts.find(({ origin }) => origin === 'peer') ?? parts.findLast(({ resumes }) => resumes) ?? parts.at(-1);
  return { origin: 'wake', text: '', ...main };
}
