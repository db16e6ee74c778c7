// The head is the conversation's first message, which stands in for the steps that have moved to pages. It changes only
// at a move, so the prompt cache holds in between.
import { importantLines } from '../markers';
import { quote, type RunStep, stepText } from '../steps';
import { clipTokens, newestWithin } from './clip-tokens';

export interface Head {
  /** The latest prompts that were paged out: as many as it takes to state the current task. */
  task: string[];
  important: string[];
  summaries: { page: string; text: string }[];
}

/** In tokens. */
export type HeadLimits = Record<keyof Head, number>;

/** Earlier prompts are kept until this much text states the task, since one such as "go on" means little by itself. */
const TASK_CHARACTERS = 200;

const promptsIn = (steps: readonly RunStep[]) => steps.flatMap((step) => (step.kind === 'prompt' ? step.text : []));

function currentTask(earlier: readonly string[], kept: readonly RunStep[]): string[] {
  const task: string[] = [];
  // If the kept steps start in the middle of a turn, count nothing, so that the prompt of that turn is always kept.
  let stated = kept[0]?.kind === 'prompt' ? [...new Set(promptsIn(kept))].join('').length : 0;
  for (const prompt of earlier.toReversed()) {
    if (stated >= TASK_CHARACTERS) break;
    if (task.includes(prompt)) continue;
    task.unshift(prompt);
    stated += prompt.length;
  }
  return task;
}

export function nextHead(
  head: Head,
  move: { moved: readonly RunStep[]; kept: readonly RunStep[]; page: string; summary: string },
  limits: HeadLimits,
): Head {
  const { moved, kept, page, summary } = move;
  const promptsAndReplies = moved.filter(({ kind }) => kind === 'prompt' || kind === 'reply');
  const important = [...head.important, ...promptsAndReplies.flatMap((step) => importantLines(stepText(step)))];
  const task = currentTask([...head.task, ...promptsIn(moved)], kept);
  const fit = (texts: string[], limit: number) =>
    newestWithin(
      texts.map((text) => clipTokens(text, limit * 0.9)),
      limit,
    );
  return {
    task: fit(task, limits.task),
    important: fit([...new Set(important.toReversed())].reverse(), limits.important),
    summaries: newestWithin([...head.summaries, { page, text: summary }], limits.summaries),
  };
}

/** Empty until the first move. */
export function renderHead({ task, important, summaries }: Head): string {
  if (task.length + important.length + summaries.length === 0) return '';
  return [
    '[gro] Earlier steps of this session are on pages, word for word. These are the latest pages; @@ref@@ lists all.',
    ...summaries.flatMap(({ page, text }) => (text ? quote('summary', `page="${page}"`, text) : [])),
    ...(important.length > 0 ? [quote('important', '', important.join('\n'))] : []),
    ...(task.length > 0 ? ['The last that the user asked on those pages:', quote('user', '', task.join('\n\n'))] : []),
  ].join('\n');
}
