import type { Cleanup } from '../cleanups';
import type { GroveConnection } from '../host';
import type { AgentEvent, AgentOptions } from '../options';
import type { Pages } from '../paging/pages';
import { fileTools } from './file-tools';
import { pageTools } from './page-tools';
import { searchTools } from './search-tools';
import { openShell } from './shell-tool';
import type { AgentTool } from './tool';
import type { Workspace } from './workspace';

interface Sources {
  options: AgentOptions;
  workspace: Workspace;
  pages: Pages;
  host: GroveConnection;
  emit(event: AgentEvent): void;
}

/** The session's tools, in a fixed order so that the prompt cache matches. Adds to `cleanups`. */
export async function gatherTools({ options, workspace, pages, host, emit }: Sources, cleanups: Cleanup[]) {
  const { env, mcpConfigs = [] } = options;
  const notice = (text: string) => emit({ type: 'notice', text });
  const tools: AgentTool[] = [...fileTools(workspace), ...searchTools(workspace), ...pageTools(pages), ...host.tools];
  if (options.bash) {
    const shell = openShell(workspace, { ...env, GRO_SESSION_ID: pages.run.id }, options.sandbox ?? true);
    cleanups.push(shell.close);
    tools.push(shell.tool);
    if (shell.unconfined) notice(`The shell runs with no sandbox: ${shell.unconfined}.`);
  }
  if (mcpConfigs.length > 0) {
    const servers = await (await import('./mcp-tools')).connectServers(mcpConfigs, workspace.cwd, env, notice);
    cleanups.push(servers.close);
    tools.push(...servers.tools);
  }
  // The caller's own tool replaces one of the same name.
  return [...new Map([...tools, ...(options.tools ?? [])].map((tool) => [tool.name, tool])).values()];
}
