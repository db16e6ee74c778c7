// Paths that the user said not to touch, found by wording alone. English only. Unclear wording makes no ban.
import { allowedWords, liftsAll, wordsAskedFor } from './permissions';

export interface Ban {
  /** A path, a folder's name or a glob. */
  path: string;
  /** Paths that the same prompt names as work or as exceptions. */
  except: string[];
}

const MAX_BANS = 20;
const VERB = '(?:touch|edit|modify|chang|alter|rewrit|updat)(?:e|ing)?';
/** As in "don't edit or delete". "Don't delete" alone is not a ban, since it still allows edits. */
const FURTHER_VERBS = `(?:,? (?:or |and )?(?:${VERB}|delete|remove|move|rename))*`;
const NEGATION = "(?:do not|don['’]?t|never|must not|mustn['’]t|should not|shouldn['’]t|avoid)";

const EDITS = /touch|edit|modify|chang|alter|rewrit|updat/;

/**
 * Each pattern captures the text that starts with the banned paths. It is tried only on a sentence that matches all of
 * its cheaper `cues`, in lower case, since compiling every pattern would take a twentieth of a prompt hook's time.
 */
const WORDINGS: readonly { cues: RegExp[]; pattern: RegExp }[] = [
  {
    cues: [EDITS, /n[o'’]?t |never|avoid/],
    pattern: new RegExp(`(?<!\\b(?:I|they|it|tests?|why) )\\b${NEGATION} (?:ever )?${VERB}${FURTHER_VERBS} (.+)`, 'i'),
  },
  { cues: [EDITS, /without/], pattern: new RegExp(`^(?!.*\\b${NEGATION} ).*\\bwithout ${VERB} (.+)`, 'i') },
  {
    cues: [/out of|hands off|no changes|no edits/],
    pattern: /\b(?:stay out of|keep out of|hands off|no (?:changes|edits) (?:to|in|under)) (.+)/i,
  },
  { cues: [/leave|keep/], pattern: /\b(?:leave|keep) (.+?) (?:alone|untouched|unchanged|as (?:it is|is|they are))\b/i },
  { cues: [/limits/], pattern: /((?:the )?\S+(?: folder| directory)?) (?:is|are) off[- ]limits/i },
];
const LEADING_WORDS =
  /^(?:(?:anything|any files?|(?:the )?files|any code) (?:in|under|inside) |any of )?(?:the |my |our )?/i;
const NOUN = / (?:folder|directory|dir|files?)$/i;
/**
 * Words after a path that leave the whole path banned.
 * Others narrow the ban ("config.ts's exports"), so none is made.
 */
const TRAILING_CLAUSE =
  / (?:at all|either|yet|please|for now|because|since|as|while|when|except|other than|apart from|though)\b.*| [-–—(].*/i;
const CONDITION = /\b(?:unless|until|if|by hand|manually|directly|more than|before)\b/i;
const EXCEPTION = /\b(?:except|other than|apart from) (.+)/i;
const TESTS = ['test', 'tests', '__tests__', '*.test.*', '*.spec.*', '*_test.*', 'test_*'];

const stripPunctuation = (word: string) => word.replace(/^[`'"@(]*(?:\.?\/)?|(?:\/\*{0,2})?[`'".,:;!?)]*$/g, '');
const isPath = (word: string) =>
  /^[\w.*/@-]{2,200}$/.test(stripPunctuation(word)) &&
  /\/|\.[a-z]|^[A-Z]\w+file/.test(word) &&
  word.split('*').length <= 5;

function parsePaths(object: string): string[] {
  const paths: string[] = [];
  for (const item of object.replace(TRAILING_CLAUSE, '').split(/,? (?:or|and|nor) |, /)) {
    const phrase = item
      .trim()
      .replace(/[.,!:;]+$/, '')
      .replace(LEADING_WORDS, '');
    const name = phrase.replace(NOUN, '');
    if (/^tests?$/i.test(name)) paths.push(...TESTS);
    else if (isPath(name) || /^(?:migrations|docs|vendor)$/.test(name)) paths.push(stripPunctuation(name));
    else if (name !== phrase && /^[\w.-]+$/.test(stripPunctuation(name))) paths.push(stripPunctuation(name));
    else break;
  }
  return paths;
}

function findBannedPaths(sentence: string): string[] {
  const lower = sentence.toLowerCase();
  const cued = WORDINGS.filter(({ cues }) => cues.every((cue) => cue.test(lower)));
  if (cued.length === 0 || sentence.endsWith('?') || CONDITION.test(sentence)) return [];
  return cued.flatMap(({ pattern }) => parsePaths(pattern.exec(sentence.slice(0, 500))?.[1] ?? ''));
}

function covers(pattern: string, path: string): boolean {
  if (!pattern.includes('*')) return `/${path}/`.includes(`/${pattern}/`);
  const source = pattern.replaceAll('.', '\\.').replace(/\*\*\/?|\*/g, (stars) => (stars === '*' ? '[^/]*' : '.*'));
  return new RegExp(`(^|/)${source}(/|$)`).test(path);
}

const TEST_WORD = /^(?:tests?|specs?)$/;
const singular = (word: string) => word.toLowerCase().replace(/(?<=...)s$/, '');

/** Whether a word stands for the whole of a banned path: "db.ts" for `src/db.ts`, "migration" for `db/migrations`. */
function namesWhole(word: string, path: string): boolean {
  if (TESTS.includes(path) && TEST_WORD.test(word.toLowerCase())) return true;
  const plain = path.replace(/\/\*+$/, '');
  if (word === path || `/${plain}`.endsWith(`/${word}`)) return true;
  // The full path of a file that was banned by its name. A folder's name could be that of any other.
  if (plain.includes('.') && word.endsWith(`/${plain}`)) return true;
  return (
    !isPath(word) &&
    singular(word) ===
      singular(
        plain
          .split('/')
          .at(-1)
          ?.replace(/(?<=.)\.\w+$/, '') ?? '',
      )
  );
}

/** A quick test that spares most prompts the patterns of permissions.ts, which take milliseconds to compile. */
function mayName(sentence: string, bans: readonly Ban[]): boolean {
  const lower = sentence.toLowerCase();
  const stems = bans.flatMap(
    ({ path }) =>
      singular(path)
        .match(/[a-z\d]{2,}/g)
        ?.map(singular) ?? path,
  );
  return sentence.split(/\s+/).some(isPath) || stems.some((stem) => lower.includes(stem));
}

/** Allowing one file in a banned folder makes it an exception, and leaves the ban. */
function allow(bans: readonly Ban[], words: readonly string[]): Ban[] {
  const names = words.map(stripPunctuation);
  const paths = words.filter(isPath).map(stripPunctuation);
  return bans.flatMap(({ path, except }) => {
    if (names.some((name) => namesWhole(name, path))) return [];
    return {
      path,
      except: [...new Set([...except, ...paths.filter((other) => !covers(other, path))])].slice(-MAX_BANS),
    };
  });
}

/** The bans after the user has said yes to the agent's `question`. */
export const withConsent = (bans: readonly Ban[], question: string): Ban[] => allow(bans, wordsAskedFor(question));

/** The bans after a prompt. Only a permission or a request to change a path lifts its ban. A mention does not. */
export function amendBans(bans: readonly Ban[], prompt: string): Ban[] {
  const sentences = prompt.split(/(?<=[.!?;]) +|\n+|,? but /);
  const banned = sentences.map(findBannedPaths);
  const added = [...new Set(banned.flat())];
  if (bans.length + added.length === 0) return [];
  const allowed = sentences.filter((sentence) => mayName(sentence, bans)).flatMap(allowedWords);
  const kept = sentences.some(liftsAll) ? [] : allow(bans, allowed);
  const excepted = sentences.flatMap(
    (sentence, at) => (banned[at]?.length && EXCEPTION.exec(sentence)?.[1]?.split(' ')) || [],
  );
  const except = [...allowed, ...excepted].filter(isPath).map(stripPunctuation).slice(0, MAX_BANS);
  const within = (path: string) => except.filter((other) => !covers(other, path));
  const repeated = ({ path }: Ban) => added.includes(path);
  return [...kept.filter((ban) => !repeated(ban)), ...added.map((path) => ({ path, except: within(path) }))].slice(
    -MAX_BANS,
  );
}

export const isBanned = (bans: readonly Ban[], file: string): boolean =>
  bans.some(({ path, except }) => covers(path, file) && !except.some((other) => covers(other, file)));
