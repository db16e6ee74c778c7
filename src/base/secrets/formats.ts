// Secrets that their own form gives away, or the syntax that they stand in.
import { lastGroupSpan, matchAt, type Span } from './span';
import { isLiteral, looksLikePassword, looksRandom } from './values';

interface Format {
  /** Text without this is not searched, which saves compiling most of the patterns. */
  hint: RegExp;
  /** Its last group is the value. */
  pattern: RegExp;
  isSecret(value: string): boolean;
}

const always = () => true;

const FORMATS: Format[] = [
  {
    hint: /[_.-][\w-]{16}/,
    pattern:
      /\b((?:xai-|sk-|gsk_|gh[pousr]_|github_pat_|glpat-|[sr]k_(?:live|test)_|whsec_|xox[a-z]-|GOCSPX-|ya29\.)[\w-]{16,})/g,
    isSecret: (value) => !/^(?:sk|xai)(?:-[a-z]{1,12})+$/.test(value),
  },
  {
    hint: /grove_|AIza|A[KS]IA|eyJ/,
    pattern: /\b(grove_[\w-]{43}(?![\w-])|AIza[\w-]{30,}|A[KS]IA[A-Z0-9]{16}\b|(?<!-)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)/g,
    isSecret: always,
  },
  // A URL's password. One that was not escaped may hold `/` and `@`, so it runs to the last `@` before a host.
  {
    hint: /:\/\/\S{1,400}@/,
    pattern:
      /:\/\/(?:[^\s/:@]{0,128}(?:@[\w.-]{1,64})?):(?!\d{1,5}(?:\/(?:[a-z_/.-]{3}|@)|["'`,]|\?\w+=))((?:(?!:\/\/|["'][,:]["'])\S){1,256})(?=@[\w[$<{/])/g,
    isSecret: (value) => value.length < 3 || isLiteral(value),
  },
  {
    hint: /:\/\/\S{1,400}@/,
    pattern: /https?:\/\/([\w-]{8,256})(?=:?@)/g,
    isSecret: (value) => /^\w{20}/.test(value) || looksRandom(value),
  },
  // The connection strings of Go's MySQL driver and of Oracle.
  {
    hint: /@(?:tcp|unix|\/)/,
    pattern: /(?<![\w.-])[\w.-]{1,64}:(?!\/\/)(\S{1,128})(?=@(?:tcp[46]?\(|unix\(|\/\w))/g,
    isSecret: isLiteral,
  },
  { hint: /oracle:/, pattern: /oracle:\w{1,8}:\w{1,64}\/(\S{1,128})(?=@)/g, isSecret: isLiteral },
  // A line of a command whose program is out of sight.
  {
    hint: /-u(?:ser)? /,
    pattern: /(?<!\S)(?:-u|--user) ["']?[\w.@-]{1,64}:([^\s"'`]{6,128})/g,
    isSecret: looksLikePassword,
  },
  { hint: /cookie:/i, pattern: /\bCookie: {0,8}(?=[\w.-]{1,64}=)([^\n"'`]+)/gi, isSecret: always },
  {
    hint: /authorization/i,
    pattern: /\bAuthorization\\?["']?[:,] {0,8}\\?["']?(?:Basic|Bearer|Token|Api-?Key|Bot) {1,8}([\w.~+/=-]{8,})/gi,
    isSecret: isLiteral,
  },
  {
    hint: /bearer /i,
    pattern: /\bBearer {1,8}([\w.~+/=-]{8,})/gi,
    isSecret: (value) => /\d/.test(value) || looksLikePassword(value),
  },
  {
    hint: /identified /i,
    pattern: /\bIDENTIFIED (?:WITH \w{1,40} )?BY (?:PASSWORD )?\\?(["'])(\S.{0,128}?)(?=\\?\1(?![^\s;,)"'`]))/gi,
    isSecret: isLiteral,
  },
  {
    hint: /IDENTIFIED /,
    pattern: /\bIDENTIFIED BY (?!PASSWORD|RANDOM)([^\s"'\\][^\s;]*)/g,
    isSecret: looksLikePassword,
  },
  { hint: /sig/i, pattern: /[?&;](?:sig|(?:x-\w{3,4}-)?signature)=([\w+/%=-]{16,})/gi, isSecret: always },
];

const PEM_HEADER = /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-{0,5}/g;
/** The key may be quoted, commented out or printed with line numbers. Without it, the header is only being named. */
const PEM_BODY = /(?:\\[rn]|[^a-z]){0,40}?(?:MI[A-Z][\w+/]{3}|[A-Za-z\d+/]{20}|(?:Proc-Type|Version|Comment): )/y;
const PEM_FOOTER = /-----END [A-Z\d ]{0,40}-----|$/g;

function* privateKeys(text: string): Generator<Span> {
  let end = 0;
  for (const { 0: header, index } of text.matchAll(PEM_HEADER)) {
    if (index < end || !matchAt(PEM_BODY, text, index + header.length)) continue;
    const footer = matchAt(PEM_FOOTER, text, index);
    end = footer ? footer.index + footer[0].length : text.length;
    yield [index, end];
  }
}

export function* secretsByFormat(text: string): Generator<Span> {
  if (text.includes('PRIVATE KEY')) yield* privateKeys(text);
  for (const { hint, pattern, isSecret } of FORMATS) {
    if (!hint.test(text)) continue;
    for (const match of text.matchAll(pattern)) if (isSecret(match.at(-1) ?? '')) yield lastGroupSpan(match);
  }
}
