// A host session as chat sees it: the built hooks, and the shell that the host gives its agent.
import { randomUUID } from 'node:crypto';
import { speaker } from './chat.mjs';
import { finished } from './sandbox.mjs';

const VARIABLES = { claude: 'CLAUDE_CODE_SESSION_ID', codex: 'CODEX_THREAD_ID' };

/** `env` is the host's environment, and `fields` go into every payload. */
export function chatSession(repo, { host = 'claude', id = randomUUID(), env = {}, fields: common } = {}) {
  const payload = (name, fields) => ({ session_id: id, cwd: repo.dir, hook_event_name: name, ...common, ...fields });

  function hook(name, fields) {
    const { status, stdout, stderr } = repo.run('hook', [host], { input: JSON.stringify(payload(name, fields)), env });
    if (status !== 0 || stderr) throw new Error(`The ${name} hook exited with ${status}: ${stderr}`);
    const { hookSpecificOutput: specific, reason } = JSON.parse(stdout || '{}');
    return { context: specific?.additionalContext, deny: specific?.permissionDecisionReason, hold: reason };
  }

  const introduction = hook('SessionStart', { source: 'startup' }).context;
  return {
    id,
    introduction,
    name: /You are @(\S+)/.exec(introduction)?.[1],
    payload,
    hook,
    grpvn: speaker(repo, { ...env, [VARIABLES[host]]: id }),
    prompt: (prompt = 'Carry on') => hook('UserPromptSubmit', { prompt }).context,
    toolCall: (fields) => hook('PostToolUse', { tool_name: 'Glob', ...fields }).context,
    /** Why the turn is held, if it is. */
    stop: (continued = false) => hook('Stop', { stop_hook_active: continued }).hold,
    /** Claude Code's `asyncRewake` hook. */
    startWaiter() {
      const child = repo.start('hook', [host, 'wake'], { env: { CLAUDE_CODE_ENTRYPOINT: 'cli', ...env } });
      return { child, done: finished(child, JSON.stringify(payload('Stop'))) };
    },
    /** Replaces whole lines, unless that is denied. Returns what the agent was told first. */
    edit(file, from, to, fields) {
      const before = repo.read(file);
      const path = repo.path(file);
      const lines = [...from.split('\n').map((line) => `-${line}`), ...to.split('\n').map((line) => `+${line}`)];
      const patch = ['*** Begin Patch', `*** Update File: ${file}`, '@@', ...lines, '*** End Patch'].join('\n');
      const call =
        host === 'codex'
          ? { tool_name: 'apply_patch', tool_input: { command: patch }, ...fields }
          : { tool_name: 'Edit', tool_input: { file_path: path, old_string: from, new_string: to }, ...fields };
      const { deny, context } = hook('PreToolUse', call);
      if (deny) return { deny };
      repo.write(file, before.replace(from, to));
      const newStart = before.slice(0, before.indexOf(from)).split('\n').length;
      hook('PostToolUse', {
        ...call,
        tool_response: host === 'codex' ? 'Success' : { structuredPatch: [{ newStart, lines }] },
      });
      return context ? { context } : {};
    },
  };
}
