// Values that look random, wherever they stand. What is around one decides how random it must look.
import { candidates } from './candidates';
import { CONSONANT_RUN, hasCue } from './cues';
import { REDACTED, type Span, textBefore } from './span';
import { isHex } from './values';

/** The bits of `randomness` that make a value a secret. */
const NEAR_A_CUE = 12;
const ALONE = 20;
const AGAINST_THE_ODDS = 34;
/** Added for letters of one case, which may be a name or another language, and for punctuation, which may be code. */
const DOUBT = 4;

/** A longer word is data, such as minified code or an encoded file. */
const MAX_WORD = 400;
const CUE_BEFORE = 100;
const CUE_AFTER = 40;
/** How far above a row its table's header is looked for. */
const MAX_TABLE = 4000;

/** Names of random values that are not secret. */
const PUBLIC_LABEL =
  /(?:\b|_)(?:u?u?ids?|cid|sha\d*|hash|digest|checksum|integrity|etag|nonce|commit|revision|version|fingerprint|cursor|request|trace|thread|pod|container|branch|slug|address|(?:pub(?:lic)?|idempotency|cache|partition)[ _-]?key|ssh-\w+|base64|h1)(?: is| was)?[^a-z\d\n]{1,6}$/i;
/**
 * An id with its type's prefix, as in `cus_…`, which is shorter than a key with its vendor's. Then a generated name such
 * as a pod's, content addresses, a ULID, an advisory and Slack's ids.
 */
const PUBLIC_FORM =
  /^(?:(?:[a-z]{2,8}|[A-Z]{1,5})_[\w-]{1,31}|.*[a-z]{3}-[a-z\d-]+|sha\d+-.*|Qm\w{44}|baf[a-z\d]{50,}|k51\w{50,}|[0-7][\dA-Z]{25}|GHSA-.*|[CDGTU]0[\dA-Z]{7,9})$/;
