// Whatever a host sends, a hook answers with JSON or nothing. RUNS=n makes this a long run.

import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { answerHook } from '../../../src/hosts/answer-hook';
import { DIALECTS } from '../../../src/hosts/dialects/dialects';
import { openGrove } from '../../../src/session/grove';
import { faults } from '../../support/faults.mjs';
import { fixture, packageRoot } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const recorded = (host) =>
  readdirSync(fixture(`${host}/hooks`)).map((file) =>
    JSON.parse(readFileSync(fixture(`${host}/hooks/${file}`), 'utf8')),
  );

const DIFF = '@@ -1 +1 @@\n-const a = 1;\n+const a = 2;';
const PATCH = `*** Begin Patch\n*** Update File: a.js\n${DIFF}\n*** End Patch`;
const INPUT = {
  file_path: 'a.js',
  filePath: 'a.js',
  command: 'cat a.js',
  content: 'const a = 2;',
  old_string: '1',
  new_string: '2',
  oldString: '1',
  newString: '2',
};
const RESULT = {
  llmContent: 'const a = 2;',
  returnDisplay: { fileDiff: DIFF },
  output: 'const a = 2;',
  exit: 0,
  exitCode: 0,
  filediff: { patch: DIFF },
  display: { text: 'const a = 2;', lineStart: 1 },
};

/** Every event of a host with each of its tools, and the fields of all of them. */
const played = (events, tools) =>
  events.split(' ').flatMap((hook_event_name) =>
    tools.split(' ').map((tool_name) => ({
      hook_event_name,
      tool_name,
      prompt: 'Raise a to 2',
      text: 'It is 2 now.',
      file_path: 'a.js',
      edits: [INPUT],

      tool_input: tool_name === 'patch' ? { patchText: PATCH } : INPUT,
      tool_response: RESULT,
      tool_output: RESULT,
      provider: { id: 'anthropic' },
    })),
  );

const PAYLOADS = {
  claude: recorded('claude'),
  codex: recorded('codex'),
  cursor: played(
    'sessionStart beforeSubmitPrompt postToolUse postToolUseFailure afterFileEdit afterAgentResponse stop preCompact sessionEnd',
    'Shell Read Delete',
  ),
  gemini: played(
    'SessionStart BeforeAgent BeforeTool AfterTool PreCompress SessionEnd',
    'read_file replace write_file run_shell_command',
  ),
  antigravity: played('pre-invocation stop', 'none'),
  opencode: played(
    'SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Say Stop SessionEnd',
    'bash read write edit patch',
  ),
};

const call = (name, args) => [
  { type: 'PLANNER_RESPONSE', source: 'MODEL', tool_calls: [{ name, args }] },
  { source: 'MODEL', content: 'Done' },
];
const TRANSCRIPTS = [
  [{ type: 'USER_INPUT', step_index: 0, content: '<USER_REQUEST>Raise a to 2</USER_REQUEST>' }],
  call('edit_file', { Path: 'a.js', ReplacementChunks: [{ Target: '1', Replacement: '2' }] }),
  call('run_command', { CommandLine: 'cat a.js' }),
  [
    { type: 'user' },
    { type: 'gemini', content: 'Raised.' },
    { type: 'PLANNER_RESPONSE', source: 'MODEL', content: 'Raised.' },
  ],
];

const WORDS = [
  '\0',
  '\ud800',
  '\x1b[2J',
  '\u2028',
  '\n',
  '-rf',
  '%s',
  '"',
  '/',
  '..',
  'a.js',
  '__proto__',
  'constructor',
  'cat ',
  'cd ',
  '@@ -1 +9999999999999999999999 @@\n+',
  '*** Add File: ',
  'x'.repeat(5000),
];
const junk = fc.oneof(
  fc.array(fc.constantFrom(...WORDS), { maxLength: 4 }).map((words) => words.join('')),
  fc.constantFrom(undefined, null, -1, 1.5, 1e300, [null], [[]], { toString: 0 }),
  fc.jsonValue({ maxDepth: 2 }),
);
const damage = fc.array(fc.tuple(fc.nat(), junk), { maxLength: 4 });

const placesIn = (value) =>
  value && typeof value === 'object'
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

/** As it arrives, with some of its values at any depth replaced. */
function damaged(whole, edits) {
  const copy = JSON.parse(JSON.stringify(whole));
  const places = placesIn(copy);
  for (const [at, value] of edits) {
    const [holder, key] = places[at % places.length];
    holder[key] = value;
  }
  return JSON.parse(JSON.stringify(copy));
}

/** Payloads that say too little, or name a place that cannot exist, are the host's fault. */
const REFUSALS = /lacks session_id or cwd|without null bytes|ENAMETOOLONG|ENOTDIR/;

test.each([...DIALECTS.keys()])('a damaged payload of %s gets JSON or nothing, and breaks no code', async (host) => {
  const box = sandbox();
  const repo = box.repo('shop', { 'a.js': 'const a = 2;\n' });
  const grove = openGrove(box.env, undefined, { wake: false });
  onTestFinished(grove.close);
  // A relative folder in a payload must not lead to this checkout.
  const where = vi.spyOn(process, 'cwd').mockReturnValue(repo.dir);
  onTestFinished(() => where.mockRestore());
  let answers = 0;
  const cases = [fc.constantFrom(...PAYLOADS[host]), damage, fc.constantFrom(...TRANSCRIPTS), damage, fc.nat(20)];
  const property = fc.asyncProperty(...cases, async (payload, edits, rows, rowEdits, session) => {
    const path = box.write(
      'rows_full.jsonl',
      damaged(rows, rowEdits)
        .map((row) => `${JSON.stringify(row)}\n`)
        .join(''),
    );
    const source = {
      session_id: `s${session}`,
      conversationId: `s${session}`,
      cwd: repo.dir,
      workspace_roots: [repo.dir],
      transcript_path: path,
      transcriptPath: path,
    };
    const answer = await answerHook(grove, host, damaged({ ...payload, ...source }, edits));
    if (answer) expect(JSON.parse(answer)).toBeTypeOf('object');
    if (answer) answers++;
    const logged = faults(box).filter((message) => !REFUSALS.test(message));
    box.write('.grov/faults.log', '');
    expect(logged).toEqual([]);
  });
  await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 100) });
  expect(answers).toBeGreaterThan(0);
});

test.each(['', '{"session_id":', '[]', '\0\xff'])('the command is silent about the input %j, and logs it', (input) => {
  const box = sandbox();
  expect(box.run('hook', ['claude'], { input })).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect(faults(box)).toHaveLength(1);
});

test('a hook is silent when its package is half installed', () => {
  const box = sandbox();
  const [chunks] = /chunks-\w+/.exec(readFileSync(join(packageRoot, 'dist/hook.js'), 'utf8'));
  for (const file of ['hook.js', `${chunks}/hook.js`, chunks]) {
    cpSync(join(packageRoot, 'dist', file), box.path(`dist/${file}`), { recursive: true });
    const options = { env: box.env, input: '{}', encoding: 'utf8' };
    const result = spawnSync(process.execPath, [box.path('dist/hook.js'), 'claude'], options);
    expect(result).toMatchObject({ status: 0, stdout: '', stderr: '' });
  }
});
