// Every command explains itself, and guesses what a typo meant.
import { expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/grov/commands';
import { VERBS } from '../../src/cli/grpvn/verbs';
import { didYouMean } from '../../src/cli/near-miss';
import { runShell } from '../support/manual.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const TOP = {
  grov: [...COMMANDS.keys()],
  grpvn: VERBS.filter(({ about }) => about).map(({ names }) => names[0]),
};

/** With its last two different letters swapped. */
const typo = (word) => word.replace(/(.)(?!\1)(.)(\2*)$/, '$2$1$3');

/** The words that a help offers after the command: in its usage, or as a table of actions. */
function subcommandsIn(help, line) {
  const usage = help.split('\n')[0].slice(`Usage: ${line}`.length).replace('[options]', '');
  const actions = usage.includes('ACTION') ? (help.match(/(?<=^ {2})[a-z][\w-]*/gm) ?? []) : [];
  const named = [...help.matchAll(new RegExp(`\`${line} ([a-z]+)`, 'g'))].map(([, word]) => word);
  return [...new Set([...(usage.match(/(?<=[ [|])[a-z][\w-]{3,}/g) ?? []), ...actions, ...named])];
}

test.each(Object.keys(TOP))(
  'every command of %s has help with an example, and a near miss for a typo',
  async (name) => {
    const repo = sandbox().repo();
    const overview = repo.run(name, ['--help']).stdout;
    const found = [];
    async function walk(command) {
      const line = `${name} ${command}`;
      expect(overview).toMatch(new RegExp(`^ {2}${command}[ ,]`, 'm'));
      expect(didYouMean(typo(command), TOP[name])).toBe(` Did you mean ${command}?`);
      const { status, stdout: help } = await repo.runAsync(name, [command, '--help']);
      expect([status, help]).toEqual([0, expect.stringMatching(new RegExp(`^Usage: ${line}[^]*\nExample: .+\n$`))]);
      const subcommands = subcommandsIn(help, line);
      found.push(...subcommands);
      for (const word of subcommands) {
        const [asked, mistyped] = await Promise.all(
          [
            ['help', command, word],
            [command, typo(word)],
          ].map((args) => repo.runAsync(name, args)),
        );
        expect.soft(asked.stdout, `${line} ${word}`).toMatch(/^Usage: .*\nExample: /s);
        expect
          .soft(mistyped, `${line} ${typo(word)}`)
          .toMatchObject({ status: 1, stderr: expect.stringContaining(`Did you mean ${word}?`) });
      }
    }
    await Promise.all(
      [0, 1].map(async (half) => {
        for (const command of TOP[name].filter((_, at) => at % 2 === half)) await walk(command);
      }),
    );
    expect(found).toEqual(
      expect.arrayContaining(name === 'grov' ? ['install', 'link', 'resume', 'members', 'invite'] : ['stop']),
    );
    expect(repo.run(name, ['docter']).stderr).toContain('Did you mean doctor?');
  },
);

test.each([
  ['gro --help', /^Usage: gro .*\nExample: /s],
  ['gro --modle x', /Unknown option --modle\. Did you mean --model\?/],
  ['grov help --help', /^Usage: grov COMMAND/],
  ['grov --json status', /Options go after the command/],
  ['grov status --limit', /--limit needs a value/],
  ['grov status -n --json', /-n needs a value/],
  ['grov config wake off --unset', /no value/],
  ['mkdir gone; cd gone; rmdir ../gone; grov status', /The current folder has been deleted/],
])('`%s` says what the user needs', async (line, expected) => {
  expect(await runShell(sandbox(), `${line} 2>&1 || true`)).toMatch(expected);
});

test('a near miss is near', () => {
  const known = ['--json', '--all', 'dailyCap', 'dashboard'];
  const guesses = ['--jsno', 'dailycap', 'dash', '--x', '--fly', 'da'].map((typed) => didYouMean(typed, known));
  expect(guesses).toEqual([' Did you mean --json?', ' Did you mean dailyCap?', ' Did you mean dashboard?', '', '', '']);
});
