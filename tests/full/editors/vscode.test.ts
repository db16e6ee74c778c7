import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { launchBrowser, openPage } from '../../support/browser.mjs';
import { startCodeServer } from '../../support/code-server.mjs';
import { busyHome, HTML } from '../../support/dashboard.mjs';
import { createSandbox, eventually, packageRoot, program } from '../../support/sandbox.mjs';

const box = createSandbox();
const grov = box.path('grov');
let shop, say, editor, browser, page;

beforeAll(async () => {
  ({ shop, say } = busyHome(box));
  editor = await startCodeServer(box, join(packageRoot, 'editors/vscode/grove.vsix'), {
    'grove.command': grov,
    'workbench.startupEditor': 'none',
    'workbench.secondarySideBar.defaultVisibility': 'hidden',
    'files.autoSave': 'off',
  });
  browser = await launchBrowser(box);
  ({ page } = await openPage(browser, `${editor.url}?folder=${shop.dir}`, { viewport: { width: 1400, height: 800 } }));
  await page.locator('.statusbar-item', { hasText: 'Grove' }).waitFor({ timeout: 180_000 });
});

afterAll(async () => {
  await browser?.close();
  await editor?.stop();
  box.remove();
});

const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const lens = (hasText) => page.locator('.codelens-decoration', { hasText });

/** Types into the box at the top, and takes the row that comes. */
async function pick(typed, row) {
  await page.locator('.quick-input-box input').fill(typed);
  await page.locator('.quick-input-list .monaco-list-row', { hasText: row }).first().click();
}

async function palette(typed, row = typed.replace('>', '')) {
  await page.keyboard.press('F1');
  await pick(typed, row);
}

async function answer(title, text) {
  await shows('.quick-input-title', title);
  await page.locator('.quick-input-box input').fill(text);
  await page.keyboard.press('Enter');
}

/** The code on the line below a lens. */
async function codeUnder(hasText) {
  const { y } = (await lens(hasText).boundingBox()) ?? {};
  const lines = await page
    .locator('.view-line')
    .evaluateAll((all) => all.map((line) => [line.getBoundingClientRect().y, line.textContent]));
  return lines.filter(([top]) => top > y).sort(([a], [b]) => a - b)[0]?.[1];
}

const PATIENT = { timeout: 30_000 };
const BRIEF = { timeout: 5000 };

test('a missing grov is explained, and found once it is installed', async () => {
  await page.locator('.statusbar-item:has(.codicon-warning)', { hasText: 'Grove' }).click();
  await shows('.pane .message', 'set grove.command');
  symlinkSync(program('grov'), grov);
  await shows('.statusbar-item', 'Grove: 2 agents, 3 unread');
});

test('live agents and unread chat are listed, and can be answered', async () => {
  await shows('[role=treeitem]', 'Write tests for the refund webhook');
  say('web-agent', 's', '#shop', 'Checkout is ready for review');
  await shows('.statusbar-item', '4 unread');
  await shows('[role=treeitem]', 'Checkout is ready for review');
  await palette('>Grove: Send Message');
  await pick('@web', '@web-agent');
  await answer('Message to @web-agent', 'Looking now');
  await expect.poll(() => say('web-agent', 'log', '@me'), PATIENT).toContain('Looking now');
  // The reply has the tree drawn again, and a click that falls in that moment may be lost.
  const allRead = page.locator('.statusbar-item', { hasText: /2 agents\s*$/ }).first();
  await vi.waitFor(async () => {
    if (await allRead.isVisible()) return;
    await page.getByRole('treeitem', { name: /^#shop/ }).hover(BRIEF);
    await page.getByRole('button', { name: 'Mark as Read' }).click(BRIEF);
    await allRead.waitFor(BRIEF);
  }, PATIENT);
});

test('a memory stands at its pinned lines, through edits, with its freshness', async () => {
  await palette('webhook.ts');
  await lens(/charged twice.*current/).waitFor();
  expect(await codeUnder('charged twice')).toContain('insertOnce');
  await shows('[role=treeitem]', /charged twice.*line 2/);
  await page.locator('.view-line').first().click();
  await page.keyboard.press('Control+Home');
  await page.keyboard.type('// Unsaved\n');
  await shows('[role=treeitem]', /charged twice.*line 3/);
  await expect.poll(() => codeUnder('charged twice'), PATIENT).toContain('insertOnce');
  await page.keyboard.press('Control+s');
  await eventually(() => shop.read('src/payments/webhook.ts').startsWith('// Unsaved'));
  shop.write('src/payments/webhook.ts', shop.read('src/payments/webhook.ts').replace('insertOnce', 'insert'));
  await lens(/charged twice.*changed/).waitFor();
});

test('a selection is remembered, and its words stay text', async () => {
  await page.locator('.view-line', { hasText: 'markPaid' }).click();
  await page.keyboard.press('Control+l');
  await palette('>Grove: Remember Selection');
  await answer('pinned to lines 6–6', `$(zap) ${HTML}`);
  await lens('<img').waitFor();
  expect(await lens('<img').locator('.codicon-zap, img').count()).toBe(0);
  const [memory] = JSON.parse(shop.grov('status', '--json'));
  expect(memory).toMatchObject({ freshness: 'current', files: [{ path: 'src/payments/webhook.ts', lines: [[6, 6]] }] });
});

test('search finds a memory by its reasoning, and opens it in full', async () => {
  await palette('>Grove: Search Memories');
  await page.getByPlaceholder('Search this project’s memories').waitFor();
  await pick('rounding invoice', 'one-cent difference');
  await shows('.view-line', /Freshness:\scurrent/);
});
