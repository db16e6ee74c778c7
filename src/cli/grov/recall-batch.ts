import { errorMessage } from '../../base/errors';
import { isObject, type JsonObject, tryParse } from '../../base/json';
import { MAX_LINE_BYTES, readLines } from '../../base/lines';
import type { Answer } from '../../session/memory/consult';
import { print, tell } from '../output';
import { describeVerdicts } from './recall-results';

function toJson({ results, briefing }: Answer): object {
  return {
    results: results.map((result) => {
      const { id, task, created_at } = result.memory;
      return { id, ...describeVerdicts(result, briefing), freshness: result.verdict.freshness, task, created_at };
    }),
    briefed: briefing?.entries.map(({ memory }) => memory.id) ?? [],
  };
}

/**
 * Answers each line as it comes. A bad line is answered too, with an `error`, so that output lines match input lines.
 */
export async function answerBatch(ask: (line: JsonObject) => Promise<Answer>): Promise<void> {
  let number = 0;
  for await (const lines of readLines(process.stdin)) {
    for (const { bytes } of lines) {
      number++;
      const text = bytes?.toString().trim();
      if (text === '') continue;
      let answer: object;
      try {
        if (text === undefined) throw new Error(`It is longer than ${MAX_LINE_BYTES / 2 ** 20} MB.`);
        const line = tryParse(text);
        if (!isObject(line)) throw new Error('It is not a JSON object.');
        answer = toJson(await ask(line));
      } catch (error) {
        tell(`Line ${number}: ${errorMessage(error)}`);
        process.exitCode = 1;
        answer = { results: [], briefed: [], error: errorMessage(error) };
      }
      await print(JSON.stringify(answer));
    }
  }
}
