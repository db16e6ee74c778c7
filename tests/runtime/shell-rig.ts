import { onTestFinished } from 'vitest';
import { openShell } from '../../src/runtime/tools/shell';
import { shellTools } from '../../src/runtime/tools/shell-tool';
import { openWorkspace } from '../../src/runtime/tools/workspace';

export const limits = { signal: new AbortController().signal, tokens: Infinity };

/** The shell's tools in a folder, with no model: by default as with `-y`. */
export async function shellIn({ dir, env: base }, { env: more = {}, addDirs = [], ...options } = {}) {
  const env = { ...base, ...more };
  const workspace = openWorkspace(dir, env, addDirs);
  const notices = [];
  const defaults = { variables: [], sandbox: true, network: false, unattended: true };
  const shell = await openShell(workspace, { env, ...defaults, notice: (text) => notices.push(text), ...options });
  onTestFinished(shell.close);
  const [bash, job] = shellTools(shell, workspace);
  return {
    workspace,
    notices,
    bash,
    close: shell.close,
    run: async (command, input = {}) => (await bash.run({ command, ...input }, limits)).text,
    job: (input) => job.run(input, limits),
  };
}
