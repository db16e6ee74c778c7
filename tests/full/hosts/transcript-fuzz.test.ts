// The readers of transcripts and of git's log, on input that is damaged or odd. FUZZ=n runs n times the rounds.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { readClaudeTranscript } from '../../../src/hosts/transcripts/claude';
import { readCodexTranscript } from '../../../src/hosts/transcripts/codex';
import { renderBriefing } from '../../../src/memory/briefing';
import { parseLog } from '../../../src/memory/import/git-log';
import { readCommits } from '../../../src/memory/import/read-commits';
import { parseMemoryRecord } from '../../../src/memory/import/record';
import { deleteMemory, listMemories } from '../../../src/memory/memory-store';
import { openVerifier } from '../../../src/memory/pins/verify';
import { openGrove } from '../../../src/session/grove';
import { importSession } from '../../../src/session/import/session';
import { fixture } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const FUZZ = Number(process.env.FUZZ ?? 1);
const TIMEOUT = 60_000 * FUZZ;

const ODD = [
  ...['', '\0', 'a\0b', '\ud800', '\x1b[2J', '-rf', '../..', '/', '/dev/null/x', 'x'.repeat(5000), 'constructor'],
  ...['file:///%', 'file://host/x', '+275760-09-13T00:00:00Z', '0001-01-01', '@@ -1 +99999999999999999999 @@\n+a(b)'],
  ...['99999999999999999999\tconst total = 1;', '<private>', '```', '-', '+'],
  ...[null, true, 0, -1, 1.5, 1e300, [], [[]], [null], {}, { toString: 1 }, [{ toString: 1 }]],
];

/** The paths to the values in a row, leaves and branches alike. */
const pathsIn = (value, path = []) =>
  value && typeof value === 'object'
    ? Object.entries(value).flatMap(([key, inner]) => [[...path, key], ...pathsIn(inner, [...path, key])])
    : [];

function put(row, [key, ...rest], value) {
  if (row && typeof row === 'object' && !(Array.isArray(row) && key === 'length'))
    rest.length > 0 ? put(row[key], rest, value) : Object.assign(row, { [key]: value });
}

test.each([
  ['claude/transcript', readClaudeTranscript, /^(user|assistant)$/],
  ['codex/transcript', readCodexTranscript, /^(event_msg|session_meta|turn_context)$/],
  ['codex/rollouts/0.125', readCodexTranscript, /./],
])(
  'a file of %s with any values in any rows imports, and gives memories that can be exported',
  async (folder, read, kinds) => {
    const box = sandbox();
    const grove = openGrove({ ...box.env, GROV_AUTHOR: 'author' });
    onTestFinished(grove.close);
    const name = readdirSync(fixture(folder)).find((file) => file.endsWith('.jsonl'));
    const clean = readFileSync(fixture(`${folder}/${name}`), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter(({ type }) => kinds.test(type));
    const places = clean.flatMap((row, at) => pathsIn(row, [at]));
    const value = fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...ODD) }, fc.jsonValue({ maxDepth: 2 }));
    const damage = fc.array(fc.tuple(fc.constantFrom(...places), value), { maxLength: 60, size: 'max' });
    let learned = 0;
    const property = fc.asyncProperty(damage, fc.nat(), fc.nat(300), async (changes, cut, length) => {
      const rows = structuredClone(clean);
      for (const [path, odd] of changes) put(rows, path, structuredClone(odd));
      const text = rows.map((row) => `${JSON.stringify(row)}\n`).join('');
      const file = box.write(
        'damaged.jsonl',
        text.slice(0, cut % text.length) + text.slice((cut % text.length) + length),
      );
      await importSession(grove, read(file, { offset: 0, torn: 0 }));
      for (const memory of [...listMemories(grove.db, undefined, true)]) {
        learned++;
        await parseMemoryRecord(JSON.parse(JSON.stringify(memory)), memory.project, undefined, 0);
        const verdict = await openVerifier(box.at('empty').dir, box.env)(memory);
        expect(renderBriefing([{ memory, verdict }], 0)).not.toMatch(/[^\P{Cc}\n]|\p{Cs}/u);
        deleteMemory(grove.db, memory.id);
      }
    });
    await fc.assert(property, { numRuns: 25 * FUZZ, endOnFailure: true });
    expect(learned).toBeGreaterThan(5);
  },
  TIMEOUT,
);

