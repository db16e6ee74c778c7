/** `command` is a slash command; `chatter` is small talk; a `follow-up` means nothing without the task before it. */
export type PromptKind = 'task' | 'follow-up' | 'chatter' | 'command';

const wordSet = (words: string) => new Set(words.split(/\s+/));

const CHATTER =
  wordSet(`hi hello hey yo thanks thank thx ty cheers bye goodbye morning afternoon evening night good great
  nice cool awesome perfect excellent amazing brilliant wonderful lovely ok okay k lol haha wow appreciate appreciated
  help helped helpful job work works worked well done looks today tomorrow later see doing going who name sorry mind
  never nevermind nothing got exactly needed wanted lot much very really friend claude codex day have joke tell
  gracias hola merci bonjour danke hallo obrigado grazie ciao спасибо привет 谢谢 你好 ありがとう ありがとうございます
  muchas beaucoup vielen dank schön muito obrigada mille большое 谢谢你 多谢 감사합니다 고마워`);

/** Words that steer work without saying what it is about. */
const ROUTINE =
  wordSet(`yes yeah yep yup y sure no nope n go ahead continue proceed carry keep resume next do try again retry
  run rerun test tests build lint commit push pr merge ship apply implement fix finish change changes option first second
  third last one both plan approved lgtm sounds right correct agreed fine still fails failing broken undo revert stop wait
  confirm check verify make let lets use way rest a b c 1 2 3 4 5 si sí ja oui да продолжай 好 好的 继续 是 はい 続けて
  hazlo dale adelante sigue continúa weiter mach das bitte vas continuez sim pode давай дальше 继续吧 可以 お願いします 네 계속`);

const STOP_WORDS =
  wordSet(`the an and or but so then now also too just please pls i me my you your we us it its that this these those
  them they there here is are was were be been am s t ll ve re m d to of in on at for with from as by up out all any how
  what why when where which can could would should will did does not don doesn didn isn if more about`);

const ANSWER =
  /^(?:(?:ok|okay|great|good)[ ,.!]+)?(?:(?:yes|yeah|yep|yup|sure|nope|go ahead|do (?:it|that)|option \w|sounds good)(?![\w/-])|(?:no|s[ií]m?|ja|nein|oui|non|да|нет|是的|不对|はい|いいえ|네)[,.!、，。！])/i;
/** Prompts such as "fix the tests" are tasks, although all of their words are in `ROUTINE`. */
const ABOUT_CHECKS =
  /^(?:(?:please )?fix (?:the|all) \w|(?:how|why|what|where)\b(?!.*\b(?:still|now|again)\b).*\b(?:tests?|build|lint)\b)/i;
const REFERS_BACK =
  /\b(?:it|them|instead|again)\b|\b(?:that|this|those|these)(?:\W*$|['’]s| (?:is|was|did|does|to|for|too|in)\b)/i;

const splitWords = (text: string): string[] =>
  text
    .toLowerCase()
    .replaceAll('\ufe0f', '')
    .match(/[^\s!-/:-@[-`{-~’…。，！？\ud800-\udfff\u2600-\u27bf]+/g) ?? [];

export function promptKind(whole: string): PromptKind {
  const text = whole.slice(0, 400).trim();
  if (/^\/[\w:-]+(\s|$)/.test(text)) return 'command';
  const words = splitWords(text);
  const meaningful = words.filter((word) => !STOP_WORDS.has(word) && !CHATTER.has(word) && word !== 'a');
  const isChatter = words.length === 0 || words.some((word) => CHATTER.has(word)) || /^how are/i.test(text);
  if (meaningful.length === 0) return isChatter && !/n['’]?o?t work/i.test(text) ? 'chatter' : 'follow-up';
  if (ABOUT_CHECKS.test(text)) return 'task';
  const content = meaningful.filter((word) => !ROUTINE.has(word));
  if (content.length === 0 || (ANSWER.test(text) && words.length <= 25)) return 'follow-up';
  return REFERS_BACK.test(text) && content.length <= 2 ? 'follow-up' : 'task';
}

export const isQuestion = (text: string): boolean =>
  /[?？]\s*$|^(?:what|why|how|where|when|which|who|is|are|does|explain)\b/i.test(text) &&
  !/^(?:can|could|would|will) you (?!explain|tell)/i.test(text);

/** Whether a prompt picks from what the agent has just asked, as "use Postgres" does after "SQLite or Postgres?". */
export function isReply(text: string, agentSaid: string): boolean {
  const asked = agentSaid.slice(-600);
  if (text.length > 80 || !/[?？]/.test(asked) || isQuestion(text) || promptKind(text) !== 'task') return false;
  const offered = new Set(splitWords(asked));
  const named = splitWords(text).filter((word) => ![STOP_WORDS, CHATTER, ROUTINE].some((common) => common.has(word)));
  return named.length > 0 && named.every((word) => offered.has(word));
}