const PUBLIC_START = /\b(?:sha\d+-|base64,|tmp\.)[\w+/]*$/;
/** Numbers between the letters of SVG's path commands. */
const SVG_PATH = /^(?=(?:\D*\d){4})-?(?:[\d.,-]+[mlhvcsqtaz]{1,2})+[\d.,-]*$/i;
/** Generators mostly leave these out of passwords, and code is full of them. */
const CODE_PUNCTUATION = /["'`()[\]{}\\|;,<>]/;
const URL_OF_A_SECRET =
  /hook|\/bot\d|token|secret|key|reset|invite|ping|notif|trigger|incoming|ingest|\/v\d\/[^/]*$|[?&](?:code|pass\w*|pw|auth)=$/i;

const PLAIN_CUE = /passw|secret|api[ _-]?key/i;
const PATH_SO_FAR = /(?:^|[\s"'`=(:>])(?:[~.]{0,2}\/|[A-Z]:\\|[\w.-]+\/[\w.-]+\/)[\w./\\@-]*$/;

/** The header of the column that an offset is in, for a table in Markdown, CSV or TSV. */
function columnHeader(text: string, at: number): string {
  const row = textBefore(text, at, MAX_WORD).split('\n').at(-1) ?? '';
  const separator = /^\s*\||\t|,(?=\S*$)/.exec(row)?.[0].at(-1);
  if (!separator) return '';
  const above = textBefore(text, at, MAX_TABLE).split('\n');
  const header = above[above.findLastIndex((line) => !line.includes(separator)) + 1];
  return header?.split(separator)[row.split(separator).length - 1] ?? '';
}

/** Hex is as random in a commit as in a key, so it takes a plainer cue, and a place or a length that commits lack. */
function isHexSecret(text: string, [start, end]: Span, left: string): boolean {
  const isKeyLength = end - start >= 16 && !text.slice(start, end).includes('-') && ![40, 64].includes(end - start);
  if (left.includes('://'))
    return (isKeyLength ? URL_OF_A_SECRET : /hook|-ping/i).test(left) && !/commit|blob|tree/.test(left);
  if (/[\w./\\-]$/.test(left) || /^[./\\]\w/.test(text.slice(end, end + 2))) return false;
  const line =
    textBefore(text, start, CUE_BEFORE / 2)
      .split('\n')
      .at(-1) ?? '';
  if (/commit|\bsha|hash|\bgit (?!config)|fix|revert|merge|[a-z]I[Dd]\b|\bid\b/.test(line)) return false;
  if (PLAIN_CUE.test(columnHeader(text, start))) return true;
  const hasPlainCue =
    PLAIN_CUE.test(line + text.slice(end, end + 20)) || /log[ -]?in|auth|cred|connect|token/i.test(line);
  return (isKeyLength || /["']$/.test(left)) && hasPlainCue;
}

/** How random the value at `span` must be. `word` is all that stands between the spaces around it. */
function bitsNeeded(text: string, [start, end]: Span, word: Span): number {
  const value = text.slice(start, end);
  const before = textBefore(text, start, CUE_BEFORE);
  const left = text.slice(word[0], start);
  const right = text.slice(end, word[1]);
  if (PUBLIC_LABEL.test(before.replace(/(?<=[a-z])(?=[A-Z])/g, '_')) || PUBLIC_START.test(left)) return Infinity;
  if (isHex(value)) return isHexSecret(text, [start, end], left) ? -Infinity : Infinity;
  const doubt = /^[A-Z]?[a-z]+$|^[A-Z]+$|[^\w+/=-]/.test(value) ? DOUBT : 0;
  if (/:\/\/[^"'`]*$/.test(left)) {
    const isNamed = URL_OF_A_SECRET.test(left) || /(?:hook|\bPOST\b).{0,60}$/i.test(before);
    return isNamed && !/^\.\w/.test(right) ? NEAR_A_CUE + doubt : Infinity;
  }
  const isInPath = PATH_SO_FAR.test(left) || /^\.[a-z]{1,5}\b(?!\()/.test(right) || /^[~.]{0,2}\/[a-z]+\//i.test(value);
  if (isInPath) return Infinity;
  const isHandle = left === '@' && doubt > 0;
  if (isHandle || SVG_PATH.test(value)) return Infinity;
  if (PUBLIC_FORM.test(value)) return /(?:pass|secret|token|key)[^\n.]{0,24}$/i.test(before) ? ALONE : Infinity;
  if (hasCue(before) || hasCue(text.slice(end, end + CUE_AFTER)) || hasCue(columnHeader(text, start)))
    return NEAR_A_CUE + doubt;
  if (CODE_PUNCTUATION.test(value)) return /\s-[a-zA-Z] ?["']?$/.test(before) ? ALONE + doubt : AGAINST_THE_ODDS;
  // In a sentence, a strange word is more often a name than a password.
  const isInSentence = /^[A-Z]?[a-z]+$/.test(value) && !/["'`:=%/]$|(?:^|\s)-[\w-]+ $|^-\w$/.test(left || before);
  if (!isInSentence) return ALONE + doubt;
  return CONSONANT_RUN.test(value) ? AGAINST_THE_ODDS : Infinity;
}

const ACCENTED = /[\u00c0-\u024f\u1e00-\u1eff]/;
const FILE_MODE = /^[-dl](?:[r-][w-][xst-]){3}/;
const WORD = /[!-~]{8,}/g;

export function* randomValues(text: string): Generator<Span> {
  for (const { 0: whole, index } of text.matchAll(WORD)) {
    if (whole.length > MAX_WORD && !hasCue(textBefore(text, index, CUE_AFTER) + whole)) continue;
    const isInForeignWord = ACCENTED.test(text.charAt(index - 1) + text.charAt(index + whole.length));
    if (isInForeignWord || FILE_MODE.test(whole)) continue;
    // Quotes part the mark from its neighbours, and keep the offsets.
    const word = whole.replaceAll(REDACTED, '"'.repeat(REDACTED.length));
    for (const { start, text: value, bits } of candidates(word)) {
      if ((bits < NEAR_A_CUE && !isHex(value)) || value.includes('"""')) continue;
      const span = [index + start, index + start + value.length] as const;
      const around = [Math.max(index, span[0] - MAX_WORD), Math.min(index + word.length, span[1] + CUE_AFTER)] as const;
      if (bits >= bitsNeeded(text, span, around)) yield span;
    }
  }
}
