// Notices a model that repeats calls and gets nothing new from them. One watch lasts for one turn.
import { createHash } from 'node:crypto';
import { isObject } from '../base/json';
import { parseShell } from '../base/shell/parse';
import type { ToolOutcome } from './tools/tool';

const NUDGE_AT = 3;
const STOP_AT = 5;
/** How many times more often a call may be repeated when the model waits in between, or when its error changes. */
const POLLING_FACTOR = 10;
const CHANGING_ERROR_FACTOR = 4;
const BLOCKING_MS = 10_000;

export const LOOP_NUDGE =
  '[gro] You keep repeating a call and getting the same result. Do something different, or say what blocks you. If you repeat it further, the turn is stopped.';

export interface FinishedCall extends Pick<ToolOutcome, 'text' | 'failed' | 'waiting' | 'command'> {
  name: string;
  input: unknown;
  /** It ran, and is not read-only. */
  mayHaveChanged: boolean;
  /** How long the tool ran, without the wait for an approval. */
  ms?: number;
}

/** What differs from run to run of the same thing: dates, times, durations, and the numbers of pages and jobs. */
const INCIDENTAL =
  /\b\d{4}[-/]\d\d[-/]\d\d(?:T[\d:._-]+)?|\b\d\d?:\d\d:\d\d(?:[.,]\d+)?|\b1\d{9}(?:\d{3}){0,3}\b|\b(?:\d{1,4}m)?\d{1,9}(?:\.\d+)? ?(?:[nµum]?s|secs?|seconds?)\b|\b(?:duration_ms|page|job|pid)[ :=]+p?[\d.]+/gi;
/** In a success, a new id or temporary file may be a new thing that was made. In a failure it is not. */
const INCIDENTAL_IN_FAILURE = /\b(?:0x)?[\da-f][\da-f-]{7,}\b|\/(?:tmp|var\/folders)\/\S+/gi;

const sortKeys = (_: string, value: unknown) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1))) : value;

const digest = (...values: unknown[]) => createHash('sha1').update(JSON.stringify(values, sortKeys)).digest('base64');

function essence({ text, failed }: FinishedCall): string {
  const timeless = text.replace(INCIDENTAL, '');
  return failed ? timeless.replace(INCIDENTAL_IN_FAILURE, '') : timeless;
}

const sleeps = ({ command }: FinishedCall) =>
  !!command?.includes('sleep') && !!parseShell(command)?.some(({ program }) => program === 'sleep');

/** An MCP server cannot say that a tool only waits, as for a message. A slow command is more likely a build. */
const blocks = ({ ms = 0, failed, command }: FinishedCall) => ms >= BLOCKING_MS && !failed && command === undefined;

export class LoopWatch {
  readonly #seen = new Set<string>();
  /** Repeats of a call with one result, since anything new happened. */
  readonly #successes = new Map<string, number>();
  /** Repeats of a failing call, since a call that could have removed its cause. Reading something new cannot. */
  readonly #failures = new Map<string, number>();
  #hasWaited = false;

  #isNew(key: string): boolean {
    return this.#seen.size < this.#seen.add(key).size;
  }

  /** Takes the calls of one reply. Twins among them count once, since the model has not seen a result between them. */
  check(calls: readonly FinishedCall[]): 'nudge' | 'stop' | undefined {
    const waits = calls.some((call) => call.waiting || sleeps(call) || blocks(call));
    // Whole numbers, so that ten tenths make exactly one.
    const repeat = POLLING_FACTOR * CHANGING_ERROR_FACTOR;
    const weight = waits || this.#hasWaited ? repeat / POLLING_FACTOR : repeat;
    this.#hasWaited = waits;
    const counted = new Set<string>();
    let verdict: 'nudge' | 'stop' | undefined;

    function count(counts: Map<string, number>, key: string, added: number): void {
      if (counted.has(key)) return;
      counted.add(key);
      const before = counts.get(key) ?? 0;
      counts.set(key, before + added);
      if (before + added >= STOP_AT * repeat) verdict = 'stop';
      else if (before < NUDGE_AT * repeat && before + added >= NUDGE_AT * repeat) verdict ??= 'nudge';
    }

    for (const call of calls) {
      if (call.waiting) continue;
      // Another timeout does not make it another command.
      const request = digest(call.name, call.command ?? call.input);
      const result = digest(request, essence(call));
      const isNewRequest = this.#isNew(request);
      const isNewResult = this.#isNew(result);
      if (isNewResult) this.#successes.clear();
      if (call.mayHaveChanged && (call.failed ? isNewRequest : isNewResult)) this.#failures.clear();
      count(call.failed ? this.#failures : this.#successes, result, weight);
      if (call.failed) count(this.#failures, request, weight / CHANGING_ERROR_FACTOR);
    }
    return verdict;
  }
}
