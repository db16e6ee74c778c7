import { asObject, type JsonObject } from '../../base/json';

const REMARKS = ['description', 'explanation', 'justification', 'reason', 'comment'];

/** Leaves out the arguments that a model added to explain its call, unless the tool's schema has them. */
export function withoutRemarks(input: JsonObject, schema: JsonObject): JsonObject {
  const isRemark = (name: string) =>
    REMARKS.includes(name) && !Object.hasOwn(asObject(schema.properties ?? input), name);
  return Object.fromEntries(Object.entries(input).filter(([name]) => !isRemark(name)));
}
