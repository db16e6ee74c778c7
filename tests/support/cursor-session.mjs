// Plays Cursor's part without the client. Cursor keeps no transcript, so its hooks are all that Grove learns from.
import { randomUUID } from 'node:crypto';

/** The payloads of one turn that changes a file, in order. */
export function cursorTurn(repo, conversation, { prompt, answer, file, from, to }) {
  const common = { conversation_id: conversation, workspace_roots: [repo.dir], generation_id: randomUUID() };
  const payload = (hook_event_name, fields) => ({ ...common, hook_event_name, ...fields });
  const tool_input = { command: 'npm run check' };
  return [
    payload('beforeSubmitPrompt', { prompt }),
    payload('postToolUseFailure', { tool_name: 'Shell', tool_input, error_message: 'Error: no config' }),
    payload('afterFileEdit', { file_path: repo.path(file), edits: [{ old_string: from, new_string: to }] }),
    payload('postToolUse', { tool_name: 'Shell', tool_input: { command: 'npm run check -- --ci' } }),
    payload('afterAgentResponse', { text: answer }),
    payload('stop', { status: 'completed', loop_count: 0 }),
  ];
}

/** Makes the edit that a payload reports, if it reports one. Returns the options with which to run its hook. */
export function prepareHook(repo, payload, env) {
  for (const { old_string, new_string } of payload.edits ?? [])
    repo.write(payload.file_path, repo.read(payload.file_path).replace(old_string, new_string));
  return { input: JSON.stringify(payload), env };
}

export function fireCursor(repo, payload, env) {
  const { status, stderr } = repo.run('hook', ['cursor'], prepareHook(repo, payload, env));
  if (status !== 0 || stderr) throw new Error(`The ${payload.hook_event_name} hook exited with ${status}: ${stderr}`);
}
