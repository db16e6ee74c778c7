// Separates grpvn's options from its other arguments. Options may come before or after the verb, and the text of a
// message may look like an option.

const TAKES_VALUE = /^(--(state|scope|as|color|limit|timeout|older-than|budget|format)|-[HFtdf]*[sacn])$/;

/** Does not match `-`, `- item`, `-1`, `--> next` or `-v is missing`, which are text. */
const OPTION = /^(-[a-zA-Z]\S*|--[a-zA-Z][\w-]*(=.*)?)$/s;

const SENDING_VERBS = ['send', 's', 'ask', 'q'];

export interface SplitArguments {
  verb?: string;
  options: string[];
  words: string[];
}

interface PlacedOption {
  option: string;
  wordsBefore: number;
}

export function splitArguments(argv: string[]): SplitArguments {
  const options: string[] = [];
  const all: string[] = [];
  const placed: PlacedOption[] = [];
  for (const rest = [...argv]; rest.length > 0; ) {
    const word = rest.shift() ?? '';
    if (word === '--') all.push(...rest.splice(0));
    else if (!OPTION.test(word)) all.push(word);
    else {
      if (TAKES_VALUE.test(word) && rest.length === 0) throw new Error(`${word} needs a value.`);
      options.push(word, ...rest.splice(0, TAKES_VALUE.test(word) ? 1 : 0));
      placed.push({ option: word, wordsBefore: all.length });
    }
  }
  const [verb, ...words] = all;
  // In `s '#dev' run ls -a now`, taking `-a now` for an option would lose words and change the sender.
  const bodyStart = /^[#@0]/.test(words[0] ?? '') ? 2 : 1;
  const inBody = ({ option, wordsBefore }: PlacedOption) =>
    wordsBefore > bodyStart && (wordsBefore < all.length || option[1] !== '-');
  const ambiguous = SENDING_VERBS.includes(verb ?? '') && all.length > bodyStart + 1 && placed.find(inBody);
  if (ambiguous) throw new Error(`Is ${ambiguous.option} an option or part of the message? Put the message in quotes.`);
  return { verb, options, words };
}

const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ms|[smhd])/g;

/** Milliseconds, from Go's form, such as `90s` or `1h30m`, with `d` for days added. */
export function parseDuration(text: string, option: string): number {
  if (text !== '0' && (text === '' || text.replace(PART, '') !== ''))
    throw new Error(`${option} takes a time with its unit, such as 90s, 5m or 720h, not "${text}".`);
  return [...text.matchAll(PART)].reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
}

export function parseCount(text: string | undefined, option: string): number | undefined {
  if (text !== undefined && !/^\d{1,15}$/.test(text)) throw new Error(`${option} takes a whole number, not "${text}".`);
  return text === undefined ? undefined : Number(text);
}
