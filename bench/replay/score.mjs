// Compares the files that Grove named to a session with those that the session went on to use.
// docs/benchmarks.md defines the measures.
import { basename } from 'node:path';

const CHARACTERS_PER_TOKEN = 4;

/** NaN if there are none. */
export const mean = (values) => values.reduce((sum, value) => sum + Number(value), 0) / values.length;

function pathsIn(text, allPaths) {
  const words = text.match(/[\w@.()[\]/+-]+/g) ?? [];
  // Brackets and dots may be part of a path, or the punctuation around one.
  const spellings = words.flatMap((word) => [word, word.replace(/^[([]+|[.)\]]+$/g, '')]);
  return spellings.filter((word) => allPaths.has(word) && /[./]/.test(word));
}

/** Is told of each turn's events in the order in which they happen. `allPaths` are the repository's files. */
export function createScorer(allPaths) {
  const sessions = new Map();
  const turns = [];
  return {
    beginTurn({ session, prompt, isFirst, startsAt }) {
      if (!sessions.has(session.id)) sessions.set(session.id, { named: new Set(), touched: new Set() });
      const { named, touched } = sessions.get(session.id);
      const isNews = (path) => !touched.has(path) && !prompt.includes(basename(path));
      const turn = { session: session.id, prompt, isFirst, startsAt, said: [], needed: [], touchesFiles: false };
      turns.push(turn);
      return {
        /** A hook added this text to the session's context. */
        said(event, text) {
          if (text) turn.said.push({ event, text });
          for (const path of pathsIn(text, allPaths).filter(isNews)) named.add(path);
        },
        /** The agent called a tool on this file. */
        used(tool, path) {
          if (!allPaths.has(path)) return;
          if (isNews(path) && tool !== 'Write') turn.needed.push({ path, wasNamed: named.has(path) });
          turn.touchesFiles = true;
          touched.add(path);
        },
      };
    },
    result: () => ({
      turns,
      namedFiles: [...sessions].flatMap(([session, { named, touched }]) =>
        [...named].map((path) => ({ session, path, wasUsed: touched.has(path) })),
      ),
    }),
  };
}

const coverage = (turns) =>
  mean(turns.filter(({ needed }) => needed.length > 0).map(({ needed }) => mean(needed.map((file) => file.wasNamed))));

/** All but `tokens` are percentages. A measure with nothing to count is NaN. */
export function measures({ turns, namedFiles }) {
  const idleFollowUps = turns.filter(({ isFirst, touchesFiles }) => !isFirst && !touchesFiles);
  const characters = turns.map(({ said }) => said.reduce((sum, { text }) => sum + text.length, 0));
  return {
    firstCoverage: 100 * coverage(turns.filter(({ isFirst }) => isFirst)),
    coverage: 100 * coverage(turns),
    precision: 100 * mean(namedFiles.map(({ wasUsed }) => wasUsed)),
    tokens: mean(characters) / CHARACTERS_PER_TOKEN,
    idle: 100 * mean(idleFollowUps.map(({ said }) => said.some(({ event }) => event === 'UserPromptSubmit'))),
  };
}

/** Of the files that either of two runs named to a session, the percentage that both did. */
export function agreement(one, other) {
  const [ours, theirs] = [one, other].map(
    ({ namedFiles }) => new Set(namedFiles.map(({ session, path }) => `${session} ${path}`)),
  );
  return 100 * mean([...new Set([...ours, ...theirs])].map((file) => ours.has(file) && theirs.has(file)));
}
