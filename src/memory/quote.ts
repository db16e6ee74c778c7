// Hook context reaches the model with system authority, so stored text is escaped and quoted before it goes there.
import { clip, oneLine } from '../base/text';

export const VERIFIED_HEADING = 'VERIFIED CONTEXT FROM PREVIOUS SESSIONS';
export const UNCONFIRMED_HEADING = 'EARLIER NOTES THAT THIS CHECKOUT DOES NOT CONFIRM';

const HEADINGS = [VERIFIED_HEADING, UNCONFIRMED_HEADING].map((heading) => heading.replaceAll(' ', '\\W*'));
const FORGED_HEADING = new RegExp(`${HEADINGS.join('|')}|\\[\\s*task\\s*:|\\bOn record for(?= \\S+: )`, 'gi');

/** Characters that a model reads but a person cannot see. Joiners are kept after non-ASCII text, which may need them. */
const INVISIBLE = /[\xad\u200b\u2060-\u2064\ufeff\u{e0000}-\u{e007f}]|(?<=[ -~])[\u200c-\u200f]+/gu;
const WIDE_LETTERS = /[\uff21-\uff3a\uff41-\uff5a]/g;

/** One line that can neither open nor close a tag, nor pass for one of Grove's own headings. */
export function escapeLine(text: string, limit: number): string {
  const line = oneLine(text.slice(0, limit * 4))
    .replace(INVISIBLE, '')
    .replace(WIDE_LETTERS, (letter) => letter.normalize('NFKC'))
    .replace(/<(?=\s*\/|[a-z!?|])/gi, '‹')
    .replace(FORGED_HEADING, (found) => found.toLowerCase().replace(/\W+/g, '_'));
  return clip(line, limit);
}

/** For the inside of square brackets. */
export const bracketed = (text: string, limit: number): string =>
  escapeLine(text, limit).replaceAll('[', '(').replaceAll(']', ')');

export const quote = (text: string, limit: number): string => JSON.stringify(escapeLine(text, limit));

/** A file's name is quoted if it could pass for a sentence, or end a quote. */
export const fileName = (path: string, limit: number): string => (/[\s"]/.test(path) ? quote : escapeLine)(path, limit);
