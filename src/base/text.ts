// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const UNPRINTABLE = /\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text that is safe for a terminal and for SQLite: no escape sequence, NUL, direction override or lone surrogate. */
export const printable = (text: string): string => text.toWellFormed().replace(UNPRINTABLE, '');

export const oneLine = (text: string): string => printable(text.replace(/[\s\x85]+/g, ' ')).trim();

/** At most `limit` characters, with an ellipsis where some were cut. */
export const clip = (text: string, limit: number): string =>
  text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$|\s+$/, '')}…`;

export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${count === 1 ? one : many}`;

/** A cautious estimate for budgets: code runs near 3.5 bytes a token, and Chinese near 3. */
export const estimateTokens = (text: string): number => {
  const bytes = Buffer.byteLength(text);
  return Math.ceil(bytes / 3.5 + (bytes - text.length) / 8);
};

const DAY_MS = 86_400_000;
const UNITS = [
  { name: 'year', ms: 365 * DAY_MS },
  { name: 'month', ms: 30 * DAY_MS },
  { name: 'day', ms: DAY_MS },
  { name: 'hour', ms: 3_600_000 },
  { name: 'minute', ms: 60_000 },
];

export function age(time: number, now: number): string {
  const unit = UNITS.find(({ ms }) => now - time >= ms);
  return unit ? `${plural(Math.floor((now - time) / unit.ms), unit.name)} ago` : 'just now';
}

export const escapeRegExp = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
