// Made-up sessions, and a branch that holds them as the Entire CLI writes it.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { posix, win32 } from 'node:path';

export const BRANCH = 'entire/checkpoints/v1';

/** A Claude Code transcript that begins in `cwd`, which may be a Windows path. Each row takes a second. */
export function claudeSession(cwd, start = '2026-03-01T10:00Z') {
  const { resolve } = cwd.includes('\\') ? win32 : posix;
  const id = randomUUID();
  const lines = [];
  let folder = cwd;

  function addRow(fields) {
    const timestamp = new Date(Date.parse(start) + 1000 * lines.length).toISOString();
    lines.push(
      JSON.stringify({ parentUuid: null, cwd: folder, sessionId: id, uuid: randomUUID(), timestamp, ...fields }),
    );
  }

  function agent(add) {
    function call(name, input, content = 'Done.', toolUseResult = undefined) {
      const callId = `toolu_${lines.length}`;
      add({ type: 'assistant', message: { content: [{ type: 'tool_use', id: callId, name, input }] } });
      add({
        type: 'user',
        message: { content: [{ type: 'tool_result', tool_use_id: callId, content }] },
        toolUseResult,
      });
    }
    return {
      call,
      say: (text) => add({ type: 'assistant', message: { content: [{ type: 'text', text }] } }),
      read: (file, text) => call('Read', { file_path: resolve(folder, file) }, `1\t${text}`),
      /** Replaces the file's first line. */
      edit: (file, from, to) =>
        call('Edit', { file_path: resolve(folder, file), old_string: from, new_string: to }, 'Done.', {
          structuredPatch: [{ newStart: 1, lines: [`-${from}`, `+${to}`] }],
        }),
    };
  }

  const main = agent(addRow);
  return {
    ...main,
    id,
    text: () => lines.map((line) => `${line}\n`).join(''),
    prompt: (content) => addRow({ type: 'user', message: { content } }),
    cd(path) {
      folder = resolve(folder, path);
    },
    /** It is still at work when the transcript ends, so its call has no result. */
    runningSubagent(work, agentId = 'a1') {
      const parentToolUseID = `toolu_${lines.length}`;
      addRow({ type: 'assistant', message: { content: [{ type: 'tool_use', id: parentToolUseID, name: 'Task' }] } });
      const data = { type: 'agent_progress', agentId };
      work(agent((message) => addRow({ type: 'progress', parentToolUseID, data: { ...data, message } })));
    },
    /** Its rows are only in the parent's progress rows. */
    subagent(work, agentId = 'a1') {
      work(agent((message) => addRow({ type: 'progress', data: { type: 'agent_progress', agentId, message } })));
      main.call('Task', { prompt: 'Look into it.' }, 'Done.', { status: 'completed', agentId, content: [] });
    },
  };
}

/**
 * Commits a checkpoint for each `{ session, text?, files?, committed?, author?, id? }`. `files` are the files of the
 * session's folder, in place of `full.jsonl` with `text`; `committed` are those of the code's commit.
 */
export function checkpointBranch(repo, checkpoints, ref = `refs/heads/${BRANCH}`) {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const parent = repo.git('for-each-ref', '--format=from %(objectname)', ref);
  const commits = checkpoints.map((checkpoint, index) => {
    const { session, author = 'ann', committed = [], id = randomUUID().replaceAll('-', '').slice(0, 12) } = checkpoint;
    const files = {
      'metadata.json': JSON.stringify({ session_id: session.id, files_touched: committed }),
      ...(checkpoint.files ?? { 'full.jsonl': checkpoint.text ?? session.text() }),
    };
    return [
      `commit ${ref}\ncommitter ${author} <${author.replace(' ', '.')}@example.com> ${1_772_000_000 + index} +0000\n`,
      data(`Checkpoint: ${id}\n\nEntire-Session: ${session.id}`),
      index === 0 && parent ? `${parent}\n` : '',
      ...Object.entries(files).map(
        ([name, text]) => `M 644 inline ${id.slice(0, 2)}/${id.slice(2)}/0/${name}\n${data(text)}`,
      ),
    ].join('');
  });
  execFileSync('git', ['fast-import', '--quiet'], { cwd: repo.dir, env: repo.env, input: commits.join('') });
}
