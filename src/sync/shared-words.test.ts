import { expect, test } from 'vitest';
import { newMemory } from '../memory/memory';
import { sharedStatements, sharedTitle } from './shared-words';

const turn = (goal: string, fields = {}) =>
  newMemory({ id: 'a', project: 'p', kind: 'turn', task: goal.replace(/\s+/g, ' '), goal, created_at: '', ...fields });

test.each([
  ['Fix the tax. Never tell Initech.', 'Fix the tax.'],
  ['Hi! please fix the tax', 'Hi!'],
  ['Why? ask Initech', 'Why?'],
  ['Call it "net." Initech wants that.', 'Call it "net."'],
  ['**Fix the tax.** Initech left.', '**Fix the tax.**'],
  ['Fix it (today.) Initech left.', 'Fix it (today.)'],
  ['Fix the tax.Initech has left.', 'Fix the tax.'],
  ['Fix it… Initech left', 'Fix it…'],
  ['税を直して。顧客には内緒。', '税を直して。'],
  ['कर ठीक करो। ग्राहक को मत बताना।', 'कर ठीक करो।'],
  ['Fix the tax\rInitech left', 'Fix the tax'],
  ['1. Fix the tax. Initech left.', '1. Fix the tax.'],
  ['Set the tax to 2. Initech left.', 'Set the tax to 2.'],
  ['Set 0.2 in cart.js, e.g. for books', 'Set 0.2 in cart.js, e.g. for books'],
])('the title of %j is its first sentence', (request, title) => {
  expect(sharedTitle(turn(request))).toBe(title);
});

test("a model's words stay here if they come from the rest of the prompt", () => {
  const request = 'Raise the tax. Never tell Initech.';
  const captured = turn(request, { reasoning_trace: ['Raised the tax because the rate changed.'] });
  const [safe, leak] = ['The rate changed.', 'Keep it from Initech.'];
  const lists = { constraints: [safe, leak], dead_ends: [safe, leak], keywords: [safe, 'initech'] };
  const decisions = [
    { choice: 'Raise it', reason: safe },
    { choice: 'Raise it', reason: leak },
    { choice: 'Raise it', reason: safe, rejected: [leak] },
  ];
  const rewritten = turn('A summary', { request, written_by: 'model', reasoning_trace: [leak], decisions, ...lists });
  expect(sharedStatements(rewritten, 'Raise the tax.', captured)).toEqual({
    reasoning_trace: captured.reasoning_trace,
    decisions: [decisions[0]],
    constraints: [safe],
    dead_ends: [safe],
    keywords: [safe],
  });
});
