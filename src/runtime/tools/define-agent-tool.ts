import type * as z from 'zod';
import { toolInput } from '../../tools/tool';
import type { AgentTool } from './tool';

export type ParsedInput<Shape extends z.ZodRawShape> = z.infer<z.ZodObject<Shape>>;

/** A tool whose input is checked against these fields. */
export function defineAgentTool<Shape extends z.ZodRawShape>(
  tool: Omit<AgentTool<ParsedInput<Shape>>, 'inputSchema'> & { input: Shape },
): AgentTool {
  const { input, preview, run, ...about } = tool;
  const { inputSchema, check } = toolInput(input);
  return {
    ...about,
    inputSchema,
    preview: preview && ((given) => preview(check(given))),
    run: (given, limits) => run(check(given), limits),
  };
}
