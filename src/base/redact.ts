import { printable } from './text';

const REDACTED = '[redacted]';

const KEY_FORMATS = new RegExp(
  [
    String.raw`-----BEGIN [A-Z ]{0,30}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)`,
    String.raw`\b(?:xai-|sk-|gsk_|gh[pousr]_|github_pat_|glpat-|[sr]k_(?:live|test)_|whsec_|xox[a-z]-|GOCSPX-|ya29\.)[\w-]{16,}`,
    String.raw`\bgrove_[\w-]{43}(?![\w-])`,
    String.raw`\bAIza[\w-]{30,}`,
    String.raw`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
    String.raw`(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,
  ].join('|'),
  'g',
);

const PASSWORD = String.raw`(?:\b(?:pass(?:word|wd|phrase|wort)?|pwd|contraseña|senha|mot de passe)|_pass(?:word)?|пароль|密码|パスワード|비밀번호)`;
const CREDENTIAL = String.raw`(?:${PASSWORD}|(?:\b|_)(?:secret|api[ _]key|token))`;
/** Backticks, asterisks and quotes, which may surround a name or a value in Markdown. */
const MARKDOWN_MARKUP = '[`*"\']{0,3}';

/** In each pattern, the first group is the text before the secret, and is kept. */
const PREFIXED_SECRETS = [
  /(:\/\/[^\s/:@]{0,128}:)[^\s/]{1,256}(?=@)/g,
  /(https?:\/\/)\w{20,256}(?=@)/g,
  /(\bCookie: *)[\w.-]{1,64}=[^\n"'`]+/gi,
  /(; *Pwd=)[^\s;"'`]+/gi,
  /(\bAuthorization["']?: *["']?(?:Basic|Bearer|Token) +|\bBearer +(?=[\w.~+/-]{0,64}\d))[\w.~+/=-]{8,}/gi,
  /(\bcurl\b.{0,200}? (?:-u|--user) *["']?[^\s:]{1,64}:)[^\s"']+/g,
  /(\b(?:mysql\w*\b.{0,200}? -p|sshpass -p *|(?:docker|podman) login\b.{0,200}? -p +|redis-cli\b.{0,200}? -a +))[^\s$]\S*/g,
  /(--(?:password|passwd|token|secret|api-key) +)(?![-$<])(?=\S{0,64}[^a-z\s])\S{4,}/g,
  // In prose, a table or XML, a secret is told from a word by having both digits and letters.
  new RegExp(
    String.raw`((?:${CREDENTIAL}${MARKDOWN_MARKUP}(?: (?:is|was|to|ist|es|est) | ?[:：|>是は]\*{0,2})|with password |${PASSWORD} (?=["'])) {0,8}${MARKDOWN_MARKUP})` +
      String.raw`(?=[^\s(]{0,64}\d)(?=[!-~]{0,64}[a-z])(?![$<{[])[!#-&(-;=-_a-~]{6,}`,
    'gi',
  ),
  /((?:key|token|secret|\bsig)[ `*"':=|]{1,6})(?=[\w+/%-]{0,64}\d)(?=[\w+/%-]{0,64}?[a-z\d]{16})[\w+/%-]{20,}/gi,
];

const ASSIGNMENT =
  /((?:pass(?:word|wd|phrase)|_pass|_pwd|secret|token|_key|(?:api|access|secret|private|auth)-?key|credentials?)(?:_[\dA-Z]{1,12})?)(\\?["'`*]{0,2}[ \t]{0,8}(?::=|=>|:(?:\*\*)?|=)(?:[ \t]{1,8}`?)?)("[^"\n]*"|'[^'\n]*'|[^\s`]+)/gi;

/** Tells `DB_PASSWORD=hunter` and `token: "a1b2"` from `token = next()` and the prose of `auth token: fix expiry`. */
function redactAssignment(whole: string, name: string, sign: string, value: string, at: number, text: string): string {
  const bare = value.replace(/^["']|["',;.)]{1,4}$/g, '');
  const isVariable = name === name.toUpperCase();
  const isReference = /^[$<{[=]|^(true|false|null|none|undefined)$/i.test(bare);
  const isCode = !(isVariable && sign === '=') && /^[\w.]+[([]|^[a-z_]+(\.[a-z_]+)+[;,]?$/i.test(value);
  const isCount = /token|key/i.test(name) && /^\d{1,9}$/.test(bare);
  // Most names that end in `_key` are those of columns and caches.
  const isPlainKey =
    /^_key/i.test(name) &&
    bare.length < 16 &&
    !/(api|access|secret|private)$/i.test(text.slice(Math.max(0, at - 7), at));
  const endsLine = /^pass/i.test(name) && /^`?[ \t]*(\n|$)/.test(text.slice(at + whole.length, at + whole.length + 9));
  const isSecret = /^["']/.test(value) || sign === '=' || isVariable || endsLine || /[\d!@#%^*+]/.test(bare);
  const isKept = bare.length < 3 || !isSecret || isReference || isCode || isCount || isPlainKey;
  return isKept ? whole : `${name}${sign}${REDACTED}`;
}

/**
 * Saves loading secretlint for most text. Every secret that only secretlint finds has a run of 20 letters and digits,
 * or of 32 key characters that is not just a lower-case path.
 */
const MAY_HOLD_A_KEY = /(?<![A-Za-z0-9])[A-Za-z0-9]{20}|(?<![\w+/=-])(?=[\w+/=-]{32})(?![a-z_/-]+(?![\w+/=-]))/;

/** A cheaper first test. Any text that matches MAY_HOLD_A_KEY matches this too. */
const LONG_RUN = /(?:^|[^\w+/=-])[\w+/=-]{20}/;

/** Removes what stands in `<private>` tags. One that is never closed hides the rest. */
export function withoutPrivate(text: string): string {
  if (!text.includes('<')) return text;
  let depth = 0;
  return text
    .split(/(<\/?private\s*>)/i)
    .filter((piece, index) => {
      if (index % 2 === 0) return depth === 0;
      depth = Math.max(0, depth + (piece[1] === '/' ? -1 : 1));
      return false;
    })
    .join('');
}

/**
 * Makes text safe to store: printable, with no private part and no secret. Do not truncate the text first, since half a
 * secret is not recognised; pass `limit` instead.
 */
export async function redact(text: string, limit = Number.POSITIVE_INFINITY): Promise<string> {
  let safe = withoutPrivate(printable(text));
  // A secret that the limit cuts in two would not be recognised, so the whole of the last word is dropped.
  if (safe.length > limit) safe = safe.slice(0, limit).replace(/(?<![!-~])[!-~]*$/, '');
  safe = safe.replace(KEY_FORMATS, REDACTED);
  for (const pattern of PREFIXED_SECRETS) safe = safe.replace(pattern, `$1${REDACTED}`);
  safe = safe.replace(ASSIGNMENT, redactAssignment);
  if (!LONG_RUN.test(safe) || !MAY_HOLD_A_KEY.test(safe)) return safe;

  const found = await (await import('./secretlint')).findSecrets(safe);
  let kept = '';
  let from = 0;
  for (const [start, end] of found.sort((a, b) => a[0] - b[0])) {
    if (start >= from) kept += safe.slice(from, start) + REDACTED;
    from = Math.max(from, end);
  }
  return kept + safe.slice(from);
}
