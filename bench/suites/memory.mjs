import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, statSync } from 'node:fs';
import { CART, HEADING, hookedSession, raiseTax } from '../../tests/support/hooked-session.mjs';
import { createSandbox, eventually, finished, program } from '../../tests/support/sandbox.mjs';
import { phrase, sourceFile, writeHistory } from '../made-up.mjs';
import { startServer } from '../mcp-server.mjs';
import { againstBusyPing, againstNode, againstPing } from '../measure.mjs';
import { TARGETS } from '../targets.mjs';

const TOOL_HOOKS = 600;

const records = (count) =>
  Array.from({ length: count }, (_, n) =>
    JSON.stringify({ id: `r${count}-${n}`, task: phrase(n, 8), reasoning_trace: [phrase(n + 1, 40)] }),
  ).join('\n');

async function toolHooks(repo, other, report) {
  const server = await startServer(repo);
  const session = hookedSession(repo);
  session.prompt('Refactor the session router');
  const content = sourceFile(1, 200);
  const file_path = repo.write('src/big.js', content);
  const structuredPatch = [
    {
      newStart: 9,
      lines: sourceFile(1, 9)
        .split('\n')
        .map((line, n) => `${'   -++   '[n] ?? ' '}${line}`),
    },
  ];
  const calls = [
    { tool_name: 'Read', input: { file_path }, response: { file: { content, startLine: 1 } } },
    {
      tool_name: 'Edit',
      input: { file_path, old_string: 'a', new_string: 'b' },
      response: { originalFile: content, structuredPatch },
    },
    {
      tool_name: 'Bash',
      input: { command: 'npm test -- --run src/router.test.ts' },
      response: { stdout: phrase(3, 200) },
    },
  ];
  // Each call fires two hooks: one before it, and one after.
  const hook = (run) => {
    const { tool_name, input, response } = calls[(run >> 1) % calls.length];
    const fields = {
      tool_name,
      tool_use_id: `t${run >> 1}`,
      tool_input: JSON.stringify(input),
      ...(run % 2 && { tool_response: JSON.stringify(response) }),
    };
    return server.call('hook', { host: 'claude', ...session.payload(run % 2 ? 'PostToolUse' : 'PreToolUse', fields) });
  };
  report('Tool hook through MCP', { ...(await againstPing(server, TOOL_HOOKS, hook)), ...TARGETS.toolHook });
  report('The same with no pause between calls', await againstBusyPing(server, TOOL_HOOKS, hook));

  const importer = other.start('grov', ['import', other.write('records.jsonl', records(100_000))]);
  const done = finished(importer);
  try {
    await eventually(() => other.grov('status', '--json', '-n', '1').includes('task'));
    const duringImport = await againstPing(server, TOOL_HOOKS, hook);
    if (importer.exitCode !== null) throw new Error('The import ended before the hooks did.');
    report('Tool hook through MCP during an import', { ...duringImport, ...TARGETS.toolHook });
  } finally {
    importer.kill();
    await Promise.all([done, server.stop()]);
  }
}

async function commands(repo, report) {
  const cold = (work, prepare) => againstNode(repo.env, 31, work, { prepare });
  const prompt = () => {
    if (!hookedSession(repo).prompt('What is the tax rate in the cart?').context.includes(HEADING))
      throw new Error('Not briefed.');
  };
  report('Prompt hook that briefs, as a command, 51 memories', await cold(prompt));
  const session = hookedSession(repo);
  const work = (run) => {
    session.prompt(`Tune the ${phrase(run, 4)}`);
    session.write(`src/part${run}.js`, sourceFile(run, 40));
  };
  report(
    'Stop hook that captures a turn, as a command',
    await cold(() => session.stop('Tuned, because it was slow.'), work),
  );
  report('grov status', await cold(() => repo.grov('status')));
}

/** Imports in a child that reports its own peak memory. */
function measuredImport(repo, ...args) {
  const probe = repo.write('../peak.cjs', "process.on('exit', () => console.error(process.resourceUsage().maxRSS));");
  const start = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, ['-r', probe, program('grov'), 'import', '--json', ...args], {
    cwd: repo.dir,
    env: repo.env,
    encoding: 'utf8',
  });
  return {
    added: JSON.parse(stdout).added,
    seconds: (performance.now() - start) / 1000,
    megabytes: Number(stderr) / 1024,
  };
}

function largeTranscript(repo, report) {
  const session = hookedSession(repo, { hooks: false });
  for (let turn = 0; turn === 0 || statSync(session.path).size < 500e6; turn++) {
    session.prompt(`Rework the ${phrase(turn, 5)}`);
    const file_path = repo.path(`src/module${turn % 300}.js`);
    const content = sourceFile(turn, 500);
    for (let read = 0; read < 4; read++) session.tool('Read', { file_path }, { file: { content, startLine: 1 } });
    session.tool('Write', { file_path, content: sourceFile(turn + 1, 30) }, {});
    appendFileSync(session.path, `${JSON.stringify({ type: 'api-request-blob', id: randomUUID(), blob: content })}\n`);
    session.say(`Reworked the ${phrase(turn, 30)} because of ${phrase(turn + 2, 10)}.`);
  }
  const { added, seconds, megabytes } = measuredImport(repo, session.path);
  report('Import of a 500 MB transcript, peak memory', {
    value: megabytes,
    unit: 'MB',
    ...TARGETS.transcriptImportPeakMb,
    note: `${added} memories in ${seconds.toFixed(1)} s`,
  });
}

function history(repo, report) {
  const commit = (_, n) => ({
    seconds: 1.7e9 + n * 600,
    message: `Improve the ${phrase(n, 5)}\n\n${phrase(n + 3, 30)}`,
    files: [[`src/file${n % 250}.js`, sourceFile(n % 250, 100) + sourceFile(n, 10) + sourceFile(1 + (n % 250), 100)]],
  });
  writeHistory(repo, Array.from({ length: 5000 }, commit));
  const { added, seconds } = measuredImport(repo, '--git');
  report('Import of git history, with pins', { value: added / seconds, unit: 'commits/s', note: `${added} commits` });
}

export default async function memory(report) {
  const box = createSandbox();
  try {
    const repo = box.repo('shop', { 'src/cart.js': CART });
    repo.grov('import', box.write('few.jsonl', records(50)));
    raiseTax(repo);
    await commands(repo, report);
    await toolHooks(repo, box.repo('other'), report);
    largeTranscript(box.repo('long'), report);
    history(box.at('old'), report);
  } finally {
    box.remove();
  }
}
