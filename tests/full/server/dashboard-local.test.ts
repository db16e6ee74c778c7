import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchBrowser, openPage, seriousFindings } from '../../support/browser.mjs';
import { busyHome, HTML, importRecords, startDashboard } from '../../support/dashboard.mjs';
import { createSandbox } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const box = createSandbox();
let shop, say, dashboard, browser;

beforeAll(async () => {
  ({ shop, say } = busyHome(box));
  [dashboard, browser] = await Promise.all([startDashboard(shop), launchBrowser(box)]);
});

afterAll(async () => {
  await browser?.close();
  await dashboard?.stop();
  box.remove();
});

async function visit(url = dashboard.url, options?) {
  const { page, errors } = await openPage(browser, url, options);
  onTestFinished(async () => {
    expect(errors).toEqual([]);
    await page.context().close();
  });
  return page;
}

const open = (page, view) => page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: view }).click();
const listed = (page) => expect.poll(() => page.locator('a.memory strong').allTextContents(), { timeout: 20_000 });

test('by keyboard alone: search, read, correct and close', async () => {
  const page = await visit();
  await listed(page).toHaveLength(8);
  expect(page.url()).not.toContain('token');
  await page.keyboard.press('/');
  await page.keyboard.type('rounding tax');
  await listed(page).toEqual(['Fix the one-cent difference in cart totals']);
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  const detail = page.getByRole('article');
  await detail.getByRole('link', { name: 'src/cart/total.ts:2-3' }).waitFor();
  for (let tabs = 0; tabs < 4; tabs++) await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.getByRole('dialog', { name: 'Correct this memory' }).waitFor();
  await page.keyboard.press('Control+a');
  await page.keyboard.type('The tax office wants rounding on the sum.');
  // A live change must not undo the typing.
  shop.grov('remember', 'Receipts go out by mail');
  await page.getByText('9 memories').waitFor();
  expect(await seriousFindings(page)).toEqual([]);
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await detail.getByText('Corrected by dev').waitFor();
  expect(await detail.textContent()).toMatch(/The tax office wants.*Tax was rounded for each line/s);
  await page.keyboard.press('Escape');
  await page.locator('a.memory:focus').waitFor();
  expect(await detail.count()).toBe(0);
});

test('each filter narrows the list, and survives a reload', async () => {
  const page = await visit();
  const clear = () => page.getByRole('link', { name: 'Clear', exact: true }).click();
  await page.getByLabel('Freshness').selectOption('changed');
  await listed(page).toEqual(['Stop signing users out during checkout']);
  await clear();
  await page.getByLabel('Project').selectOption({ label: 'api' });
  await page.getByLabel('Person').selectOption('api-agent');
  await listed(page).toEqual(['Speed up the orders endpoint', 'Rate-limit the public search']);
  const day = new Date(Date.now() - 80 * 3_600_000).toLocaleDateString('sv');
  await page.getByLabel('To', { exact: true }).fill(day);
  await page.getByLabel('From', { exact: true }).fill(day);
  await page.reload();
  await listed(page).toEqual(['Rate-limit the public search']);
  await clear();
  await page.getByLabel('File or folder').fill('migrations');
  await listed(page).toEqual(['Why does the deploy hang on migrations?']);
});

test('a memory made of HTML shows as text in every field, and can be retracted', async () => {
  const page = await visit();
  importRecords(shop, [
    {
      id: 'a/b?c#d',
      task: HTML,
      goal: `${HTML}!`,
      author: HTML,
      branch: HTML,
      files_touched: [HTML],
      reasoning_trace: [`\`${HTML}\``],
      constraints: [HTML],
      decisions: [{ choice: HTML, reason: HTML }],
      created_at: new Date().toISOString(),
    },
  ]);
  await page.locator('a.memory', { hasText: HTML }).click();
  await page.getByRole('heading', { name: HTML }).waitFor();
  expect((await page.getByRole('article').textContent()).split(HTML).length - 1).toBe(10);
  expect(await page.locator('main').locator('img, script, b').count()).toBe(0);
  expect(await page.title()).toBe('Memories · Grove');
  await page.getByRole('button', { name: 'Retract' }).click();
  await page.getByRole('button', { name: 'Retract for good' }).click();
  await listed(page).not.toContain(HTML);
  expect(shop.grov('status')).not.toContain('bold');
});

