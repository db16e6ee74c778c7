import * as z from 'zod';
import type { Grove } from '../session/grove';
import { understandInput } from './loose-input';

/** Who is calling, as far as the adapter can tell. */
export interface ToolContext {
  grove: Grove;
  cwd: string;
  host?: string;
  session?: string;
  signal?: AbortSignal;
  /**
   * Defers work, such as marking messages read, until the agent has the result. The work is dropped if it never gets
   * it. Without this callback, the work runs at once.
   */
  afterDelivery?(work: () => void): void;
}

/** A tool for an agent, the same through MCP and in gro. */
export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema. */
  inputSchema: { type: 'object'; [keyword: string]: unknown };
  readOnly: boolean;
  /** Checks the input first. An error's message is meant for the model. */
  run(context: ToolContext, input: unknown): Promise<string>;
}

interface ToolDefinition<Shape extends z.ZodRawShape> extends Pick<Tool, 'name' | 'description' | 'readOnly'> {
  input: Shape;
  run(context: ToolContext, input: z.infer<z.ZodObject<Shape>>): Promise<string> | string;
}

/** A tool's input: its JSON Schema for the model, and the check of what the model sends. */
export function toolInput<Shape extends z.ZodRawShape>(shape: Shape) {
  const schema = z.object(shape);
  const { $schema, ...inputSchema } = z.toJSONSchema(schema, { io: 'input' });
  return {
    inputSchema: { ...inputSchema, type: 'object' as const },
    check(given: unknown) {
      const parsed = schema.safeParse(understandInput(inputSchema, given));
      if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
      return parsed.data;
    },
  };
}

export function defineTool<Shape extends z.ZodRawShape>({ input, run, ...about }: ToolDefinition<Shape>): Tool {
  const { inputSchema, check } = toolInput(input);
  return { ...about, inputSchema, run: async (context, given) => run(context, check(given)) };
}
