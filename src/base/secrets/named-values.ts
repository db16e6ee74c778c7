// Values that are given a secret's name. The clearer the name and the tighter the bond, the less the value must show.
import { PASSWORD_IN_OTHER_LANGUAGES, SECRET_WORD } from './cues';
import { matchAt, type Span, textBefore } from './span';
import { isClearlyRandom, isHex, isLiteral, looksLikePassword, looksRandom } from './values';

/** `secret` names nothing else. `ambiguous` often does, as with a lexer's `token`, and `key` mostly does. */
type NameKind = 'secret' | 'ambiguous' | 'key';

const STAGE = '(?: (?:\\d+|prod(?:uction)?|stag(?:e|ing)|dev|test|live|old|new|base|value|confirm(?:ation)?))*';
/** For a name in lower case with spaces between its words. The first that matches decides. */
const NAME_KINDS: [RegExp, NameKind | undefined][] = [
  [
    /\b(?:public|pub|partition|sort|primary|foreign|cache|idempotency|object|row|host|(?:next|page|continuation)) (?:key|token)$|\b(?:first|second|last|single|multi|render) pass$/,
    undefined,
  ],
  [
    new RegExp(
      `(?:pass(?:word|wd|phrase|wort|code)|\\w (?:pass|pwd?)|(?:require|store|key|db|ssh)pass|(?:root|bind)pw|secret|\\bpsk|(?:api|access|secret|private|auth|signing|encryption|master|account|shared|license) ?key|(?:api|access|auth|refresh|bearer|bot) ?token|${PASSWORD_IN_OTHER_LANGUAGES})${STAGE}$`,
    ),
    'secret',
  ],
  [new RegExp(`(?:\\b(?:pass|pwd?|creds?|credentials?|authorization)|token|(?:\\b|master)auth)${STAGE}$`), 'ambiguous'],
  [
    /(?:password|secret|token|api key) (?!(?:id|name|hash|sha|commit|file|path|dir|url|type|ref|version|algorithm)$)\w+$/,
    'key',
  ],
  [new RegExp(`key${STAGE}$`), 'key'],
];

function nameKind(name: string): NameKind | undefined {
  const words = name
    .replace(/(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]|\d)|[_.-]+/g, ' ')
    .trim()
    .toLowerCase();
  return NAME_KINDS.find(([pattern]) => pattern.test(words))?.[1];
}

const CLOSING = String.raw`(?:\\?["'\x60*\]]){0,3}`;
/** `=` or `:`, perhaps after a type, and perhaps before a line break. */
const ASSIGNED = new RegExp(
  String.raw`${CLOSING}(?::? &?[Ss]tr(?:ing)?(?= =))?[ \t]{0,24}(?::=|=>|:-|[:：](?!:)|=(?![=~]))\*{0,2}(?:[ \t]{0,24}(?:[>|]-?)?\n)?[ \t]{0,24}`,
  'y',
);
/** The name is itself a value, and the secret is in the field after it: Kubernetes, CloudFormation, XML. */
const IN_NEXT_FIELD =
  /\\?["']?(?:,|<\/\w{1,16}>)?\s{0,40}\\?["'<]?(?:\w{0,12}value|default|string)\\?["']?(?:>| {0,8}[:=] {0,8})/iy;
