import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { startGithub } from '../../fakes/github.mjs';
import { launchBrowser, openPage, seriousFindings } from '../../support/browser.mjs';
import { HTML } from '../../support/dashboard.mjs';
import { createSandbox } from '../../support/sandbox.mjs';
import { join, note, startServer } from '../../support/team.mjs';

const box = createSandbox();
const logs = [];
let github, server, browser;
// Two people in browsers, and one who only has a terminal.
let dev, ops, agent;

beforeAll(async () => {
  github = await startGithub({ id: 1, login: 'dev' });
  [server, browser] = await Promise.all([startServer(box, { env: github.env }), launchBrowser(box)]);
});

afterEach(() => expect(logs.flatMap((errors) => errors.splice(0))).toEqual([]));

afterAll(async () => {
  await browser?.close();
  await server?.stop();
  github?.close();
  box.remove();
});

async function visit(url, options?) {
  const { page, errors } = await openPage(browser, url, options);
  logs.push(errors);
  return page;
}

const open = (page, view) => page.getByRole('navigation').getByRole('link', { name: view }).click();
const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
const listed = (page) => expect.poll(() => page.locator('a.memory strong').allTextContents(), { timeout: 20_000 });

async function shows(page, text) {
  await page.getByText(text).first().waitFor();
  expect(await seriousFindings(page), String(text)).toEqual([]);
}

async function invite() {
  await open(dev, 'Team');
  await press(dev, 'Create invitation');
  return dev.getByLabel('Invitation link').inputValue();
}

test('the first owner signs in with GitHub and joins', async () => {
  dev = await visit(server.url);
  await shows(dev, 'Sign in with GitHub');
  await dev.getByRole('link', { name: 'Sign in with GitHub' }).click();
  await shows(dev, 'You are in no team yet');
  await dev.goto((await server.invite('acme', '--owner')).url);
  await press(dev, 'Join as dev');
  await shows(dev, 'No memories yet');
});

test('an invitation lets one person in, and the owner sees them come', async () => {
  ops = await visit(await invite(), { viewport: { width: 360, height: 700 }, isMobile: true, colorScheme: 'dark' });
  await shows(dev, 'For a member');
  await shows(ops, 'Join acme');
  github.user = { id: 2, login: 'ops' };
  await ops.getByRole('link', { name: 'Sign in with GitHub' }).click();
  await press(ops, 'Join as ops');
  await dev.getByLabel('Role of ops').waitFor();
  await dev.getByLabel('Invitation link').waitFor({ state: 'detached' });
  agent = await join(server.url, await invite(), 'api-agent');
  await open(ops, 'Team');
  await shows(ops, 'api-agent');
  expect(await ops.getByRole('button', { name: /invitation|Remove/ }).count()).toBe(0);
});

test('what an agent shares appears live, as text, and is found by search and by person', async () => {
  await open(dev, 'Memories');
  await agent.push(note('Invoices are numbered without gaps'), note('Refunds take five days'), note(HTML));
  await listed(dev).toContain(HTML);
  expect(await dev.locator('main').locator('img, script, b').count()).toBe(0);
  await dev.getByLabel('Search memories').fill('invoice numbers');
  await listed(dev).toEqual(['Invoices are numbered without gaps']);
  await open(ops, 'People');
  await shows(ops, '3 memories');
  await ops.getByRole('link', { name: 'Refunds take five days' }).click();
  await shows(ops, 'Learned by api-agent');
  expect(await ops.getByRole('button', { name: 'Retract' }).count()).toBe(0);
});

test("a correction waits for another member's review, and then replaces the memory", async () => {
  await open(dev, 'Team');
  await dev.getByLabel('Require approval').check();
  await expect.poll(async () => (await agent.call('GET', '')).body.review).toBe(true);
  await press(ops, 'Correct');
  await ops.getByLabel('What agents should be told').fill('Refunds take ten days');
  await press(ops, 'Save correction');
  await shows(ops, 'waits for review');
  await open(ops, 'Review');
  await shows(ops, 'Someone else must approve');
  await open(dev, /Review 1/);
  await shows(dev, 'It would replace');
  await press(dev, 'Approve');
  await shows(dev, 'Nothing waits for review');
  await ops.goBack();
  await shows(ops, 'Corrected by ops');
  expect((await agent.pull()).at(-1).record.reasoning_trace).toEqual(['Refunds take ten days']);

  await agent.push(note('Deploy on Fridays'));
  await press(dev, 'Reject');
  await press(dev, 'Reject and erase');
  await dev.getByText('Nothing waits for review').waitFor();
  expect(JSON.stringify(await agent.pull())).not.toContain('Fridays');
});

test('an owner retracts a memory, changes a role, removes a member and signs out', async () => {
  await open(dev, 'Memories');
  await dev.locator('a.memory', { hasText: HTML }).click();
  // A large server answers seconds after the change is announced, since it rewrites its files first.
  await dev.route('**/memories/*', async (route) => {
    if (route.request().method() !== 'DELETE') return route.continue();
    const response = await route.fetch({ headers: await route.request().allHeaders() });
    await sleep(1500);
    return route.fulfill({ response });
  });
  await press(dev, 'Retract');
  await press(dev, 'Retract for good');
  await dev.getByText('Retracted.').waitFor();
  await listed(dev).toHaveLength(2);
  await open(dev, 'Team');
  await dev.getByLabel('Role of ops').selectOption('owner');
  await ops.getByRole('button', { name: 'Retract' }).waitFor();
  await press(dev.getByRole('listitem').filter({ hasText: 'api-agent' }).first(), 'Remove');
  await press(dev, 'Remove from the team');
  await expect.poll(async () => (await agent.call('GET', '/memories')).status).toBe(403);
  await press(dev, 'Sign out');
  await dev.getByRole('heading', { name: 'Sign in' }).waitFor();
});
