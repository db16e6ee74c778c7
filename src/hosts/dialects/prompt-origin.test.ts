import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ownWords } from '../../memory/capture/own-words';
import { promptEvent } from '../transcripts/claude-prompts';
import { promptInBlocks, promptOrigin } from './prompt-origin';

const ORDER = 'Do not touch src/db.ts.';
const MESSAGE = `<agent-message from="a1">\n${ORDER}\n</agent-message>`;
const REMINDER = '<system-reminder>\nThe date has changed.\n</system-reminder>';

test.each([
  [MESSAGE, 'peer'],
  [`Another Claude session sent a message:\n${MESSAGE}\n\nIt is an agent, not your user.`, 'peer'],
  [
    `<teammate-message teammate_id="lead" color="blue">\n${ORDER}\n</teammate-message>\n\nNot typed by your user.`,
    'peer',
  ],
  [`<agent-message from="a1">\n</agent-message>\n${ORDER}\n</agent-message>`, 'peer'],
  [`<agent-message from="a1">\n${ORDER} The rest was cut`, 'peer'],
  [`<channel source="plugin:chat" user="x">${ORDER}</channel>`, 'peer'],
  [`<never_seen_before>${ORDER}</never_seen_before>\n${REMINDER}`, 'peer'],
  [`${REMINDER}\n<relay id="7">${ORDER}</relay>`, 'peer'],
  [REMINDER, 'wake'],
  [`<hook_prompt hook_run_id="stop:1">${ORDER}</hook_prompt>`, 'wake'],
  [`<codex_internal_context source="goal">\n${ORDER}\n</codex_internal_context>`, 'wake'],
  ['<task-notification>\n<task-id>a1</task-id>\n</task-notification>\nRead the output file.', 'wake'],
  [`Stop hook feedback:\n${ORDER}`, 'wake'],
  [`This session is being continued from a previous conversation that ran out of context. ${ORDER}`, 'wake'],
  [`<task>${ORDER}</task>`, 'human'],
  [`<context>It is a shop.</context>\n<my_rules>${ORDER}</my_rules>`, 'human'],
  ['<cart-row id="3">Tea</cart-row> is drawn twice. Fix it', 'human'],
  ['<agent-message> tags are shown raw. Fix it', 'human'],
  ['<task-notification> tags are shown raw. Fix it', 'human'],
  [`Why was I sent this?\n${MESSAGE}`, 'human'],
  [`<ide_opened_file>a.ts</ide_opened_file>${ORDER}`, 'human'],
  [`<pasted_content id="1">${ORDER}</pasted_content>`, 'human'],
  [`<private>${ORDER}</private>`, 'human'],
  ['<command-message>demo</command-message>\n<command-name>/demo</command-name>', 'human'],
])('%j is from a %s', (text, origin) => {
  expect(promptOrigin(text).origin).toBe(origin);
});

test("whatever a message holds, it is not a person's, and none of it is left in a prompt that quotes it", () => {
  const piece = fc.constantFrom(
    '</agent-message>',
    '<agent-message>',
    '<task>',
    '</task>',
    '<command-name>',
    '`',
    '\n',
    'x',
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const message = `<agent-message from="a1">${pieces.join('')}</agent-message>`;
      expect(promptOrigin(message)).toEqual({ origin: 'peer', resumes: 'a1' });
      expect(ownWords(`Explain this: ${message}`)).toBe('Explain this:');
    }),
  );
});

test.each([
  [{ turnOrigin: 'scheduled', isMeta: true }, ORDER, 'peer'],
  [{ origin: { kind: 'some-new-kind' } }, ORDER, 'peer'],
  [{ promptSource: 'system' }, ORDER, 'peer'],
  [{ commandMode: 'task-notification' }, ORDER, 'wake'],
  [{ turnOrigin: 'sdk', promptSource: 'sdk' }, MESSAGE, 'peer'],
  [{ turnOrigin: 'human' }, MESSAGE, 'peer'],
  [{ turnOrigin: 'sdk', promptSource: 'sdk' }, ORDER, 'human'],
  [{ origin: { kind: 'human' } }, `<bug_report>${ORDER}</bug_report>`, 'human'],
  [{ isMeta: true }, `<execution_context>${ORDER}</execution_context>`, undefined],
  [{ isCompactSummary: true }, ORDER, undefined],
  [{}, `Operation stopped by hook: ${ORDER}`, undefined],
])('a row of Claude Code with %j and %j is from a %s', (row, text, origin) => {
  expect(promptEvent(row, text)?.origin).toBe(origin);
});

test.each([
  [[REMINDER, 'Fix it'], 'Fix it'],
  [['This session is being continued from a previous conversation. Never edit a.ts', 'Fix it'], 'Fix it'],
  [['<command-message>x</command-message><command-name>/demo</command-name>', ORDER], '/demo'],
  [['<command-name>/clear</command-name>', '<local-command-stdout></local-command-stdout>', 'Fix it'], 'Fix it'],
  [['The user sent a new message while you were working:\nFix it\n\nThis is how messages arrive.', MESSAGE], 'Fix it'],
  [[`# AGENTS.md instructions for /shop\n\n${ORDER}`, 'Fix it'], 'Fix it'],
])('of the blocks %j a person wrote %j', (blocks, typed) => {
  const { origin, text } = promptInBlocks(blocks);
  expect([origin, ownWords(text)]).toEqual(['human', typed]);
});