/** What makes the next word or argument a name's value. */
const DECLARATION = /(?:\b(?:ENV|ARG|SetEnv|setx?(?: -\w+)?|#?define) |(?:define|[sS]etenv|put|setProperty)\( ?["'])$/;
const ADJACENT = new RegExp(
  String.raw`${CLOSING}(?:, ?|[ \t]{0,24}[|—–][ \t]{0,24}|[ \t]{1,24}|[>(]|[是为為は]|는 )`,
  'y',
);
const PREPOSITIONS = 'for|of|on|to|in|at|für|de|del|pour|para';
const VERBS = 'is|was|are|to|ist|lautet|es|est|é';
/** "… for staging is", "… to". */
const IN_SENTENCE = new RegExp(
  String.raw`${CLOSING}(?: (?:${PREPOSITIONS})(?: [^\s,;:=]{1,40}){1,5}?| \([^()\n]{1,40}\))?(?::| =| ->| (?:${VERBS})(?: now| still| set to)?:?)\s{1,8}`,
  'iy',
);

/** A quote ends a value only where something may follow a string, since a password can hold one. */
const QUOTED = /(\*{0,2}[Nbr]?(\\?["'`]))(.{0,512}?)\2(?!\2\w)(?=[\s,;:.)\]}/>"'`*\\|&]|[^ -~]|$)/y;
const BARE = /(\*{0,2}(?:\\?["'`]|(?<=Pwd=)\{|<!\[CDATA\[)?)([!-~\u00c0-\u024f]{1,512}|[^\s!-~]{1,128})/y;
/** Where a bare value ends: at the next parameter, at a closing tag, or before the punctuation around it. */
const AFTER_BARE =
  /[&;](?:[a-z_]{2,}|[A-Z][a-z]+(?: ?[A-Z][a-z]+)*)=|<\/|\]\]>|`.{0,3}$|(?:\\?["']|[,;.:)}\\]|\*\*){1,4}$/;

interface Name {
  text: string;
  kind: NameKind;
  /** The few words before it. */
  before: string;
}

interface Value {
  text: string;
  start: number;
  /** Empty for a bare value. */
  quote: string;
  /** The few characters after it. */
  after: string;
}

function valueAt(text: string, at: number): Value | undefined {
  const quoted = matchAt(QUOTED, text, at);
  const [, opening = '', ...groups] = quoted ?? matchAt(BARE, text, at) ?? [];
  const value = groups.at(-1);
  if (!value) return undefined;
  const end = quoted ? -1 : value.search(AFTER_BARE);
  const start = at + opening.length;
  const stop = start + (end < 0 ? value.length : end);
  return { text: text.slice(start, stop), start, quote: quoted?.[2] ?? '', after: text.slice(stop, stop + 12) };
}

/** A call, an index, a member or a generic type. */
const EXPRESSION = /^[!&*(]{0,2}[a-z_$][\w$]*(?:(?:\??\.|::|->)[a-z_$][\w$]*)*(?:[([<]|(?:\??\.|::|->)[a-z_$]+!?$)/i;
/** A label or a message, as translations have them. */
const SENTENCE =
  /^\S+ \S+ .*(?:pass|secret|token|key)|^(?:pass\w+|secret|token|api key) \S|^[A-Z][a-z]+ (?:pass\w+|secret|token)/i;

/** A word, or several joined by dashes or underscores, but not a variable's name in capitals. */
const CHOSEN_WORDS = /^(?![A-Z]+_[A-Z_]+$)\p{L}[\p{L}\d_-]{3,}$/u;
/** What an ambiguous name holds when it is no secret's: a mode of `fetch`, a way to sign in, a lexer's class, a state. */
const SETTING =
  /^(?:include|omit|same-origin|basic|bearer|digest|oauth2?|oidc|saml|ldap|session|cookie|header|identifier|keyword|operator|number|comment|literal|punctuation|default|auto|enabled|disabled|(?:in)?valid|expired|missing)$/i;

/** Tells `DB_PASSWORD=hunter` and `password: "a b"` from `password = next()` and `secret: fix the expiry`. */
function isAssignedSecret({ text: name, kind }: Name, { text, quote, after }: Value, sign: string): boolean {
  const isVariable = /^[A-Z\d_]+$/.test(name) && (name.includes('_') || sign.includes('='));
  if (!quote && EXPRESSION.test(text) && !(isVariable && sign === '=' && !/[([]/.test(text)))
    return isClearlyRandom(text);
  if (/^\d{1,9}$/.test(text)) return kind === 'secret' && text.length > 3;
  if (kind === 'key') return isVariable ? looksLikePassword(text) || /^\w+-\w*\d\w*$/.test(text) : isKeyLike(text);
  const isConnectionString = name === 'Pwd';
  if (kind === 'ambiguous' && !isVariable && !isConnectionString) {
    if (looksLikePassword(text) || (/^(?:cred|auth$)/i.test(name) && /^\w+:\w+$/.test(text))) return true;
    // Markdown's backticks hold names of code: "All checks pass: `lint`".
    const isValue = quote ? quote !== '`' : sign === '=';
    if (!isValue || !CHOSEN_WORDS.test(text) || SETTING.test(text)) return false;
  }
  if (!isLiteral(text)) return false;
  if (quote) return !SENTENCE.test(text);
  if (looksLikePassword(text)) return true;
  // In code, a bare word is a variable.
  if (/^[a-z_]*(?:pass(?:word)?|secret|token|key)$/i.test(text) || /^[,)]/.test(after)) return false;
  if (sign !== '=' && /^[A-Za-z][a-z\d]+(?:[A-Z][a-z]+)+$/.test(text)) return false;
  return sign.includes('=') || /^`?[ \t]*(?:\n|$|#)/.test(after);
}

/** Most names that end in `key` are those of columns and caches. */
const isKeyLike = (value: string): boolean =>
  isHex(value) ? value.length >= 20 : isLiteral(value) && isClearlyRandom(value.replace(/-[a-f\d]{40,}$/, ''));

const PASSPHRASE = /^[a-z]{3,}(?:-[a-z]{3,}){3,}$|^\d{6,}$/;

/** For a value that only stands next to the name, or follows it in a sentence. */
function isMentionedSecret({ kind, before }: Name, { text, quote, after }: Value): boolean {
  // "The commit that added the token is 9fceb02", "fix token 9fceb02".
  if (isHex(text) && (/\b(?:commit|sha|hash|fix|revert)/i.test(before) || (kind !== 'secret' && text.length < 16)))
    return false;
  if (kind === 'key' || (!quote && EXPRESSION.test(text))) return isKeyLike(text);
  if (/^ (?:hash|encod|encrypt|sign)ed\b/.test(after)) return isClearlyRandom(text);
  if (kind === 'ambiguous') return looksLikePassword(text) && looksRandom(text);
  return looksLikePassword(text) || PASSPHRASE.test(text);
}

/** `ENV NAME value`, `define('NAME', 'value')`, `--name value`, `<name>value</name>` and SQL's `PASSWORD 'value'`. */
function isDeclared({ text: name, before }: Name, { text, quote, after }: Value, bond: string): boolean {
  if (bond === '>') return before.endsWith('<') && /^(?:\]\]>)?<\//.test(after);
  if (name === 'PASSWORD' && quote && bond !== ', ') return true;
  if (text.startsWith('-')) return false;
  // A sentence about an option goes on with another word.
  return /(?<!\S)--$/.test(before) ? !!quote || /^(?: -|\n|$)/.test(after) : DECLARATION.test(before);
}

/** "Rotate the secret (9fceb02)". */
const mayBeCommit = (name: Name, { text, quote }: Value): boolean =>
  !quote &&
  /^(?:\([a-f\d]{7,40}|[a-f\d]{7,10}|[a-f\d]{40})$/.test(text) &&
  /^[A-Z]?[a-z]+$/.test(name.text) &&
  !name.before.endsWith('-');

/** The ways in which a value can follow a name, each with the test that it must then pass. */
const BONDS: [RegExp, (name: Name, value: Value, bond: string) => boolean][] = [
  [IN_NEXT_FIELD, (name, value) => isAssignedSecret(name, value, '=')],
  [
    ASSIGNED,
    // The next line may as well be another field, and `TOKEN= npm test` assigns nothing.
    (name, value, bond) =>
      /\n|^= /.test(bond)
        ? !/[:=]$|^\w+=/.test(value.text) && isMentionedSecret(name, value)
        : isAssignedSecret(name, value, bond),
  ],
  [
    IN_SENTENCE,
    (name, value) =>
      isMentionedSecret(name, value) ||
      (/pass/i.test(name.text) && /["']/.test(value.quote) && isAssignedSecret(name, value, ':')),
  ],
  [
    ADJACENT,
    (name, value, bond) =>
      isDeclared(name, value, bond)
        ? isAssignedSecret(name, value, '=')
        : isMentionedSecret(name, value) && !mayBeCommit(name, value),
  ],
];

function secretAfter(text: string, start: number, end: number): Value | undefined {
  const word = text.slice(start, end);
  const before = textBefore(text, start, 60);
  const firstWord = /\b(?:api|access|secret|private|public|license|auth) $/i.exec(before)?.[0] ?? '';
  const kind = nameKind(firstWord + word);
  // Go prints `--- PASS: TestName`.
  if (!kind || (word === 'PASS' && before.endsWith('--- '))) return undefined;
  for (const [pattern, isSecret] of BONDS) {
    const bond = matchAt(pattern, text, end)?.[0];
    const value = bond && valueAt(text, end + bond.length);
    if (value && isSecret({ text: word, kind, before }, value, bond)) return value;
  }
  return undefined;
}

/** Most mentions go on as a sentence about something else. Seeing that spares compiling the patterns above. */
const GOES_ON = new RegExp(
  `[,.]? (?!(?:${PREPOSITIONS}|${VERBS}|value|string|default)\\b)[a-z]+[,.]? [a-zA-Z]|\\.?$`,
  'y',
);
const NAME_START = /(?<=(\w[\w.-]{0,63})?)/y;
const NAME_END = /(?:[.-]?\w){0,64}/y;
const REST_OF_WORD = /[!-~]*/y;

export function* secretsByName(text: string): Generator<Span> {
  let done = 0;
  for (const { 0: word, index } of text.matchAll(SECRET_WORD)) {
    if (index < done) continue;
    const isLatin = /^[a-z]/i.test(word);
    const start = index - (matchAt(NAME_START, text, index)?.[1]?.length ?? 0);
    done = index + word.length + ((isLatin && matchAt(NAME_END, text, index + word.length)?.[0].length) || 0);
    if (/[a-z]$/.test(text.charAt(done - 1)) && text[start - 1] !== '-' && matchAt(GOES_ON, text, done)) continue;
    const value = secretAfter(text, start, done);
    if (!value) continue;
    done = value.start + value.text.length;
    if (value.text.length > 500 && !value.quote) done += matchAt(REST_OF_WORD, text, done)?.[0].length ?? 0;
    yield [value.start, done];
  }
}
