// Recall in one project of 100,000 memories: the public ones, repeated with some of their words changed, and pinned to code.
import { createRequire } from 'node:module';
import { wordVector } from '../../tests/fakes/embeddings.mjs';
import { startProvider } from '../../tests/fakes/provider.mjs';
import { hookedSession } from '../../tests/support/hooked-session.mjs';
import { createSandbox, program } from '../../tests/support/sandbox.mjs';
import { startServer } from '../mcp-server.mjs';
import { againstNode, median, time, timeOnce } from '../measure.mjs';
import { jsonLines, readRepositories, seededRandom, toRecord } from '../recall/data.mjs';
import { TARGETS } from '../targets.mjs';

const MEMORIES = 100_000;
const FILES = 30;
const QUERIES = 300;
const WARM_UP_QUERIES = 30;
const LONG_QUERY_WORDS = 120;

const generateCode = (file, factor) =>
  Array.from({ length: 300 }, (_, line) => `export const rate${file}x${line} = scale(base, ${line * factor});\n`).join(
    '',
  );

/** Real pins, to files of which every other one has changed since. */
function makePins(repo) {
  for (let file = 0; file < FILES; file++) repo.write(`src/rates${file}.js`, generateCode(file, 1));
  for (let file = 0; file < FILES; file++)
    repo.grov('remember', `Rates of part ${file}`, '--file', `src/rates${file}.js:100-120`);
  for (let file = 0; file < FILES; file += 2)
    repo.write(`src/rates${file}.js`, generateCode(file, 1).replace('base, 110', 'base, 0'));
  repo.commit('Add the rates');
  return repo
    .grov('export')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).pins);
}

function makeRecords(memories, pins, random) {
  return Array.from({ length: MEMORIES }, (_, at) => {
    const { title, text, files } = memories[at % memories.length];
    const copy = String.fromCharCode(97 + Math.floor(at / memories.length));
    const vary = (words) =>
      words.replace(/[a-z]{7,}/g, (word) => (copy !== 'a' && random.next() < 0.15 ? copy + word : word));
    const time = 1.6e9 + Math.floor(random.next() * 1e8);
    return {
      ...toRecord({ id: `m${at}`, time, title: vary(title), text: vary(text), files }),
      pins: random.pick(pins),
    };
  });
}

async function hangingEmbedder(report) {
  const provider = await startProvider(undefined, {
    embed: (text) => (text.endsWith('?') ? new Promise(() => {}) : wordVector(text)),
  });
  const box = createSandbox();
  try {
    const repo = box.repo();
    const env = { GROV_EMBED_MODEL: 'nomic-embed-text', LOCAL_BASE_URL: provider.url };
    repo.grov('remember', 'The tax is 19 percent');
    await repo.runAsync('grov', ['reindex'], { env });
    const hook = (env) => {
      const input = JSON.stringify(hookedSession(repo).payload('UserPromptSubmit', { prompt: 'How high is the tax?' }));
      return time(1, () => repo.runAsync('hook', ['claude'], { input, env }));
    };
    const plain = [];
    const waiting = [];
    for (let run = 0; run < 11; run++) {
      plain.push(...(await hook({})));
      waiting.push(...(await hook(env)));
    }
    const note = `${provider.requests.filter(({ aborted }) => aborted).length} of 11 calls given up`;
    report('Delay of the prompt hook by an embedder that hangs', {
      value: median(waiting) - median(plain),
      unit: 'ms',
      note,
    });
  } finally {
    provider.close();
    box.remove();
  }
}

export default async function run(report) {
  await hangingEmbedder(report);
  const { consult, findHits, openGrove, requirePlace } = createRequire(import.meta.url)(program('index'));
  const repositories = readRepositories();
  const random = seededRandom(3);
  const memories = repositories.flatMap(({ memories }) => memories);
  const long = repositories
    .flatMap(({ queries }) => queries)
    .filter(({ text }) => text.split(/\s+/).length >= LONG_QUERY_WORDS);
  const queries = random.some(long, QUERIES);
  const words = `queries of ${median(queries.map(({ text }) => text.split(/\s+/).length))} words`;
  const box = createSandbox();
  const grove = openGrove(box.env);
  try {
    const repo = box.repo();
    const file = box.write('records.jsonl', jsonLines(makeRecords(memories, makePins(repo), random)));
    const importMs = await timeOnce(async () => {
      const { status, stderr } = await repo.runAsync('grov', ['import', file]);
      if (status !== 0) throw new Error(stderr);
    });
    report('Import of 100,000 memories', { value: MEMORIES / (importMs / 1000), unit: '/s' });

    const place = requirePlace(grove, repo.dir);
    const writer = await startServer(repo);
    let notes = 0;
    // Before each timed query, another process stores a memory.
    const prepare = () => writer.call('memory_remember', { text: `${random.pick(memories).title} (${++notes})` });
    async function withLiveWrites(work) {
      for (const query of queries.slice(0, WARM_UP_QUERIES)) await work(query);
      const figure = await againstNode(box.env, QUERIES, (run) => work(queries[run]), { prepare, share: 0.95 });
      return { ...figure, note: `${figure.note}; ${words}` };
    }
    try {
      const ranking = await withLiveWrites(({ text }) => findHits(grove.db, place.project, { text, limit: 10 }));
      report('Long query at 100,000, ranked, with live writes, p95', ranking);
      const briefing = await withLiveWrites(({ text, files }) => consult(grove, place, { text, files }));
      report('Whole briefing there, verified, warm, p95', { ...briefing, ...TARGETS.briefingP95At100k });
    } finally {
      await writer.stop();
    }

    const prompts = {
      'long prompt': ({ text }) => text,
      'one-line prompt': ({ title }) => title,
      'prompt of 1 MB': ({ text }) => text.repeat(2 ** 20 / text.length + 1),
    };
    for (const [name, makePrompt] of Object.entries(prompts)) {
      let briefed = 0;
      const figure = await againstNode(box.env, 21, (run) => {
        briefed += Number(!!hookedSession(repo, { transcript: false }).prompt(makePrompt(queries[run])).context);
      });
      report(`Prompt hook there, cold, ${name}`, { ...figure, note: `${figure.note}; ${briefed} of 21 briefed` });
    }
  } finally {
    grove.close();
    box.remove();
  }
}
