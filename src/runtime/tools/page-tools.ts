import * as z from 'zod';
import { showImage } from '../images';
import { loadPage, searchPages } from '../paging/look-ups';
import type { Pages } from '../paging/pages';
import { defineAgentTool } from './define-agent-tool';
import type { AgentTool } from './tool';

export const pageTools = (pages: Pages): AgentTool[] => [
  defineAgentTool({
    name: 'page',
    description: 'Read a page of this session: p3, or p3:17 from part 17. No id lists them.',
    input: { id: z.string().optional() },
    readOnly: true,
    run: ({ id }, { tokens }) => (id?.startsWith('img-') ? showImage(pages.run, id) : loadPage(pages, id, tokens - 30)),
  }),
  defineAgentTool({
    name: 'search_pages',
    description: "Search this session's pages.",
    input: { query: z.string() },
    readOnly: true,
    run: ({ query }, { tokens }) => searchPages(pages, query, tokens),
  }),
];
