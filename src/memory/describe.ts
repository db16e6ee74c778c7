// A memory in full, for a person or for an agent that asked.
import { byline, decisionText, whatChanged } from './briefing';
import { formatLocation } from './pins/pin';
import { bracketed, escapeLine, fileName } from './quote';
import type { VerifiedMemory } from './succession';

const MAX_FIELD = 20_000;

/** `escapeText` makes stored text safe for its reader: a terminal, or a model. */
export function describeMemory(
  { memory, verdict }: VerifiedMemory,
  now: number,
  escapeText: (text: string, limit: number) => string,
): string {
  const list = (heading: string, items: readonly string[]) =>
    items.length > 0 ? [`${heading}:`, ...items.map((item) => `  - ${escapeText(item, MAX_FIELD)}`)] : [];
  const { files, files_touched, commands, revision, branch, commit, superseded_by, request = memory.goal } = memory;
  const locations = verdict.findings.map(({ path, lines }) => formatLocation(fileName(path, 1000), lines)).join(', ');
  const facts = [
    memory.status,
    byline(memory, now),
    verdict.folder && `in the repository ${verdict.folder}`,
    branch && `branch ${branch}`,
    commit && `commit ${commit}`,
    revision > 1 && `revision ${revision}`,
    memory.written_by && `${memory.trivial ? 'nothing worth keeping according to' : 'written by'} ${memory.written_by}`,
    memory.visibility === 'private' && 'private',
    superseded_by && `superseded by ${superseded_by}`,
  ];
  return [
    `[Task: ${bracketed(memory.task, MAX_FIELD)}]`,
    escapeLine(facts.filter(Boolean).join(', '), MAX_FIELD),
    `Freshness: ${verdict.freshness}; ${verdict.freshness === 'current' ? escapeLine(locations, MAX_FIELD) : whatChanged(verdict)}`,
    ...list('Request', request === memory.task || memory.kind === 'note' ? [] : [request]),
    ...list('Goal', request === memory.goal ? [] : [memory.goal]),
    ...list('Conclusions', memory.reasoning_trace),
    ...list('Decisions', memory.decisions.map(decisionText)),
    ...list('Constraints', memory.constraints),
    ...list('Dead ends', memory.dead_ends ?? []),
    ...list('Keywords', memory.keywords?.length ? [memory.keywords.join(', ')] : []),
    ...list(
      'Commands',
      commands.map(
        ({ failed, error, worked }) =>
          `${failed} failed${error && ` (${error})`}${worked ? `; then ${worked} worked` : ''}`,
      ),
    ),
    ...list(
      'Files',
      files.length > 0
        ? files.map(({ path, action, lines }) => `${formatLocation(path, lines)} (${action})`)
        : files_touched,
    ),
  ].join('\n');
}
