import type * as z from 'zod';
import type { JsonObject } from '../../base/json';
import { toolInput } from '../../tools/tool';
import { withoutRemarks } from './remarks';
import type { AgentTool } from './tool';

export type ParsedInput<Shape extends z.ZodRawShape> = z.infer<z.ZodObject<Shape>>;

/** A model may use another agent's argument, such as `append` or `cwd`. Without it, the call would do something else. */
function refuseUnknown(given: JsonObject, known: string[]): void {
  const unknown = Object.keys(given).filter((name) => given[name] && !known.includes(name));
  if (unknown.length > 0)
    throw new Error(`Nothing was done. This tool takes ${known.join(', ')}, and not ${unknown.join(', ')}.`);
}

/** A tool whose input is checked against these fields. */
export function defineAgentTool<Shape extends z.ZodRawShape>(
  tool: Omit<AgentTool<ParsedInput<Shape>>, 'inputSchema'> & { input: Shape },
): AgentTool {
  const { input, preview, run, ...about } = tool;
  const { inputSchema, check } = toolInput(input);
  return {
    ...about,
    inputSchema,
    preview:
      preview &&
      ((given) => {
        refuseUnknown(withoutRemarks(given, inputSchema), Object.keys(input));
        return preview(check(given));
      }),
    run: (given, limits) => run(check(given), limits),
  };
}
