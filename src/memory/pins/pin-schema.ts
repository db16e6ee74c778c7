// Pins as they arrive from outside: in an import, or from a team.
import * as z from 'zod';
import type { TokenSpan } from './pin';

export const range = z.tuple([z.int(), z.int()]);

// One check in place of a schema for each number, since a memory has dozens of these.
const span = z.custom<TokenSpan>(
  (value) => Array.isArray(value) && value.length >= 3 && value.every(Number.isSafeInteger) && value[0] >= 1,
  'must be a length, a hash and a count, as whole numbers',
);

export const block = z.object({
  lines: range.optional(),
  whole: span.optional(),
  parts: z.array(span),
  absent: z.array(span),
  removed: z.array(z.int()),
  commented: z.array(z.tuple([z.int(), z.int()])).optional(),
  indents: z.array(z.tuple([z.int(), z.int(), z.int(), z.int(), z.int()])).optional(),
});
