// What a sentence allows the agent to change, found by wording alone. English only. Unclear wording allows nothing.

const CHANGE =
  '(?:touch|edit|modify|change|alter|rewrite|update|fix|adjust|adapt|amend|correct|patch|refactor|rework|tweak|extend|rename|move|delete|remove|drop|replace|add|write|create|regenerate|split|break up|strengthen|improve|simplify|clean up|tidy(?: up)?|bump)';
/** What may stand before the verb of a request or a permission. "The script will update X" is neither. */
const LEAD =
  "(?:(?:ok|okay|yes|yeah|sure|fine|actually|now|also|please|just|so|then|next|first|finally|go ahead|let['’]?s|(?:can|could|would|will) (?:you|we)|(?:you|we) (?:can|may|could|should|must|need to|have to|will need to)|(?:you['’]re|you are) (?:now )?(?:free|allowed|welcome) to|you have (?:my )?permission to|feel free to|I(?: want| need| allow|['’]d like| would like)(?: you)? to|(?:it['’]s|it is) (?:now )?(?:ok|okay|fine) to|time to),? )*";
/** Where a clause turns from what is to be changed to why, or to something that is only compared with it. */
const END_OF_OBJECT =
  / (?:so|because|since|that|which|where|when|while|until|unless|if|like|as|than|without|not|instead|rather|based|according|using|with|for|from|by|before|after|against|about|except|(?:mentioned|described|shown|found|reported|caught|used|failing|breaking|causing)|to (?:make|match|pass|get|satisfy|fit|keep|run|use|fix|see|check))\b.*| \(.*/i;
const ALLOWED_NOW =
  /^(.+?) (?:(?:is|are) (?:now )?(?:fair game|no longer off[- ]limits|(?:ok|okay|fine) to (?:touch|edit|change|modify))|(?:can|may|should|must|needs? to) (?:now |also )?be (?:touched|edited|changed|modified|updated)|needs? (?:updating|changing))/i;
const NEGATED = /n['’]t\b|\b(?:not|never|dont|cannot|avoid|no need|without|nothing|none)\b/i;
/** "Fix the failing tests" asks for code that passes them, and "the test failure" is not a test. */
const NOT_THE_THING =
  /\b(?:failing|broken|red) (?:\w+ )?(?:tests?|specs?)\b|api specs?\b|\b(?:tests?|specs?|docs?|migrations?) (?:failures?|errors?|output|results?|runs?|runner|command|step|job|link)\b/gi;
/** An article that follows no preposition begins a new clause: "the bug the tests found". */
const NEW_CLAUSE = /(?<!\b(?:in|into|inside|to|of|on|at|under|all|both|only|just|also|up|out|even)) (?:the|my|our) .*/i;
/** In "a link to X in Y" and "a summary of X", X is only referred to. */
const REFERENCE =
  /\b(?:link|reference|pointer|summary|description|diagram|overview|list|copy)s? (?:to|of|on) (?:the )?\S+/gi;
const PREPOSITION = / (?:in|into|inside|to|of|on|at|under) /i;
/** These may follow the noun that says what is meant. */
const AFTER_NOUN =
  /(?: (?:files?|folders?|director(?:y|ies)|dir|suites?|cases?|code|now|too|again|then|here|first|anyway|please|\w+ly)\W*)+$/i;
const MAX_SENTENCE = 500;

/** The paths in a phrase, and its nouns without the words that only describe them: "a test script" is a script. */
function nouns(phrase: string): string[] {
  return phrase
    .replace(NOT_THE_THING, '')
    .replace(REFERENCE, '')
    .split(PREPOSITION)
    .flatMap((part) =>
      part
        .replace(AFTER_NOUN, '')
        .trim()
        .split(/\s+/)
        .filter((word, at, all) => at === all.length - 1 || /[/`*]|\.\w/.test(word)),
    );
}

/** Built when first needed, since most sessions have no ban and a hook pays for each pattern that it compiles. */
const request = (lead: string) => new RegExp(`^\\W*${lead}${CHANGE}(?:(?:,| or| and) ${CHANGE})* (.+)`, 'i');

/** The words for what is to be changed, in each clause that asks for a change, and in those that continue its list. */
function objects(sentence: string, pattern: RegExp): string[] {
  const words: string[] = [];
  let isInList = false;
  for (const clause of sentence.slice(0, MAX_SENTENCE).split(/[,:] (?:and |or |then )?| (?:and|or|then|[-–—]) /i)) {
    const object = pattern.exec(clause)?.[1];
    // A negation covers the rest of its sentence: "don't edit or delete X".
    if (NEGATED.test(object ? clause.slice(0, -object.length) : clause)) break;
    const isItem: boolean = isInList && /^(?!test\W*$)(?:the |its )?\S+(?: too| as well)?\W*$/i.test(clause);
    const phrase: string = object ?? (isItem ? clause : ALLOWED_NOW.exec(clause)?.[1]) ?? '';
    const named = phrase.replace(END_OF_OBJECT, '').replace(NEW_CLAUSE, '');
    isInList = !!named && named === phrase;
    if (!NEGATED.test(named)) words.push(...nouns(named));
  }
  return words.filter(Boolean);
}

/** The words for what a sentence of the user's asks or allows the agent to change. */
export function allowedWords(sentence: string): string[] {
  const takenBack = !/^\W*(?:never|don)/i.test(sentence) && TAKES_BACK_ONE.exec(sentence)?.[1];
  if (takenBack) return takenBack.replace(/, .*/, '').split(/\s+/);
  const isQuestion = /\?\W*$/.test(sentence) && !/\b(?:can|could|would|will) (?:you|we)\b/i.test(sentence);
  return isQuestion || /^\W*(?:if|unless|when|why|before)\b/i.test(sentence) ? [] : objects(sentence, request(LEAD));
}

/** What the last question of an agent's message asks leave to change. With a choice, a yes picks nothing. */
export function wordsAskedFor(message: string): string[] {
  const sentences = message.split(/(?<=[.!?]) +|\n+/).filter((sentence) => sentence.trim());
  const at = sentences.findLastIndex((sentence) => sentence.includes('?'));
  const question = sentences[at] ?? '';
  if (/,? or (?!not\b)/i.test(question)) return [];
  const pattern = request(
    "(?:.*?\\b(?:I|me|we|ok|okay)(?:['’](?:d|ll))?(?: (?:also|now|just|to|can|could|will|would|should|must|need|have|like|want))* )?(?:also )?",
  );
  const asked = objects(question, pattern);
  // "I need to change X. May I?"
  return asked.length > 0 && !/\b(?:it|them|that)\W*$/.test(question)
    ? asked
    : objects(sentences[at - 1] ?? '', pattern);
}

export const saysYes = (reply: string): boolean =>
  /^\W*(?:y|yes|yeah|yep|yup|sure|ok|okay|fine|alright|agreed|approved|lgtm|go (?:ahead|for it|on)|(?:please )?do (?:it|that|so)|please do|proceed|sounds good|that['’]s fine)\b/i.test(
    reply,
  ) && !/\b(?:no|not|but|wait|instead|never|dont)\b|n['’]t\b/i.test(reply);

const TAKES_BACK =
  /\b(?:ignore|forget|disregard|scrap|drop|lift|never mind) (?:about )?(?:(?:what|everything|all) I (?:\w+ )?(?:said|told you)(?: earlier| before)?|(?:all |the |my |that |those |any )+(?:earlier |previous )?(?:restrictions?|bans?)|my (?:earlier |previous )(?:rules?|instructions?))\W*$/i;
/** "Forget what I said about the tests" names what it takes back. */
const TAKES_BACK_ONE =
  /^\W*(?:\w+,? )?(?:ignore|forget|disregard|lift|drop) .{0,30}?\b(?:said|rule|ban|restriction) (?:about|on) (?:not \w+ing )?(.+)/i;
const ALLOWS_ANY =
  /\b(?:you (?:can|may)|free to) (?:now )?(?:touch|edit|change|modify) (?:any(?:thing| files?)|whatever|everything|it|them|that|those)(?: (?:now|again|too|then|after all|you \w+(?: to)?))?\W*$/i;

/** Whether a sentence takes back every ban, without naming one. */
export const liftsAll = (sentence: string): boolean =>
  /said|told|restriction|ban|rule|instruction|you can|you may|free to/i.test(sentence) &&
  sentence
    .slice(0, MAX_SENTENCE)
    .split(/, | and /)
    .some(
      (clause) =>
        !NEGATED.test(clause) && !clause.endsWith('?') && (TAKES_BACK.test(clause) || ALLOWS_ANY.test(clause)),
    );
