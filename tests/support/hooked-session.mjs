// Plays Claude Code's part without the client: it writes the transcript, changes the files and fires the built hooks.
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const HEADING = 'VERIFIED CONTEXT FROM PREVIOUS SESSIONS';

/** The part of a briefing that stands under the verified heading. */
export const verifiedPart = (briefing = '') => briefing.split(HEADING)[1]?.split('EARLIER NOTES')[0] ?? '';

function structuredDiff(before, after) {
  const [old, next] = [before, after].map((text) => text.replace(/\n$/, '').split('\n'));
  let head = 0;
  let tail = 0;
  while (head < Math.min(old.length, next.length) && old[head] === next[head]) head++;
  while (tail < Math.min(old.length, next.length) - head && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  const from = Math.max(0, head - 3);
  const lines = [
    old.slice(from, head).map((line) => ` ${line}`),
    old.slice(head, old.length - tail).map((line) => `-${line}`),
    next.slice(head, next.length - tail).map((line) => `+${line}`),
    old.slice(old.length - tail, old.length - tail + 3).map((line) => ` ${line}`),
  ];
  return [{ oldStart: from + 1, newStart: from + 1, lines: lines.flat() }];
}

/** With `transcript: false` the tool hooks fire instead. With `hooks: false` only the transcript is written. */
export function hookedSession(repo, { transcript = true, hooks = true, env, cwd = repo.dir } = {}) {
  const id = randomUUID();
  const path = join(repo.env.HOME, '.claude/projects', cwd.replaceAll('/', '-'), `${id}.jsonl`);
  mkdirSync(dirname(path), { recursive: true });
  let turn;
  let lastRow = null;
  /** The row that each prompt followed. */
  const beforePrompts = [];
  const payload = (name, fields) => ({
    session_id: id,
    transcript_path: path,
    cwd,
    prompt_id: turn,
    hook_event_name: name,
    ...fields,
  });

  function hook(name, fields) {
    if (!hooks) return {};
    const { status, stdout, stderr } = repo.run('hook', ['claude'], {
      input: JSON.stringify(payload(name, fields)),
      env,
    });
    if (status !== 0 || stderr) throw new Error(`The ${name} hook exited with ${status}: ${stderr}`);
    const answer = stdout ? JSON.parse(stdout) : {};
    return { context: answer.hookSpecificOutput?.additionalContext, notice: answer.systemMessage };
  }

  function row(type, content, fields) {
    const common = { uuid: randomUUID(), timestamp: new Date().toISOString(), cwd, sessionId: id, gitBranch: 'main' };
    const entry = {
      type,
      parentUuid: lastRow,
      promptId: type === 'user' ? turn : undefined,
      message: { role: type, content },
      ...common,
      ...fields,
    };
    lastRow = entry.uuid;
    if (transcript) appendFileSync(path, `${JSON.stringify(entry)}\n`);
  }

  function tool(name, input, response, error) {
    const call = randomUUID();
    row('assistant', [{ type: 'tool_use', id: call, name, input }]);
    row('user', [{ type: 'tool_result', tool_use_id: call, content: error ?? 'ok', is_error: !!error }], {
      toolUseResult: response,
    });
    const fields = { tool_name: name, tool_input: input, tool_use_id: call, tool_response: response, error };
    if (!transcript) hook(error ? 'PostToolUseFailure' : 'PostToolUse', fields);
  }

  const session = {
    id,
    path,
    payload,
    hook,
    row,
    tool,
    prompt(prompt, fields) {
      turn = randomUUID();
      const advice = hook('UserPromptSubmit', { prompt });
      beforePrompts.push(lastRow);
      row('user', prompt, fields);
      return advice;
    },
    /** Takes back the last `count` turns. As in Claude Code, nothing shows it until the next prompt's row. */
    rewind(count = 1) {
      [lastRow] = beforePrompts.splice(-count);
    },
    say: (text) => row('assistant', [{ type: 'text', text }]),
    read: (file) => tool('Read', { file_path: repo.path(file) }, { file: { content: repo.read(file), startLine: 1 } }),
    write(file, content) {
      const originalFile = existsSync(repo.path(file)) ? repo.read(file) : null;
      const structuredPatch = originalFile === null ? [] : structuredDiff(originalFile, content);
      tool('Write', { file_path: repo.write(file, content), content }, { originalFile, structuredPatch });
    },
    edit: (file, from, to) => session.write(file, repo.read(file).replace(from, to)),
    run: (command, error) => tool('Bash', { command }, error ? `Error: ${error}` : { stdout: '' }, error),
    /** Claude Code's shell keeps its folder, and reports the new one with the command's result. */
    cd(folder) {
      cwd = repo.path(folder);
      session.run(`cd ${cwd}`);
    },
    stop(text) {
      session.say(text);
      return hook('Stop', { last_assistant_message: text, stop_hook_active: false });
    },
    /** A whole turn. Returns what its prompt was told. */
    turn(prompt, answer, work = () => {}) {
      const advice = session.prompt(prompt);
      work(session);
      session.stop(answer);
      return advice;
    },
  };
  return session;
}

export const CART = `export const tax = 0.1;

export function total(items) {
  const net = items.reduce((sum, item) => sum + item.price, 0);
  return Math.round(net * (1 + tax));
}
`;

/** The turn that most tests start from. */
export function raiseTax(repo, options) {
  const session = hookedSession(repo, options);
  session.turn('Raise the tax to 0.2', 'Raised the tax to 0.2 because the rate changed in January.', () => {
    session.read('src/cart.js');
    session.edit('src/cart.js', '0.1', '0.2');
  });
  return session;
}

export const storedMemories = (repo, ...flags) => JSON.parse(repo.grov('status', '--json', ...flags));
