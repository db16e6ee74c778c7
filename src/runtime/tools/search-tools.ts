import * as z from 'zod';
import { defineAgentTool } from './define-agent-tool';
import { ripgrep } from './ripgrep';
import type { AgentTool } from './tool';
import type { Workspace } from './workspace';

export const searchTools = (workspace: Workspace): AgentTool[] => [
  defineAgentTool({
    name: 'glob',
    description: 'List the files that match a glob, except those git ignores.',
    input: { pattern: z.string(), path: z.string().optional() },
    readOnly: true,
    async run({ pattern, path }, { signal }) {
      return ripgrep(workspace, { flags: ['--files'], path, glob: pattern }, signal);
    },
  }),
  defineAgentTool({
    name: 'grep',
    description: 'Search files for a ripgrep regex; (?i) ignores case. context adds lines around each match.',
    input: {
      pattern: z.string(),
      path: z.string().optional(),
      glob: z.string().optional(),
      context: z.number().optional(),
    },
    readOnly: true,
    async run({ pattern, path, glob, context = 0 }, { signal }) {
      const layout = ['-nH', '--crlf', '--max-columns=400', '--max-columns-preview', '--no-context-separator'];
      const flags = [...layout, `--context=${context}`, `--regexp=${pattern}`];
      return ripgrep(workspace, { flags, path, glob }, signal);
    },
  }),
];
