import { findClones } from '../../bench/replay/clones.mjs';
import { checkpointBranch, claudeSession } from '../support/checkpoint-branch.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const FILES = {
  'src/cart.js': 'export const salesTaxRate = 0.2;\n',
  'src/invoice.js': 'export const footer = "Thanks";\n',
  'src/email.js': 'export const sender = "shop";\n',
  'docs/tax.md': '# Tax\n',
};

export function shop() {
  const box = sandbox();
  const repo = box.repo('clones/shop', FILES);
  const first = claudeSession('/Users/ann/shop', '2026-03-01T10:00Z');
  first.prompt('Raise the sales tax rate to twenty percent');
  first.edit('src/cart.js', 'export const salesTaxRate = 0.1;', 'export const salesTaxRate = 0.2;');
  first.say('The sales tax rate is now twenty percent.');
  const shorterCopy = first.text();
  first.prompt('thanks');
  first.say('You are welcome.');

  const second = claudeSession('/home/bo/src/shop', '2026-03-02T10:00Z');
  second.prompt('Why is the sales tax rate twenty percent? See tax.md');
  for (const file of ['docs/tax.md', 'src/cart.js', 'src/invoice.js', 'src/cart.js', '/etc/hosts'])
    second.read(file, '');
  second.say('It was raised yesterday.');
  second.prompt('ok');
  second.say('Anything else?');
  second.prompt('Who sends our mail?');
  second.subagent((agent) => agent.read('src/email.js', ''));
  second.say('The shop does.');

  checkpointBranch(repo, [{ session: first, text: shorterCopy }, { session: second }, { session: first }]);
  box.repo('clones/no-checkpoints');
  return findClones(box.path('clones'));
}
