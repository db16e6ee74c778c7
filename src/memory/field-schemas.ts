// Turns declared fields into zod schemas, for memories that arrive from outside: in an import, or from a team.
import * as z from 'zod';
import type { Field, Fields, FieldValue, ValueTypes } from './fields';
import { block, range } from './pins/pin-schema';

type ValueSchemas = { [Type in keyof ValueTypes]: z.ZodType<ValueTypes[Type]> };

/** The values that an import, which is lenient, and the team protocol, which is strict, each check in their own way. */
export type SourceSchemas = Omit<ValueSchemas, 'flag' | 'lineRanges' | 'pins'>;

type FieldSchemas<F> = {
  -readonly [Name in keyof F]: F[Name] extends { optional: true }
    ? z.ZodOptional<z.ZodType<FieldValue<F[Name]>>>
    : z.ZodType<FieldValue<F[Name]>>;
};

export function objectSchema<F extends Fields>(fields: F, source: SourceSchemas): z.ZodObject<FieldSchemas<F>> {
  const values: ValueSchemas = {
    ...source,
    flag: z.boolean(),
    lineRanges: z.array(range),
    pins: z.array(z.object({ path: source.path, deleted: z.boolean().optional(), blocks: z.array(block) })),
  };
  function valueSchema(field: Field): z.ZodType {
    if ('oneOf' in field) return z.enum(field.oneOf);
    return 'listOf' in field ? z.array(objectSchema(field.listOf, source)) : values[field.type];
  }
  const shape = Object.entries(fields).map(([name, field]) => [
    name,
    field.optional ? valueSchema(field).optional() : valueSchema(field),
  ]);
  return z.object(Object.fromEntries(shape) as FieldSchemas<F>);
}

type SharedFields<F> = { [Name in keyof F as F[Name] extends { shared: true } ? Name : never]: F[Name] };

export const sharedFields = <F extends Fields>(fields: F) =>
  Object.fromEntries(Object.entries(fields).filter(([, { shared }]) => shared)) as SharedFields<F>;
