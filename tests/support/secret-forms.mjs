// Made-up text with a place for a secret, text that only looks so, and random passwords to put in.
import { readFileSync } from 'node:fs';
import { fixture } from './sandbox.mjs';

/** One text a line, in which `⏎` is a line break and `⇥` a tab. */
const readTexts = (name) =>
  readFileSync(fixture(`secrets/${name}.txt`), 'utf8')
    .trim()
    .split(/\r?\n/)
    .map((line) => line.replaceAll('⏎', '\n').replaceAll('⇥', '\t'));

/** `§` marks the secret's place. */
export const FORMS = readTexts('forms');
export const LOOK_ALIKES = readTexts('look-alikes');

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const UPPER = LOWER.toUpperCase();
const DIGITS = '0123456789';

export const ALPHABETS = {
  'lower case': LOWER,
  'lower case and digits': LOWER + DIGITS,
  'upper case and digits': UPPER + DIGITS,
  'both cases': LOWER + UPPER,
  'both cases and digits': LOWER + UPPER + DIGITS,
  base64: `${LOWER}${UPPER}${DIGITS}+/`,
  'with !@#$%^&*': `${LOWER}${UPPER}${DIGITS}!@#$%^&*`,
  'all of ASCII': String.fromCharCode(...Array.from({ length: 94 }, (_, at) => 33 + at)),
  hex: `${DIGITS}abcdef`,
};

/** The same seed gives the same passwords. */
export function passwords(alphabet, length, seed = 1) {
  let state = seed;
  function character() {
    state = (state * 48_271) % 2_147_483_647;
    return alphabet[state % alphabet.length];
  }
  return () => Array.from({ length }, character).join('');
}

export const fill = (form, password) => form.replace('§', () => password);

/** Six characters in a row count as a leak. */
export const leaks = (text, password) =>
  Array.from({ length: password.length - 5 }, (_, at) => password.slice(at, at + 6)).some((part) =>
    text.includes(part),
  );

/** The share of passwords that get through, with `rounds` of them in each form. */
export async function missRate(redact, nextPassword, rounds) {
  let missed = 0;
  for (let round = 0; round < rounds; round++)
    for (const form of FORMS) {
      const password = nextPassword();
      if (leaks(await redact(fill(form, password)), password)) missed++;
    }
  return missed / (rounds * FORMS.length);
}

/** Repeated, each is the start of something that a pattern or the shell's parser follows up. */
export const HOSTILE_UNITS = [
  ...['a', 'aA', 'a1', 'a.', 'a/', '-', ' ', '"', '\\n', '|a', '<private>', '[redacted]', '密码', 'eyJaaaaaaaaa-'],
  ...['password', 'password=', 'password="', 'token=$a', 'key.', 'password for a ', '://a:', 'a:@/', 'IDENTIFIED BY "'],
  ...[
    'mysql -p;',
    'curl -u "',
    'echo -n $(',
    'curl -u $((',
    'echo -n ) ',
    'sudo -S <<<',
    '-----BEGIN PRIVATE KEY-----',
  ],
  ...['Xk9mP2qL7vRt ', 'Xk9mP2qL7vRt,', '|Xk9mP2qL7vRt\n', ',9fceb02d0a\n'],
];
