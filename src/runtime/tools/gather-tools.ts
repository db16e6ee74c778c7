import type { Approvals } from '../approvals/approvals';
import type { Cleanup } from '../cleanups';
import type { GroveConnection } from '../host';
import type { AgentEvent, SessionOptions } from '../options';
import type { Pages } from '../paging/pages';
import { ToolList } from '../tool-list';
import { fileTools } from './file-tools';
import { pageTools } from './page-tools';
import { searchTools } from './search-tools';
import { openShell } from './shell';
import { shellTools } from './shell-tool';
import type { AgentTool } from './tool';
import { NO_PROJECT, type Workspace } from './workspace';

interface Sources {
  options: SessionOptions;
  approvals: Approvals;
  workspace: Workspace;
  pages: Pages;
  host: GroveConnection;
  emit(event: AgentEvent): void;
}

/** The session's tools, in a fixed order so that the prompt cache matches. Adds to `cleanups`. */
export async function gatherTools({ options, approvals, workspace, pages, host, emit }: Sources, cleanups: Cleanup[]) {
  const { env, mcpConfigs = [] } = options;
  const notice = (text: string) => emit({ type: 'notice', text });
  const tools: AgentTool[] = [
    ...fileTools(workspace, pages.run),
    ...searchTools(workspace),
    ...pageTools(pages),
    ...host.tools,
  ];
  if (workspace.roots.length === 0) notice(NO_PROJECT);
  if (options.bash || approvals.needsShell) {
    const settings = host.grove.settings();
    const unattended = approvals.isUnattended;
    const shell = await openShell(workspace, {
      env: { ...env, GRO_SESSION_ID: pages.run.id },
      variables: settings['sandbox.env'],
      sandbox: options.sandbox ?? true,
      network:
        options.network ??
        (settings['sandbox.network'] === 'approved' ? !unattended : settings['sandbox.network'] === 'on'),
      unattended,
      notice,
    });
    cleanups.push(shell.close);
    tools.push(...shellTools(shell, workspace));
  }
  let { servers } = options;
  if (!servers && mcpConfigs.length > 0) {
    const connected = await (await import('./mcp-tools')).connectServers(mcpConfigs, workspace.cwd, env, notice);
    cleanups.push(connected.close);
    servers = connected;
  }
  // The caller's own tool replaces one of the same name.
  const own = new Map([...tools, ...(options.tools ?? [])].map((tool) => [tool.name, tool]));
  return new ToolList([...own.values()], servers, notice);
}