const TRAPS = ['diff --git a/x b/x', '\x01abc\x1f1', '@@ -1 +1 @@', 'rename from x', 'deleted file', '--- a/x', '\r'];
const LETTERS = [...'-ab/ "\'\\\n\t\r\x01\x07\x1b\x7f*:%é日😀', ' b/', '\\303'];

test(
  "git's log gives back any names, messages and lines",
  async () => {
    const repo = sandbox().repo();
    const name = fc
      .array(fc.constantFrom(...LETTERS), { minLength: 1, maxLength: 8 })
      .map((letters) => letters.join('').replace(/^\/|\/(?=\/|$)/g, '_'));
    const lines = fc.array(fc.oneof(fc.constantFrom(...TRAPS), fc.string()), { minLength: 1, maxLength: 5 });
    const commit = fc.record({
      from: name,
      to: name,
      message: lines,
      content: lines,
      author: fc.constantFrom('dev', 'a\x1fb'),
    });
    const commits = fc.sample(commit, 40 * FUZZ).filter(({ from, to }) => from !== to);
    const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const quoted = (path) =>
      `"${[...Buffer.from(path)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')}"`;
    const input = commits.flatMap(({ from, to, message, content, author }, n) =>
      [from, to].map((path, isMove) => {
        const head = `commit refs/heads/odd\ncommitter ${author} <dev@example.com> ${n % 7 ? n : 2 ** 50} +0000\n`;
        const file = `M 100644 inline ${quoted(path)}\n${data(`${[n, ...content].join('\n')}\n`)}`;
        const empty = isMove ? '' : `${head}${data('Empty')}deleteall\n`;
        return `${empty}${head}${data(['Title', ...message].join('\n'))}deleteall\n${file}`;
      }),
    );
    execFileSync('git', ['fast-import', '--quiet'], { cwd: repo.dir, env: repo.env, input: input.join('') });
    const read = [];
    for await (const one of readCommits(repo.dir, repo.env, repo.git('rev-list', '--reverse', 'odd').split('\n')))
      read.push(one);
    expect(read).toHaveLength(3 * commits.length);
    for (const [n, { from, to, content }] of commits.entries()) {
      const [added, moved] = read.slice(3 * n + 1);
      const hunks = [{ start: 1, lines: [n, ...content].map((line) => `+${line}`) }];
      expect(added).toMatchObject({ time: n % 7 ? n * 1000 : 0, changes: [{ path: from, hunks, deleted: undefined }] });
      expect(moved).toMatchObject({
        message: expect.stringMatching(/^Title\n/),
        changes: [{ path: from, movedTo: to }],
      });
    }
  },
  TIMEOUT,
);

test(
  'a log gives the same commits however it is cut into chunks, whatever it holds',
  async () => {
    const line = fc.oneof(fc.constantFrom(...TRAPS, 'diff --git "', '+é', ' a'), fc.string({ unit: 'binary' }));
    async function parsed(chunks) {
      const commits = await Readable.from(parseLog(Readable.from(chunks))).toArray();
      return commits.map((commit) => ({ ...commit, time: new Date(commit.time).toISOString() }));
    }
    const property = fc.asyncProperty(fc.array(line, { maxLength: 30 }), fc.nat(200), async (lines, cut) => {
      const log = Buffer.from(['\x01first', ...lines].join('\n'));
      expect(await parsed([log.subarray(0, cut), log.subarray(cut)])).toEqual(await parsed([log]));
    });
    await fc.assert(property, { numRuns: 100 * FUZZ });
  },
  TIMEOUT,
);