test('a person chats with the agents, live', async () => {
  const page = await visit();
  await open(page, /Chat 3\s+waiting/);
  const log = page.getByRole('log');
  await log.getByText('Then I will retry').waitFor();
  await page.getByRole('link', { name: 'Chat', exact: true }).waitFor();
  await page.getByLabel('Message').fill('Hold the release until Monday');
  await page.keyboard.press('Enter');
  await log.getByText('Hold the release').waitFor();
  expect(say('api-agent', 'log', '#shop')).toContain('Hold the release until Monday');
  say('api-agent', 's', '#shop', HTML);
  await log.getByText(HTML).waitFor();
  await log.getByRole('button', { name: 'Reply to api-agent' }).last().click();
  await page.getByLabel('Message').fill('What was that?');
  await page.keyboard.press('Enter');
  await log.getByText(`api-agent: ${HTML}`).waitFor();
  expect(await log.locator('img, script, b').count()).toBe(0);

  await open(page, 'Sessions');
  await page.getByRole('listitem').filter({ hasText: 'Apple Pay' }).getByRole('link', { name: 'Message' }).click();
  await page.getByRole('textbox', { name: 'Message' }).fill('Use the sandbox merchant');
  await page.keyboard.press('Enter');
  await log.getByText('to @web-agent').waitFor();
  expect(say('web-agent', 'r')).toContain('Use the sandbox merchant');
});

const VIEWS = {
  Memories: 'Speed up the orders',
  Sessions: 'Halted',
  Chat: 'Here now',
  Spend: 'Cost by day',
  People: 'Speed up the orders',
};

test.each([
  ['on a desktop', {}],
  ['in the dark', { colorScheme: 'dark' }],
  ['on a phone', { viewport: { width: 360, height: 700 }, isMobile: true, hasTouch: true }],
])('every view is accessible and fits %s', async (_, options) => {
  const page = await visit(dashboard.url, options);
  async function check(text) {
    await page.getByText(text).first().waitFor({ state: 'attached' });
    expect(await seriousFindings(page), text).toEqual([]);
    expect(await page.locator('main').evaluate((main) => main.scrollWidth <= main.clientWidth), text).toBe(true);
  }
  await page.locator('a.memory', { hasText: 'charged twice' }).click();
  await check('Constraints');
  for (const [view, text] of Object.entries(VIEWS)) {
    await open(page, view);
    await check(text);
  }
});

test('a halted session is resumed', async () => {
  const page = await visit();
  await open(page, 'Sessions');
  await page.getByRole('button', { name: 'Resume' }).click();
  await page.getByText('Halted').waitFor({ state: 'detached' });
  expect(shop.grov('drift')).not.toContain('halt');
});

test('an empty home says what to do, a long list pages, and a stopped server is noticed', async () => {
  const repo = sandbox().repo();
  const empty = await startDashboard(repo);
  onTestFinished(empty.stop);
  const { page, errors } = await openPage(browser, empty.origin);
  await page.getByText('This page needs its link').waitFor();
  await page.goto(empty.url);
  const hints = {
    Sessions: 'grov doctor',
    Chat: 'Nothing has been said',
    Spend: 'grov init --proxy',
    People: 'Nobody has',
    Memories: 'grov import',
  };
  for (const [view, hint] of Object.entries(hints)) {
    await open(page, view);
    await page.getByText(hint).waitFor();
  }
  importRecords(
    repo,
    Array.from({ length: 45 }, (_, n) => ({ task: `Task ${n}` })),
  );
  await page.getByRole('button', { name: 'Show more' }).click();
  await listed(page).toHaveLength(45);
  repo.grov('remember', 'One more');
  await listed(page).toHaveLength(46);
  expect(errors).toEqual([]);
  expect(await empty.stop()).toBe(0);
  await page.getByText('Reconnecting').waitFor();
  await page.getByText('The dashboard has stopped').waitFor();
  await listed(page).toHaveLength(46);
});
