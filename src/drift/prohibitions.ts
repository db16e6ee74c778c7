// Paths that the user said not to touch, found by wording alone. English only. Unclear wording makes no ban.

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
const LIFTS_ALL =
  /\b(?:(?:ignore|forget|scrap|drop|lift)\b.{0,30}\b(?:said|earlier|before|restrictions?|rules?|that)|(?:can|may|free to) (?:touch|edit|change|modify) (?:any|what|every|it|them|that|those))/i;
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
      .replace(/[.!:;]+$/, '')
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

/** Matches by word stem, so "add a migration" mentions `db/migrations`. */
function mentionsBan(text: string, { path }: Ban): boolean {
  const name = TESTS.includes(path) ? 'test' : (path.split('/').at(-1) ?? '');
  const stem = /[a-z\d]{2,}/i.exec(name)?.[0].replace(/(?<=...)s$/, '') ?? name;
  return text.toLowerCase().includes(stem.toLowerCase());
}

export const withoutBansOn = (bans: readonly Ban[], text: string): Ban[] =>
  bans.filter((ban) => !mentionsBan(text, ban));

/** The bans after a prompt. One that the user mentions again, other than to repeat it, is lifted. */
export function amendBans(bans: readonly Ban[], prompt: string): Ban[] {
  const added = prompt.split(/(?<=[.!?;]) +|\n+|,? but /).flatMap(findBannedPaths);
  if (bans.length + added.length === 0) return [];
  const named = prompt
    .split(/\s+/)
    .filter((word) => word.length < 210 && isPath(word))
    .map(stripPunctuation);
  const except = named.filter((path) => !added.includes(path)).slice(0, MAX_BANS);
  const kept = LIFTS_ALL.test(prompt) ? [] : withoutBansOn(bans, prompt);
  const within = (path: string) => except.filter((other) => !covers(other, path));
  return [...kept, ...added.map((path) => ({ path, except: within(path) }))].slice(-MAX_BANS);
}

export const isBanned = (bans: readonly Ban[], file: string): boolean =>
  bans.some(({ path, except }) => covers(path, file) && !except.some((other) => covers(other, file)));
