import { clip, oneLine, printable } from '../base/text';

// A name may hold any character but those that would break a message line, a mention or a quotation in a notice.
const LETTER = '[^\\s#@,;()[\\]{}<>"\'`*!?|&$\\\\]';
const NAME = new RegExp(`^(?!-)${LETTER}{1,64}$`);
const MENTION = new RegExp(`(?<![\\w@/])@(${LETTER}{1,66})`, 'g');

const isName = (text: string): boolean => NAME.test(text) && printable(text) === text;

export const quoted = (text: string): string => `"${clip(oneLine(text), 70)}"`;

export const isChannel = (target: string): boolean => target.startsWith('#');

export const isTarget = (word: string): boolean => /^[#@]\S*$/.test(word);

/** Takes `name` or `@name`. */
export function agentName(typed: string): string {
  const name = typed.replace(/^@/, '');
  if (isName(name) && !/[.:]$/.test(name)) return name;
  throw new Error(`${quoted(typed)} is not a name. Use up to 64 letters, digits, dashes and dots, with no spaces.`);
}

export function channelName(typed: string): string {
  if (isChannel(typed) && isName(typed.slice(1))) return typed;
  throw new Error(
    `${quoted(typed)} is not a channel. Write '#name', with up to 64 characters and no spaces, in quotes, since a shell drops what follows a #.`,
  );
}

/** For notices, which a model reads as system text. Another program may have stored instructions as a name. */
export const safeName = (name: string): string => (isName(name.replace(/^[#@]/, '')) ? name : '(unnamed)');

/**
 * Each mention counts both whole and up to its first non-ASCII character, since an em dash or CJK text may follow it.
 */
export const mentionsIn = (body: string): Set<string> =>
  new Set(
    [...body.matchAll(MENTION)].flatMap(([, run = '']) =>
      [run, run.replace(/[^!-~].*/s, '')].map((name) => name.replace(/[.:]+$/, '')),
    ),
  );

const ADJECTIVES = `amber bold brisk calm clear cool crisp deep eager early fair fleet fond glad gold grand green hardy
  jade keen kind light lucky merry mild neat noble plain proud quick quiet rare ruby sage sharp spry sunny swift warm wise`;
const TREES = `alder apple ash aspen beech birch box cedar cherry elder elm fig fir hazel holly larch laurel lemon lime
  mango maple myrtle oak olive palm peach pear pecan pine plum poplar quince rowan sorrel spruce teak thorn walnut willow yew`;

function randomWord(list: string): string | undefined {
  const words = list.split(/\s+/);
  return words[Math.floor(Math.random() * words.length)];
}

/** Such as `codex-calm-birch`. After ten taken names, a number is appended. */
export function inventName(prefix: string | undefined, isTaken: (name: string) => boolean): string {
  for (let attempt = 0; ; attempt++) {
    const number = attempt >= 10 && Math.ceil(Math.random() * attempt ** 2);
    const name = [prefix, randomWord(ADJECTIVES), randomWord(TREES), number].filter(Boolean).join('-');
    if (!isTaken(name)) return name;
  }
}
