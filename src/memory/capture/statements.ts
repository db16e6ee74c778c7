// Finds conclusions, decisions and constraints in prose by their wording alone. The markers are English.
import { clip, oneLine } from '../../base/text';
import type { Decision } from '../memory';

const MAX_POINT = 600;
const MAX_STATEMENT = 300;

const REASON = /,? (?:because|since(?! \d| then)|so that|to avoid|to prevent|in order to|otherwise|due to)\b/i;
const CHOICE = /\b(?:instead of|rather than|chose|decided|opted|went with|on purpose|deliberately|intentionally)\b/i;
const FINDING =
  /\b(?:found|turns out|root cause|caused by|the (?:bug|problem|issue|cause|reason|fix) (?:is|was)|fails when|does not work|doesn't work|didn't work)\b/i;
const CONSTRAINT =
  /\b(?:must|never|has to|have to stay|needs to stay|should not|shouldn't|may not)\b|(?:^|[,;:] |\b(?:but|and|please) )(?:always|do not|don't|don’t)\b(?! (?:know|see|think|understand|worry|have|need))/i;
const PLEASANTRY =
  /^(?:let me know|would you like|do you want|want me to|anything else|feel free|happy to|hope this|you're welcome)/i;

/** Markdown's horizontal rules, and a table's separator row together with the headings above it. */
const HORIZONTAL_RULES = /^(?:\|.*\n(?=\|))?[ |:]*[-=*_]{3}[ |:=*_-]*$/gm;
/** Markdown's bold text, but not the stars of `**kwargs` or of a glob. */
const BOLD = /(?<![`/\w])\*\*([^*\s][^*]*)(?<! )\*\*(?![\w/])/g;

export const splitSentences = (text: string): string[] =>
  text
    .split(/(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs|etc)\.) +(?=[^a-z])|(?<=[。！？])|\n+/)
    .map((sentence) => sentence.trim())
    .filter(Boolean);

/** The paragraphs and list items of a message, each on one line, without Markdown's headings and rules. */
export function splitPoints(text: string): string[] {
  return text
    .replace(HORIZONTAL_RULES, '')
    .split(/\n\s*\n|\n(?=\s*(?:[-*•]|\d+[.)]|#+|\|) )|(?<=^#+ .{0,200})\n/m)
    .map((point) => oneLine(point.replace(/^\s*(?:[-*•]|\d+[.)]) /, '').replace(BOLD, '$1')))
    .filter((point) => /[^\s|:=*_-]/.test(point) && !/^#+ /.test(point) && !PLEASANTRY.test(point))
    .flatMap((point) => (point.length > MAX_POINT ? splitSentences(point) : point))
    .map((point) => clip(point, MAX_POINT));
}

/** What is worth keeping of the remarks that an agent makes between its steps. */
export const findingsIn = (text: string): string[] =>
  splitPoints(text).filter((point) => [REASON, CHOICE, FINDING, CONSTRAINT].some((marker) => marker.test(point)));

const statementsIn = (texts: readonly string[]) =>
  [...new Set(texts.flatMap(splitSentences))].filter((sentence) => !sentence.endsWith('?'));

export function decisionsIn(texts: readonly string[]): Decision[] {
  return statementsIn(texts).flatMap((sentence) => {
    const at = sentence.search(REASON);
    if (at < 0 && !CHOICE.test(sentence)) return [];
    const [choice, reason] = at < 0 ? [sentence, ''] : [sentence.slice(0, at), sentence.slice(at).replace(/^,? /, '')];
    return { choice: clip(choice, MAX_STATEMENT), reason: clip(reason, MAX_STATEMENT) };
  });
}

export const constraintsIn = (texts: readonly string[]): string[] =>
  statementsIn(texts)
    .filter((sentence) => CONSTRAINT.test(sentence))
    .map((sentence) => clip(sentence, MAX_STATEMENT));
