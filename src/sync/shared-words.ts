// Which of a memory's words may be shared: the request's first sentence, and what the agent itself wrote.
import { oneLine } from '../base/text';
import type { Memory } from '../memory/memory';
import { contentTerms } from '../search/terms';

/** A shorter text may occur in the prompt by chance. */
const MIN_QUOTATION = 25;

const LINE_BREAK = /[\n\v\f\r\x85\u2028\u2029]/;
/** Where it is unclear whether a sentence ends, it does: a title that is cut short gives nothing away. */
const SENTENCE_END = new RegExp(
  [
    String.raw`(?<!^\W*\d+|\b(?:e\.g|i\.e|vs))[.!?…]+[\p{Pe}\p{Pf}"'*_\x60]*(?=\s)`,
    String.raw`(?<=\p{Ll})[.!?]+(?=\p{Lu}\p{Ll}*[\s,'’])`,
    String.raw`(?![.!?])\p{Sentence_Terminal}`,
  ].join('|'),
  'u',
);

/** The first sentence of the request's first line, however short. */
export function sharedTitle({ kind, task, goal, request = goal }: Memory): string {
  if (kind === 'note') return task;
  const firstLine = oneLine(request.trim().split(LINE_BREAK)[0] ?? '');
  const line = firstLine && task.startsWith(firstLine) ? firstLine : task;
  const end = SENTENCE_END.exec(line);
  return end ? line.slice(0, end.index + end[0].length) : line;
}

/**
 * A model that rewrites a memory reads the whole prompt, and may repeat it in other words. So a text of the model's
 * stays here if it has a word that only the unshared part of the prompt has.
 */
function createPromptWordTest(request: string, title: string, { reasoning_trace, commands, files }: Memory) {
  const sharedAnyway = [
    title,
    ...reasoning_trace,
    ...commands.flatMap(Object.values),
    ...files.map(({ path }) => path),
  ];
  const known = new Set(contentTerms(sharedAnyway.join('\n')));
  const onlyInPrompt = new Set(contentTerms(request).filter((term) => !known.has(term)));
  return (text: string) => contentTerms(text).some((term) => onlyInPrompt.has(term));
}

/**
 * For a task, keeps only what the agent wrote. Decisions and constraints are also extracted from prompts, and prompts
 * are not shared. `captured` is the memory as it was before a model rewrote it, if that is known.
 */
export function sharedStatements(memory: Memory, title: string, captured?: Memory) {
  const { kind, reasoning_trace, decisions, constraints, dead_ends, keywords, goal, request = goal } = memory;
  if (kind === 'note') return { reasoning_trace, decisions, constraints, keywords };
  const asked = oneLine(request);
  const quotesPrompt = (text: string) =>
    asked.length > title.length && (text.includes(asked) || (text.length >= MIN_QUOTATION && asked.includes(text)));
  const answer = (memory.written_by ? (captured?.reasoning_trace ?? []) : reasoning_trace).filter(
    (text) => !quotesPrompt(text),
  );
  const hasPromptWord = createPromptWordTest(request, title, { ...memory, reasoning_trace: answer });
  const mayLeave = (text: string) => !quotesPrompt(text) && !hasPromptWord(text);
  const sharedKeywords = keywords?.filter(mayLeave);
  if (memory.corrected_by !== undefined) return { reasoning_trace, decisions, constraints, keywords: sharedKeywords };

  const isAgentsOwn = memory.written_by ? mayLeave : (text: string) => answer.join('\n').includes(text);
  const trace = reasoning_trace.filter(mayLeave);
  return {
    reasoning_trace: trace.length > 0 ? trace : answer,
    decisions: decisions.filter(({ choice, reason, rejected = [] }) =>
      [choice, reason, ...rejected].every(isAgentsOwn),
    ),
    constraints: constraints.filter(isAgentsOwn),
    dead_ends: dead_ends?.filter(mayLeave),
    keywords: sharedKeywords,
  };
}
