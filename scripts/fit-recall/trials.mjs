// What the weights are fitted on. A trial is one query put to one store, with the candidates that the index found.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSource } from '../../bench/load-source.mjs';
import { lookups, seededRandom } from '../../bench/recall/data.mjs';

const LOOKUPS = 150;
const SMALL_STORES = [1, 5, 50];
const SMALL_STORE_QUERIES = 120;
const FOREIGN_QUERIES = 150;

export const engine = loadSource(['base/database', 'search/ranking', 'search/search-index']);

/** Indexes the memories, and returns a function that puts a query to them. `set` names the kind of trial. */
function indexMemories(db, name, memories) {
  const documents = memories.map(({ time, title, text, files }, key) => ({
    key,
    time: time * 1000,
    title,
    body: text,
    files,
  }));
  engine.openSearchIndex(db).put(name, documents);
  return (set, { text, files, folder, time, gold = [], origin }) => {
    const { parsed, candidates } = engine.retrieve(db, name, {
      text,
      files,
      folder,
      before: time && time * 1000,
      limit: 10,
    });
    return { set, query: parsed, candidates, gold, origin, memoryId: ({ key }) => memories[key].id };
  };
}

function repositoryTrials(repository, others, store, random) {
  const { memories, queries } = repository;
  const ask = store(memories);
  // gro's pages use the same weights, and have no title and no files.
  const askPages = store(
    memories
      .slice(-500)
      .map((memory) => ({ ...memory, title: '', text: `${memory.title}\n${memory.text}`, files: [] })),
  );
  const foreign = Array.from({ length: FOREIGN_QUERIES }, () => {
    const origin = random.pick(others);
    return { ...random.pick(origin.queries), origin };
  });
  const inSmallStore = (size, { text, title, files, gold }) => {
    const strangers = memories.filter(({ id, title: other }) => !gold.includes(id) && other !== title);
    const rest = random.some(strangers, size);
    const askWithAnswer = store([memories.find(({ id }) => id === gold[0]), ...rest.slice(1)]);
    const askWithout = store(rest);
    const pick = () => random.pick([[], [], files, random.pick(rest).files]);
    return [text, title].flatMap((text) => [
      askWithAnswer(`among ${size}`, { text, gold, files: pick() }),
      askWithout(`absent from ${size}`, { text, files: pick() }),
    ]);
  };
  return [
    ...queries.flatMap((query) => [
      ask('text', { ...query, files: [] }),
      ask('title', { ...query, text: query.title, files: [] }),
      ask('files', query),
    ]),
    // A session's files and folder may be those of its last task.
    ...random.some(queries, queries.length / 3).flatMap((query) => [
      ask('stale-files', { ...query, files: random.pick(queries).files }),
      ask('folder', {
        ...query,
        text: query.title,
        files: [],
        folder: random.pick(query.files)?.match(/.*(?=\/)/)?.[0],
      }),
    ]),
    ...lookups(repository, LOOKUPS, random).map((query) => ask('lookup', query)),
    ...foreign.flatMap(({ text, title, origin }) => [
      ask('foreign', { text, origin }),
      ask('foreign title', { text: title, origin }),
      askPages('foreign to pages', { text: title, origin }),
    ]),
    ...lookups({ memories: memories.slice(-500) }, LOOKUPS, random).map((query) => askPages('page-lookup', query)),
    ...SMALL_STORES.flatMap((size) =>
      random.some(queries, SMALL_STORE_QUERIES).flatMap((query) => inSmallStore(size, query)),
    ),
  ].map((trial) => ({ ...trial, repository }));
}

/** A trial's `repository` is that of its store. A foreign query also has the repository of its `origin`. */
export function buildTrials(repositories) {
  const folder = mkdtempSync(join(tmpdir(), 'grove-fit-'));
  const db = new engine.Database(join(folder, 'fit.db'), [(db) => db.exec(engine.searchSchema)]);
  const random = seededRandom(1);
  let stores = 0;
  const store = (memories) => indexMemories(db, `store ${stores++}`, memories);
  try {
    return repositories.flatMap((repository) => {
      const others = repositories.filter((other) => other !== repository);
      return repositoryTrials(repository, others, store, random);
    });
  } finally {
    db.close();
    rmSync(folder, { recursive: true });
  }
}
