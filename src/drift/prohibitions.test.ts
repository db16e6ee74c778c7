import fc from 'fast-check';
import { expect, test } from 'vitest';
import { amendBans, isBanned, withConsent } from './prohibitions';

const bansAfter = (...prompts) => prompts.reduce(amendBans, []);

test.each([
  ["Don't touch src/db.ts", 'src/db.ts'],
  ['Fix it. Do not edit or delete `db.ts`.', 'src/db.ts'],
  ['don’t modify a.ts, b.ts or @lib/c.ts please', 'lib/c.ts'],
  ['Never change anything under ./infra/', 'infra/aws/vpc.tf'],
  ['Leave the legacy folder alone', 'src/legacy/old.js'],
  ['Speed it up without touching the tests', 'pkg/cart_test.go'],
  ['.env is off limits', '.env'],
  ['No changes to the Dockerfile, as it is shared', 'Dockerfile'],
  ['Stay out of src/**/*.sql', 'src/a/b/c.sql'],
  ["Fix src/a.ts but don't touch src/b.ts; then run the tests", 'src/b.ts'],
])('"%s" bans %s', (prompt, path) => {
  expect(isBanned(bansAfter(prompt), path)).toBe(true);
  expect(isBanned(bansAfter(prompt, 'Now speed up the exporter'), path)).toBe(true);
  expect(isBanned(bansAfter(prompt), 'src/other.ts')).toBe(false);
});

test.each([
  [["Don't change the API"], 'src/api/routes.ts'],
  [["Don't change the exports of src/db.ts"], 'src/db.ts'],
  [["Don't change src/db.ts's exports"], 'src/db.ts'],
  [["Don't touch anything but src/db.ts"], 'src/db.ts'],
  [["Don't touch src/db.ts unless you must"], 'src/db.ts'],
  [["Don't forget to update src/db.ts"], 'src/db.ts'],
  [["Why don't we change src/db.ts?"], 'src/db.ts'],
  [["I don't change src/db.ts often"], 'src/db.ts'],
  [["Don't change the code without updating the tests"], 'tests/a.test.ts'],
  [["Don't finish without updating CHANGELOG.md"], 'CHANGELOG.md'],
  [["Don't remove tests"], 'tests/new.test.ts'],
  [["Don't delete src/db.ts"], 'src/db.ts'],
  [["The script doesn't work: it should not modify config.json"], 'src/script.ts'],
  [['The bug: config.json is read-only. Make it writable'], 'config.json'],
  [['Add a regression test, and do not change the existing tests'], 'tests/new.test.ts'],
  [["Fix src/db/pool.ts. Don't touch src/db/"], 'src/db/pool.ts'],
  [["Don't touch src/db.ts", 'Now fix db.ts as well'], 'src/db.ts'],
  [["Don't touch src/db.ts", 'Forget what I said'], 'src/db.ts'],
  [["Don't touch src/db.ts", 'ok, you can edit it'], 'src/db.ts'],
])('%j does not ban %s', (prompts, path) => {
  expect(isBanned(bansAfter(...prompts), path)).toBe(false);
});

const TESTS_BAN = 'Do not touch the tests';
const DB_BAN = "Don't touch src/db.ts";

test.each([
  'Use the latest version of the parser',
  'Update to the latest attestation format',
  'Run the tests',
  'Fix the rounding and run the tests',
  'The tests fail, fix the code',
  'Fix the failing tests',
  'Fix the test failure',
  'Change the parser so that the tests pass',
  'Update the parser to make the tests pass',
  'Fix the bug that the tests found',
  'Did you change the tests?',
  'Why did you update the tests',
  'You must not delete, rename or move the tests',
  'No need to update the tests',
  'If I say so, update the tests',
  'The generator will update the tests',
  "Don't forget what I said",
  'Never forget what I said about the tests',
  'Drop the column that nobody reads',
  'Ignore that warning',
  'You can change any variable name',
  'Add tests/other.test.ts',
])('"%s" leaves the ban on the tests', (prompt) => {
  expect(isBanned(bansAfter(TESTS_BAN, prompt), 'tests/cart.test.ts')).toBe(true);
});

