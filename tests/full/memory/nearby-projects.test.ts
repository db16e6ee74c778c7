// What a session is told of the projects inside its folder, and what it may write down about them.
import { expect, onTestFinished, test } from 'vitest';
import {
  addSubmodule,
  addWorktree,
  mergeAndRemove,
  raiseTaxIn,
  summaries,
  twoRepositories,
} from '../../support/checkouts.mjs';
import { CART, hookedSession, raiseTax, storedMemories, verifiedPart } from '../../support/hooked-session.mjs';
import { stated } from '../../support/limits.mjs';
import { connectMcp } from '../../support/mcp-client.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const ASK = 'Why was the tax raised to 0.2?';
const told = (from, prompt = ASK) => hookedSession(from).prompt(prompt).context;

async function toolsIn(folder) {
  const { call, close } = await connectMcp(folder);
  onTestFinished(close);
  return call;
}

test('a session above a repository is briefed from it, with paths from where it runs', () => {
  const { box, shop, lib, work } = twoRepositories(sandbox());
  raiseTax(shop);
  expect(verifiedPart(told(work))).toContain('Repository: shop\nFiles: shop/src/cart.js:1');
  expect(verifiedPart(told(box))).toContain('Files: work/shop/src/cart.js:1');
  expect(work.grov('recall', ASK)).toContain('Files: shop/src/cart.js:1');
  expect(box.grov('recall', ASK)).toContain('Files: work/shop/src/cart.js:1');
  for (const folder of [shop, box]) expect(folder.grov('why')).toContain('Files: work/shop/src/cart.js:1');
  expect(told(lib)).toBeUndefined();
  shop.write('src/cart.js', CART);
  expect(told(work)).toContain('Caution: shop/src/cart.js:1 (changed since)');
  shop.grov('exclude');
  expect(told(work)).toBeUndefined();
});

test("a superproject's session is briefed from its submodule, as that is checked out", () => {
  const { box, shop, lib } = twoRepositories(sandbox());
  const submodule = addSubmodule(box, lib, shop, 'vendor/shop');
  raiseTaxIn(lib, submodule);
  expect(verifiedPart(told(lib))).toContain('Files: vendor/shop/src/cart.js:1');
  submodule.git('checkout', '-q', '.');
  expect(told(lib)).toContain('Caution: vendor/shop/src/cart.js:1');
});

test('a session that has worked in a repository beside its own is briefed from it', () => {
  const { shop, lib } = twoRepositories(sandbox());
  raiseTax(shop);
  const session = hookedSession(lib);
  session.turn('Look at the cart', 'It adds up the prices of the items.', () => session.read('../shop/src/cart.js'));
  expect(verifiedPart(session.prompt(ASK).context)).toContain('Files: ../shop/src/cart.js:1');
});

test('among more repositories than are searched, one that the prompt names is', () => {
  const { box, shop, work } = twoRepositories(sandbox());
  raiseTax(shop);
  for (let count = 0; count < stated('Other projects that a briefing searches')[0]; count++)
    box.repo(`work/app${count}`).grov('remember', 'Releases are on Fridays');
  expect(told(work)).toBeUndefined();
  expect(told(work, 'Why was the tax raised to 0.2 in shop?')).toContain('Repository: shop');
});

test("a file's note is checked in the checkout that holds the file", () => {
  const { box, shop, work } = twoRepositories(sandbox());
  const worktree = addWorktree(box, shop, '.worktrees/fix');
  shop.grov('remember', 'The tax is set by law', '--file', 'src/cart.js:1');
  worktree.write('src/cart.js', CART.replace('0.1', '0.2'));
  function noteOn(from, file) {
    const session = hookedSession(from);
    session.prompt('Look around');
    return session.hook('PreToolUse', { tool_name: 'Read', tool_input: { file_path: from.path(file) } }).context;
  }
  expect(noteOn(shop, '.worktrees/fix/src/cart.js')).toMatch(
    /for \.worktrees\/fix\/src\/cart\.js: .*has changed since/,
  );
  expect(noteOn(work, 'shop/src/cart.js')).toMatch(/for shop\/src\/cart\.js: "The tax is set by law" \([^;]*\)/);
});

test.each(['.worktrees/fix', '../shop-fix'])(
  'a note that cites a file in %s is pinned to that worktree',
  async (path) => {
    const { box, shop } = twoRepositories(sandbox());
    const worktree = addWorktree(box, shop, path);
    worktree.write('src/cart.js', CART.replace('0.1', '0.2'));
    const call = await toolsIn(shop);
    await call('memory_remember', { text: 'The tax is set by law', files: [`${path}/src/cart.js:1`] });
    expect(summaries(shop)).toEqual(['changed src/cart.js']);
    expect(verifiedPart(await call('memory_file', { path: `${path}/src/cart.js` }))).toContain(`${path}/src/cart.js:1`);
    mergeAndRemove(shop, worktree);
    expect(summaries(shop)).toEqual(['current src/cart.js']);
  },
);

test.each(['work', '.'])('the tools of a session in ~/%s reach the repositories below it', async (folder) => {
  const { box, shop, lib } = twoRepositories(sandbox());
  const call = await toolsIn(box.at(folder));
  const [cart, rates] = [shop.path('src/cart.js'), lib.path('src/rates.js')];
  await call('memory_remember', { text: 'The tax is set by law', files: [`${cart}:1`] });
  const [{ id }] = storedMemories(shop);
  expect(await call('memory_search', { query: 'tax law' })).toContain('shop/src/cart.js:1');
  await call('memory_correct', { id, text: 'The tax is set by decree' });
  expect(await call('memory_expand', { id })).toMatch(/in the repository \S*shop[\s\S]*current[\s\S]*decree/);

  await expect(call('memory_correct', { id, text: 'x', files: [rates] })).rejects.toThrow('not a file of the project');
  await expect(call('memory_remember', { text: 'x', files: [cart, rates] })).rejects.toThrow('in one checkout');
  lib.grov('exclude');
  await expect(call('memory_remember', { text: 'x', files: [rates] })).rejects.toThrow('excluded');
  await expect(call('memory_file', { path: rates })).rejects.toThrow('excluded');
  expect(storedMemories(shop, '--all')).toHaveLength(1);
});

test('a session that worked in a repository from above can be made private from there', () => {
  const { shop, work } = twoRepositories(sandbox());
  raiseTaxIn(work, shop);
  shop.grov('private', '--session');
  expect(storedMemories(shop)).toMatchObject([{ visibility: 'private' }]);
});

test.each(['.worktrees/fix', '.worktrees/dev/fix'])(
  'a pin that an older version stored under %s holds after the merge',
  (path) => {
    const { box, shop } = twoRepositories(sandbox());
    const worktree = addWorktree(box, shop, path);
    raiseTax(worktree);
    const old = {
      ...JSON.parse(shop.grov('export').replaceAll('"src/cart.js"', `"${path}/src/cart.js"`)),
      revision: 2,
    };
    shop.grov('import', box.write('old.jsonl', JSON.stringify(old)));
    const freshness = () => [shop, worktree].map((checkout) => storedMemories(checkout)[0].freshness);
    expect(freshness()).toEqual(['changed', 'current']);
    mergeAndRemove(shop, worktree);
    expect(summaries(shop)).toEqual([`current ${path}/src/cart.js`]);
  },
);
