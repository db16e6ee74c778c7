import { join } from 'node:path';
import { locateFile } from '../../base/checkout-finder';
import { relativeTo } from '../../base/paths';
import type { Place } from '../../base/place';
import { consult, type Question } from '../../session/memory/consult';
import { toJsonRecord } from '../../session/memory/export-record';
import { nearbyProjects } from '../../session/memory/nearby';
import { placeAt } from '../../session/places';
import { defineCommand, JSON_OPTION } from '../command';
import { print, printJson, tell } from '../output';
import { answerBatch } from './recall-batch';
import { describeVerdicts, explainResult, resultLine } from './recall-results';
import { withGrove } from './with-grove';

const DEFAULT_LIMIT = 10;
const MAX_LIMIT = 1000;
const ISO_TIME = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?$/;

/** From the command line, or from a line of a batch. */
export type RecallInput = Partial<Record<'query' | 'files' | 'before' | 'limit', unknown>>;

function toQuestion({ query, files, before, limit }: RecallInput, place: Place, cwd: string): Question {
  const { root } = place;
  const paths = files ?? [];
  const time = before == null ? undefined : ISO_TIME.test(String(before)) ? Date.parse(String(before)) : Number.NaN;
  const count = limit ?? DEFAULT_LIMIT;
  if (typeof query !== 'string') throw new Error('"query" must be text.');
  if (!Array.isArray(paths) || paths.some((path) => typeof path !== 'string'))
    throw new Error('"files" must be a list of paths.');
  if (Number.isNaN(time))
    throw new Error(`"before" must be an ISO 8601 time, such as 2026-03-01T12:00:00Z, not ${JSON.stringify(before)}.`);
  if (!/^[1-9]\d*$/.test(String(count)) || Number(count) > MAX_LIMIT)
    throw new Error(`"limit" must be a whole number from 1 to ${MAX_LIMIT}, not ${JSON.stringify(count)}.`);
  return {
    text: query,
    files: paths.flatMap((path) => {
      const file = locateFile(place, cwd, path);
      return !file ? [] : file.checkout.root === root ? file.path : join(file.checkout.root, file.path);
    }),
    folder: relativeTo(root, cwd),
    before: time,
    limit: Number(count),
  };
}

export const command = defineCommand({
  usage: 'QUERY',
  about:
    'Shows what a new session with this prompt would be told. With --limit or --explain, shows the ranking behind it.',
  example: 'grov recall "why do tokens expire early?" --file src/auth.ts --explain',
  args: [0, Number.POSITIVE_INFINITY],
  options: {
    file: { about: 'A file that the session has touched; may be repeated', value: 'PATH', multiple: true },
    before: { about: 'Only memories made before this time, in ISO 8601', value: 'TIME' },
    limit: { about: 'List the first N of the ranking, briefed or not', value: 'N' },
    explain: { about: 'Show why each result ranks where it does' },
    batch: { about: 'Answer each line of stdin, {"query", "files"?, "before"?, "limit"?}, with a line of JSON' },
    ...JSON_OPTION,
  },
  async run({ args, flags, env, cwd }) {
    if (flags.batch && args.length > 0)
      throw new Error('With --batch the queries come from stdin, one JSON object a line.');
    if (!flags.batch && args.length === 0) throw new Error('Give a query, or --batch. See `grov recall --help`.');
    await withGrove(env, async (grove) => {
      const place = placeAt(grove, cwd);
      const given = { query: args.join(' '), files: flags.file, before: flags.before, limit: flags.limit };
      function ask(input: RecallInput) {
        const question = toQuestion(input, place, cwd);
        const nearby = nearbyProjects(grove, place, undefined, question.text);
        return consult(grove, place, { ...question, nearby, explain: flags.explain });
      }
      if (flags.batch) return answerBatch((line) => ask({ ...given, query: undefined, ...line }));

      const { results, briefing } = await ask(given);
      const showsRanking = flags.explain || flags.limit !== undefined;
      const shown = showsRanking ? results : (briefing?.entries ?? []);
      if (flags.json)
        return printJson(
          shown.map((result) => ({ ...toJsonRecord(grove.db, result), ...describeVerdicts(result, briefing) })),
        );
      if (showsRanking && results.length > 0) {
        const describe = flags.explain ? explainResult : resultLine;
        return print(results.map((result) => describe(result, briefing)).join(flags.explain ? '\n\n' : '\n'));
      }
      if (briefing) return print(briefing.text);
      tell(
        results.length > 0
          ? 'A session would be told nothing. --limit 10 lists the nearest memories.'
          : 'A session would be told nothing.',
      );
    });
  },
});
