// What recall finds and when it is silent, with no model, through the function that the prompt hook calls. The weights
// that ship were fitted on this data, so each repository is scored with weights that are fitted again without it.
import { fitWithout } from '../../scripts/fit-recall/fit.mjs';
import { buildTrials } from '../../scripts/fit-recall/trials.mjs';
import { createSandbox } from '../../tests/support/sandbox.mjs';
import { loadSource } from '../load-source.mjs';
import { readClones } from '../recall/clones.mjs';
import {
  jsonLines,
  lookups,
  mean,
  readRepositories,
  recallAt10,
  reciprocalRank,
  seededRandom,
  toRecord,
} from '../recall/data.mjs';
import { ROUTINE_PROMPTS } from '../recall/routine-prompts.mjs';
import { TARGETS } from '../targets.mjs';

const SMALL_STORES = [1, 5, 50];
/** How many of each other clone's commit messages a clone is asked. */
const FOREIGN_COMMITS = 100;

const source = loadSource(['session/grove', 'session/memory/consult', 'session/places']);
const SHIPPED_WEIGHTS = structuredClone(source.weights);

/** Imports the memories as a project. Gives a function that answers questions there, with the weights it is handed. */
function createProject({ box, grove }, name, memories) {
  const repo = box.repo(name);
  const records = memories.map((memory) => ({ ...toRecord(memory), id: `${name}/${memory.id}` }));
  repo.grov('import', box.write(`${name}.jsonl`, jsonLines(records)));
  const place = source.requirePlace(grove, repo.dir);
  const ids = (found) => found.map(({ memory }) => memory.id.slice(name.length + 1));
  return async (weights, questions) => {
    Object.assign(source.weights, weights);
    const answers = [];
    for (const { gold, ...question } of questions) {
      const { results, briefing } = await source.consult(grove, place, question);
      answers.push({ gold, ranked: ids(results), briefed: ids(briefing?.entries ?? []) });
    }
    return answers;
  };
}

const meanRecall = (answers) => mean(answers.map(({ ranked, gold }) => recallAt10(ranked, gold)));

async function silence(ask, weights, texts) {
  const questions = texts.map((text) => ({ text }));
  return mean((await ask(weights, questions)).map(({ briefed }) => briefed.length === 0));
}

async function measureRepository(world, repository, others, weights) {
  const { name, memories, queries } = repository;
  const random = seededRandom(2);
  const ask = createProject(world, name, memories);
  const atTheirTimes = (question) =>
    queries.map((query) => ({ limit: 10, before: query.time * 1000, gold: query.gold, ...question(query) }));
  const byText = atTheirTimes(({ text }) => ({ text, limit: 100 }));
  const byTitle = atTheirTimes(({ title }) => ({ text: title }));
  const withFiles = atTheirTimes(({ text, files }) => ({ text, files }));
  const foreign = others.flatMap((other) => other.queries.map(({ text }) => text));
  const small = SMALL_STORES.map((size) =>
    createProject(world, `${name}-${size}`, [...new Set(random.some(memories, 2 * size))].slice(0, size)),
  );
  const madeUp = lookups(repository, 200, random).map((lookup) => ({ ...lookup, limit: 10 }));
  async function silenceInSmall(texts) {
    const shares = [];
    for (const askSmall of small) shares.push(await silence(askSmall, weights, texts()));
    return mean(shares);
  }
  const answers = await ask(weights, byText);
  return {
    text: meanRecall(answers),
    mrr: mean(answers.map(({ ranked, gold }) => reciprocalRank(ranked, gold))),
    title: meanRecall(await ask(weights, byTitle)),
    files: meanRecall(await ask(weights, withFiles)),
    lookups: meanRecall(await ask(weights, madeUp)),
    briefed: mean(answers.map(({ briefed, gold }) => briefed.some((id) => gold.includes(id)))),
    precision: mean(answers.flatMap(({ briefed, gold }) => briefed.map((id) => gold.includes(id)))),
    foreign: await silence(ask, weights, foreign),
    foreignInSmall: await silenceInSmall(() => random.some(foreign, 200)),
    routine: await silence(ask, weights, ROUTINE_PROMPTS),
    routineInSmall: await silenceInSmall(() => ROUTINE_PROMPTS),
    textInSample: meanRecall(await ask(SHIPPED_WEIGHTS, byText)),
    foreignInSample: await silence(ask, SHIPPED_WEIGHTS, foreign),
  };
}

