import { launchBrowser, openPage } from '../../tests/support/browser.mjs';
import { importRecords, startDashboard } from '../../tests/support/dashboard.mjs';
import { createSandbox } from '../../tests/support/sandbox.mjs';
import { note, request, startServer } from '../../tests/support/team.mjs';
import { createLanguage, sourcePath, word } from '../made-up.mjs';
import { median, percentile, time } from '../measure.mjs';

/** 100,000 memories in all. */
const PROJECTS = { shop: 70_000, api: 20_000, docs: 6000, infra: 3000, tools: 1000 };
const AUTHORS = ['dev', 'api-agent', 'web-agent', 'ops'];
const YEAR = 365 * 86_400_000;
const QUERIES = 150;

const { random, skewed, words } = createLanguage(1);

const generate = (count) =>
  Array.from({ length: count }, () => ({
    task: words(8),
    reasoning_trace: [words(35)],
    files_touched: [sourcePath(skewed(3000))],
    author: AUTHORS[skewed(AUTHORS.length)],
    created_at: new Date(Date.now() - random() * YEAR).toISOString(),
  }));

async function searches(place, get, report) {
  const project = (await get('/overview', {})).projects.find(({ name }) => name === 'shop').id;
  const since = Math.round(Date.now() - YEAR / 12);
  const cases = {
    'search of all projects': () => ({ q: words(3) }),
    'search of the largest project': () => ({ q: words(3), project }),
    'search by person, folder or date': (run) => ({
      q: words(3),
      ...[{ author: 'ops' }, { file: `src/${word(run % 40)}` }, { since }][run % 3],
    }),
    'list by person, file or date': (run) => [{ author: 'ops' }, { file: sourcePath(run) }, { before: since }][run % 3],
  };
  for (const [name, params] of Object.entries(cases)) {
    let found = 0;
    const samples = await time(QUERIES, async (run) => {
      found += Math.sign((await get('/memories', params(run))).memories.length);
    });
    if (found < QUERIES * 0.8) throw new Error(`Only ${found} of ${QUERIES} found anything: ${name}`);
    const figure = {
      value: percentile(samples, 0.95),
      unit: 'ms',
      note: `median ${median(samples).toFixed(1)} ms`,
    };
    report(`${place}, 100,000: ${name}, p95`, figure);
  }
}

/** From the start of the navigation, with nothing cached, until the list and the counts are on the page. */
async function firstPage(place, browser, url, report, options) {
  const samples = [];
  for (let run = 0; run < 5; run++) {
    const { page } = await openPage(browser, url, options);
    const isDrawn = () =>
      document.querySelector('a.memory') && document.body.textContent.includes('100,000 memories') && performance.now();
    samples.push(await (await page.waitForFunction(isDrawn)).jsonValue());
    await page.context().close();
  }
  const note = `slowest ${Math.round(Math.max(...samples))} ms`;
  report(`${place}, 100,000: first page in Chromium, median`, {
    value: median(samples),
    unit: 'ms',
    note,
  });
}

async function local(box, browser, corpus, report) {
  for (const [name, records] of corpus) importRecords(box.repo(name), records);
  const dashboard = await startDashboard(box.at('shop'));
  try {
    await firstPage('Local', browser, dashboard.url, report);
    await searches('Local', dashboard.get, report);
  } finally {
    await dashboard.stop();
  }
}

async function team(box, browser, corpus, report) {
  const server = await startServer(box, { env: { GROVE_RATE_LIMIT: '10000' } });
  try {
    const dev = await server.found('acme', 'dev');
    const people = [dev, ...(await Promise.all(AUTHORS.slice(1).map((name) => dev.add(name))))];
    for (const [at, [name, records]] of corpus.entries())
      for (const person of people) {
        const changes = records
          .filter(({ author }) => author === person.name)
          .map(({ author, files_touched: [path], ...fields }) =>
            note(
              '',
              { ...fields, files: [{ path, action: 'changed', lines: [] }] },
              { id: String(at).repeat(32), name },
            ),
          );
        while (changes.length > 0) await person.push(...changes.splice(0, 500));
      }
    const get = async (path, params) => (await dev.call('GET', `${path}?${new URLSearchParams(params)}`)).body;
    await searches('Team', get, report);
    const { page } = await openPage(browser, (await request(server.url, dev.token, 'POST', '/api/me/link')).body.url);
    await page.getByRole('button').click();
    await page.locator('a.memory').first().waitFor();
    const storageState = await page.context().storageState();
    await page.context().close();
    await firstPage('Team', browser, server.url, report, { storageState });
  } finally {
    await server.stop();
  }
}

export default async function (report) {
  const box = createSandbox();
  const corpus = Object.entries(PROJECTS).map(([name, count]) => [name, generate(count)]);
  const browser = await launchBrowser(box);
  try {
    await local(box, browser, corpus, report);
    await team(box, browser, corpus, report);
  } finally {
    await browser.close();
    box.remove();
  }
}
