// What a value looks like, whatever stands around it.
import { randomness } from './randomness';
import { REDACTED } from './span';

/** Where a secret is expected, this much randomness settles it. Few words have as much. */
const SOME_RANDOMNESS = 6;
/** A random password may happen to begin like a variable or a call. With this much, it is not one. */
const CLEAR_RANDOMNESS = 18;

const REFERENCE =
  /^(?:\$[\w{(]|\\\$|[#%]?\{|%\(?\w+[%)]?s?$|<.*>|\[|[=~]?\/|\.\.?\/|[a-z_-]+(?:\/[a-z_.-]+)+$|[:@]\w+$|\?$)/;
const PLACEHOLDER =
  /^(?:\W*|x+|true|false|yes|no|null|nil|none|undefined|str(?:ing)?|required(?:\|.*)?|optional|redacted|(?:my|your|the)?[_-]?(?:pass(?:word)?|pwd?|secret|token|(?:api[_-]?)?key)|your[_-].*|.*(?:\.\.\.|…))$/i;
/** Algorithms, sizes, versions and tickets: what is said about a secret, with digits in it. */
const TECHNICAL_TERM =
  /^(?:(?:sha|md|aes|rsa|base|utf|argon|pbkdf|blake|(?:x?cha){2}|hmac|[ehpr]s|ed|x|secp|oauth|tls|u?int|float|bytes|iso|rfc|pkcs|bip|v)[_-]?\d|\d+(?:[.-]\d|-?(?:bit|byte|char|digit|hex|sec|min|hour|day))|[A-Z]+-\d+$)/i;

const NUMERONYM = /e2e|i18n|l10n|a11y|k8s|2fa|b2[bc]|ec2|oauth2|utf-?8|base64|sha\d+|(?<=[_-])[sv]\d/gi;

export const isTechnicalTerm = (value: string): boolean =>
  /^[a-z]{3,}\d+[a-z]{0,2}\d?$/i.test(value) && TECHNICAL_TERM.test(value);

/** Hashes, commits and UUIDs. Keys have these forms too, so only a name can tell. */
export const isHex = (value: string): boolean => /^(?:0x)?[a-f\d]+(?:-[a-f\d]{4,})*$/i.test(value);

export const isPattern = (value: string): boolean =>
  /\\[dswb][*+{]|\[\^|[aA0]-[zZ9f].*\]|\(\?[:=!]|\.[*+][?)$]/.test(value);

/** The whole is judged as well as its runs of letters and digits, since punctuation may join words or be random. */
export function looksRandom(value: string, bits = SOME_RANDOMNESS): boolean {
  if (value.length < 6 || /[^!-~]/.test(value) || value.includes(REDACTED)) return false;
  if (isHex(value)) return value.length >= 8;
  const runs = value.match(/[a-z\d]{8,}/gi) ?? [];
  return (
    randomness(value) >= bits + 6 * Number(/\W/.test(value)) ||
    runs.some((run) => !isHex(run) && randomness(run) >= bits)
  );
}

export const isClearlyRandom = (value: string): boolean => looksRandom(value, CLEAR_RANDOMNESS) && !isPattern(value);

/** For a place that can hold nothing but a secret: false only for what stands in for one. */
export function isLiteral(value: string): boolean {
  if (value.length < 3 || value.startsWith(REDACTED)) return false;
  if (/^\$\{?[A-Z_]+\}?$/.test(value)) return false;
  return !(REFERENCE.test(value) || PLACEHOLDER.test(value)) || isClearlyRandom(value);
}

/** For a place that may as well hold a word: a random value, or a word with digits as people choose them. */
export function looksLikePassword(value: string): boolean {
  if (value.length < 6 || !isLiteral(value) || /[^!-~]/.test(value) || isPattern(value)) return false;
  if (TECHNICAL_TERM.test(value)) return isClearlyRandom(value) && !isTechnicalTerm(value) && !/^\d+[.-]/.test(value);
  if (/^\d+$/.test(value)) return value.length >= 10;
  const isChosen =
    /^(?:[\w.-]{1,32}:)?[a-z\d!@#$%^&*+]+(?:[_-][a-z\d!@#$%^&*+]+)?$/i.test(value) &&
    /\d|[a-z][!@#$%^&*]+[a-z]/i.test(value.replace(NUMERONYM, ''));
  return isChosen || looksRandom(value, /^[A-Z]?[a-z]+$/.test(value) ? 2 * SOME_RANDOMNESS : SOME_RANDOMNESS);
}
