// The words that suggest a secret nearby. They only trigger: the value decides.

export const PASSWORD_IN_OTHER_LANGUAGES =
  'kennwort|wachtwoord|contraseña|senha|mot de passe|hasło|lösenord|şifre|пароль|密码|密碼|密钥|口令|パスワード|비밀번호';

/** These also match inside an identifier, and so in some other words. */
export const SECRET_WORD = new RegExp(
  `pass|pw|psk|secret|token|key|cred|auth|bearer|${PASSWORD_IN_OTHER_LANGUAGES}`,
  'gi',
);

/** Words of signing in, beside which a password often stands unnamed. */
export const ACCESS_WORD =
  /log(?:ged|ging)?[ -]?[io]n|sign(?:ed|ing)?[ -]?in|user|admin|\broot\b|account|connect|identified|crypt|unlock|cookie|community|licen[cs]e|wi-?fi|\b(?:otp|pin|dsn|salt)\b/i;

export const hasCue = (text: string): boolean => text.search(SECRET_WORD) >= 0 || ACCESS_WORD.test(text);

/** Few words of any language have these, and most runs of random letters do. */
export const CONSONANT_RUN = /[b-df-hj-np-tv-xz]{5}/i;

/** A digit, a symbol, an option, a quoted word, punctuation or a capital inside a word, or a very long word. */
const NOT_PLAIN = /[#-&(-+/-9<->@[-`{-~]|[!-~]["!,.:;?][!-~]|(?<![a-z])["'-][!-~]|[a-z][A-Z]|[A-Z]{2}|[a-z-]{16}/;

/** False for plain sentences, as most prompts are. It spares a hook the loading of all that judges a value. */
export const mayHoldSecret = (text: string): boolean =>
  NOT_PLAIN.test(text) || hasCue(text) || CONSONANT_RUN.test(text);