async function measureClone(world, { name, memories }, others) {
  const random = seededRandom(3);
  const ask = createProject(world, `clone-${name}`, memories);
  const commits = others.flatMap((other) => random.some(other.memories, FOREIGN_COMMITS));
  const messages = commits.map(({ title, text }) => `${title}\n\n${text}`);
  const prompts = others.flatMap((other) => other.prompts);
  return {
    commits: await silence(ask, SHIPPED_WEIGHTS, messages),
    prompts: await silence(ask, SHIPPED_WEIGHTS, prompts),
  };
}

const ROWS = [
  { field: 'text', label: 'R@10, query text only', target: TARGETS.recallAt10 },
  { field: 'mrr', label: 'MRR, query text only', target: TARGETS.recallMrr },
  { field: 'title', label: 'R@10, title only', target: TARGETS.recallByTitle },
  { field: 'files', label: 'R@10, with files', target: TARGETS.recallWithFiles },
  { field: 'lookups', label: 'R@10, made-up look-ups of a memory of any age' },
  { field: 'briefed', label: 'Queries whose briefing holds a gold memory', target: TARGETS.briefingHoldsAnswer },
  { field: 'precision', label: 'Briefed memories that are gold (most queries have one)' },
  { field: 'foreign', label: 'Queries from another repository that get no briefing', target: TARGETS.foreignSilence },
  { field: 'foreignInSmall', label: 'The same, in stores of 1, 5 and 50 memories' },
  { field: 'routine', label: `Routine prompts (${ROUTINE_PROMPTS.length}) that get no briefing` },
  { field: 'routineInSmall', label: 'The same, in stores of 1, 5 and 50 memories' },
  { field: 'textInSample', label: 'In sample, with the shipped weights: R@10, query text only' },
  { field: 'foreignInSample', label: 'In sample: queries from another repository with no briefing' },
];

const CLONE_ROWS = [
  { field: 'commits', label: "Unseen clones: other clones' commit messages with no briefing" },
  { field: 'prompts', label: "Unseen clones: other clones' first prompts with no briefing" },
];

/** Measures each repository against the others, and reports each row's mean. */
async function reportRows(report, rows, repositories, measure) {
  const figures = [];
  for (const repository of repositories) {
    const others = repositories.filter((other) => other !== repository);
    figures.push(await measure(repository, others));
  }
  for (const { field, label, target } of rows) {
    const shares = figures.map((figure) => 100 * figure[field]);
    const note = repositories.map(({ name }, at) => `${name} ${shares[at].toFixed(1)}`).join(', ');
    report(label, { value: mean(shares), unit: '%', note, ...target });
  }
}

export default async function run(report) {
  const repositories = readRepositories();
  const trials = buildTrials(repositories);
  const box = createSandbox();
  const world = { box, grove: source.openGrove(box.env) };
  try {
    await reportRows(report, ROWS, repositories, (repository, others) =>
      measureRepository(world, repository, others, fitWithout(trials, repository)),
    );
    const clones = process.env.GROVE_REPLAY_CLONES ? readClones(process.env.GROVE_REPLAY_CLONES) : [];
    if (clones.length > 1)
      await reportRows(report, CLONE_ROWS, clones, (clone, others) => measureClone(world, clone, others));
  } finally {
    world.grove.close();
    box.remove();
  }
}
