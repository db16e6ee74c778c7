// Pins as they arrive from outside: in an import, or from a team.
import * as z from 'zod';
import type { Mark, Neighbour, ScopeEntry, Statement, TokenSpan } from './pin';

export const range = z.tuple([z.int(), z.int()]);

// One check in place of a schema for each number, since a memory has dozens of these.
const isNumbers = (value: unknown, length: number): value is number[] =>
  Array.isArray(value) && value.length >= length && value.every(Number.isSafeInteger);
const numbers = <Tuple>(length: number, what: string, least = Number.NEGATIVE_INFINITY) =>
  z.custom<Tuple>((value) => isNumbers(value, length) && (value[0] ?? 0) >= least, `must be ${what}, as whole numbers`);

const span = numbers<TokenSpan>(3, 'a length, a hash and a count', 1);
const mark = numbers<Mark>(2, 'a hash and a scope');

export const block = z.object({
  lines: range.optional(),
  whole: span.optional(),
  parts: z.array(span),
  absent: z.array(span),
  removed: z.array(z.int()),
  commented: z.array(z.tuple([z.int(), z.int()])).optional(),
  indents: z.array(z.tuple([z.int(), z.int(), z.int(), z.int(), z.int()])).optional(),
  marks: z.array(mark).optional(),
  wholeMark: mark.optional(),
  scopes: z.array(numbers<ScopeEntry>(2, 'a hash and a scope')).optional(),
  statements: z.array(numbers<Statement>(5, 'a length, two hashes, a scope and a count', 1)).optional(),
  neighbours: z.array(numbers<Neighbour>(4, 'a length, a hash, a scope and a side', 1)).optional(),
});