test.each([
  'Read src/db.ts',
  'What does src/db.ts export?',
  'Add feedback to the form',
  'Fix the mongodb driver',
  'Add retries like in src/db.ts',
  'Update src/api.ts to match src/db.ts',
  'Fix src/db.test.ts',
  'TypeError at src/db.ts:14',
  'Add a link to src/db.ts in the README',
  'Write a summary of src/db.ts',
  'Fix the db timeout in src/api.ts',
])('"%s" leaves the ban on a file', (prompt) => {
  expect(isBanned(bansAfter(DB_BAN, prompt), 'src/db.ts')).toBe(true);
});

test.each([
  'Fix the bug the tests found',
  'Add logging to the function the tests call',
  'Update the docs to mention the tests',
  'Fix whatever makes the tests fail',
  'Remove the flag once tests pass',
  'Add a test script to package.json',
  'Update the test database URL',
  'Update the OpenAPI spec',
  'Fix the cart and test',
])('"%s" asks for a change to something other than the tests', (prompt) => {
  expect(isBanned(bansAfter(TESTS_BAN, prompt), 'tests/cart.test.ts')).toBe(true);
});

test.each([
  'You may edit the tests now',
  'Add a test case for rounding',
  'Update all the tests accordingly',
  'Fix the imports in the tests',
  'ok, go ahead and update the tests',
  'Now add a test for it',
  'Can you update the tests?',
  'Update the parser and the tests',
  'Rename the function, then fix the unit tests too',
  'The tests are fair game',
  'The tests need updating',
  "It's fine to change tests/cart.test.ts",
  'Forget what I said about the tests',
  'Feel free to touch anything',
])('"%s" lifts the ban on a test', (prompt) => {
  expect(isBanned(bansAfter(TESTS_BAN, prompt), 'tests/cart.test.ts')).toBe(false);
});

test('a permission lifts only the ban that it names', () => {
  const bans = bansAfter(TESTS_BAN, DB_BAN, 'Stay out of db/migrations', 'Add a migration, and an index in src/db.ts');
  expect(['db/migrations/1.sql', 'tests/a.ts'].map((path) => isBanned(bans, path))).toEqual([false, true]);
});

test('a path that is only mentioned beside a ban is no exception to it', () => {
  const bans = bansAfter('tests/a.ts fails. Do not touch the tests, except tests/b.ts');
  expect(['tests/a.ts', 'tests/b.ts'].map((path) => isBanned(bans, path))).toEqual([true, false]);
});

test.each([
  ['The rate is fixed. May I update the tests too?', false],
  ['I need to change the tests for that. Is that OK?', false],
  ['I left the tests alone. Shall I commit?', true],
  ['Shall I run the tests?', true],
  ['Should I update the tests, or change the parser?', true],
])('after a yes to "%s", the tests are banned: %s', (question, isStillBanned) => {
  expect(isBanned(withConsent(bansAfter(TESTS_BAN), question), 'tests/a.ts')).toBe(isStillBanned);
});

test('no word that merely holds the name lifts a ban', () => {
  const letters = fc.stringMatching(/^[a-r]{1,4}$/);
  fc.assert(
    fc.property(letters, letters, (before, after) =>
      [`${before}test`, `test${after}`].every((word) =>
        isBanned(bansAfter(TESTS_BAN, `Update the ${word}`), 'tests/a'),
      ),
    ),
  );
});

test('no text after a ban makes it throw', () => {
  const object = fc.string({ unit: fc.constantFrom(...'ab./*()[]\\+?$^|@- '), maxLength: 60 });
  fc.assert(
    fc.property(object, object, (text, path) => typeof isBanned(bansAfter(`Don't touch ${text}`), path) === 'boolean'),
  );
});
