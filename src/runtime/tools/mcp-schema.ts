// Rewrites a server's input schema in the part of JSON Schema that every provider takes, since one schema that a
// provider refuses fails every request. The result may allow more than the original: the server checks its own input.
import { unescape as unescapeUri } from 'node:querystring';
import { asArray, asObject, asString, isObject, type JsonObject } from '../../base/json';

type Schema = Record<string, unknown>;

export interface AdaptedSchema {
  schema: JsonObject;
  /** Gives the arguments their names in the server's schema again. */
  restore(input: JsonObject): JsonObject;
}

const MAX_SCHEMA_CHARACTERS = 50_000;
const MAX_NODES = 2000;
const MAX_COMBINATIONS = 16;
const MAX_DEPTH = 24;
/** How many `$ref`s deep to expand. A schema that comes out too large is tried with the next. */
const REFERENCE_DEPTHS = [8, 4, 2, 1];

const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];
const TYPE_ALIASES = new Map(
  Object.entries({ str: 'string', float: 'number', int: 'integer', bool: 'boolean', dict: 'object', list: 'array' }),
);

const isText = (value: unknown) => typeof value === 'string';
const isNumber = (value: unknown) => typeof value === 'number';
const isCount = (value: unknown) => Number.isSafeInteger(value) && Number(value) >= 0;

/** Providers compile patterns with engines that have no lookaround, back-references or Unicode classes. */
function isPortablePattern(value: unknown): boolean {
  if (typeof value !== 'string' || /\(\?[=!<]|\\[1-9pPku]/.test(value)) return false;
  try {
    return Boolean(new RegExp(value, 'u'));
  } catch {
    return false;
  }
}

/** The keywords that are copied as they are, if their value is valid. */
const KEYWORDS: Readonly<Record<string, (value: unknown) => boolean>> = {
  description: isText,
  format: isText,
  pattern: isPortablePattern,
  default: (value) => value !== undefined,
  examples: Array.isArray,
  minimum: isNumber,
  maximum: isNumber,
  exclusiveMinimum: isNumber,
  exclusiveMaximum: isNumber,
  multipleOf: (value) => isNumber(value) && value > 0,
  minLength: isCount,
  maxLength: isCount,
  minItems: isCount,
  maxItems: isCount,
  uniqueItems: (value) => typeof value === 'boolean',
};

const distinct = <Value>(values: readonly Value[]): Value[] => [
  ...new Map(values.map((value) => [JSON.stringify(value), value])).values(),
];
const propertiesIn = (schema: JsonObject) => Object.entries(asObject(schema.properties));
const requiredIn = (schema: JsonObject) => asArray(schema.required).filter(isText);
const typesIn = (schema: JsonObject) => [schema.type ?? []].flat();

function anyOf(choices: readonly Schema[]): Schema {
  const all = distinct(choices);
  return all.length > 1 ? { anyOf: all } : (all[0] ?? {});
}

/** Approximates `allOf`: properties and required names add up, and for another keyword the later schema wins. */
function merge(first: Schema, second: Schema): Schema {
  const merged = { ...first, ...second };
  if (first.properties && second.properties) {
    const properties = new Map(propertiesIn(first));
    for (const [name, schema] of propertiesIn(second))
      properties.set(name, merge(asObject(properties.get(name)), asObject(schema)));
    merged.properties = Object.fromEntries(properties);
  }
  if (first.anyOf && second.anyOf) {
    const [these, those] = [asArray(first.anyOf).map(asObject), asArray(second.anyOf).map(asObject)];
    merged.anyOf =
      these.length * those.length > MAX_COMBINATIONS
        ? [...these, ...those]
        : these.flatMap((one) => those.map((other) => merge(one, other)));
  }
  if (merged.required) merged.required = distinct([...requiredIn(first), ...requiredIn(second)]);
  return merged;
}

/** Undefined for a reference to another document, which is never fetched. */
function lookUp(root: JsonObject, reference: string): unknown {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  const keys = unescapeUri(reference).split('/').slice(1);
  return keys.reduce<unknown>(
    (node, key) => (node as Schema | undefined)?.[key.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
}

function knownTypes(node: JsonObject): string[] {
  const named = typesIn(node).map((type) => String(type).toLowerCase());
  const types = named.map((type) => TYPE_ALIASES.get(type) ?? type).filter((type) => TYPES.includes(type));
  if (types.length === 0 && node.properties) types.push('object');
  if (types.length === 0 && (node.items || node.prefixItems)) types.push('array');
  return distinct(types.length > 0 && node.nullable === true ? [...types, 'null'] : types);
}

/** Expands references and `allOf`, and keeps only valid keywords. Undefined if the result is too large. */
function simplify(root: JsonObject, referenceDepth: number): Schema | undefined {
  let nodes = 0;
  function visit(given: unknown, references: readonly string[], depth: number): Schema {
    if (++nodes > MAX_NODES || !isObject(given)) return {};
    const child = (node: unknown) => visit(node, references, depth + 1);
    const schema: Schema = {};
    const types = knownTypes(given);
    if (types.length > 0) schema.type = types.length > 1 ? types : types[0];
    for (const [key, isValid] of Object.entries(KEYWORDS)) if (isValid(given[key])) schema[key] = given[key];
    // In a list of constants, each one's title is all that says what it means.
    if ('const' in given && isText(given.title)) schema.description ??= given.title;
    const values = 'const' in given ? [given.const] : distinct(asArray(given.enum));
    if (values.length > 0) schema.enum = values;
    const node = depth < MAX_DEPTH ? given : {};

    if (types.includes('array')) {
      const positions = [...asArray(node.prefixItems), ...[node.items || []].flat()];
      schema.items = anyOf(positions.map(child));
    }
    if (types.length === 0 || types.includes('object')) {
      // The condition is dropped, but the model must still know of the properties that depend on it.
      const conditional = [node.then, node.else]
        .flatMap((branch) => propertiesIn(asObject(branch)))
        .filter(([name]) => !Object.hasOwn(asObject(node.properties), name));
      const properties = [...propertiesIn(node), ...conditional].filter(([, property]) => property !== false);
      if (node.properties || properties.length > 0)
        schema.properties = Object.fromEntries(properties.map(([key, of]) => [key, child(of)]));
      // Draft 3 marked a property as required in the property itself.
      const marked = properties.flatMap(([name, property]) => (asObject(property).required === true ? name : []));
      const required = distinct([...requiredIn(node), ...marked]);
      if (required.length > 0) schema.required = required;
      const others = Object.values(asObject(node.patternProperties))[0] ?? node.additionalProperties;
      if (others !== undefined) schema.additionalProperties = typeof others === 'boolean' ? others : child(others);
    }
    const choices = [...asArray(node.anyOf), ...asArray(node.oneOf)];
    if (choices.length > 0) schema.anyOf = distinct(choices.map(child));

    const bases = asArray(node.allOf).map(child);
    const reference = asString(node.$ref);
    if (reference) {
      const target = lookUp(root, reference);
      const isCut = references.includes(reference) || references.length >= referenceDepth;
      const outline = { type: knownTypes(asObject(target)), description: asObject(target).description };
      bases.unshift(visit(isCut ? outline : target, [...references, reference], depth + 1));
    }
    const merged = [...bases, schema].reduce(merge);
    // A base's `items` must not be replaced by the empty one that stands in for none.
    const items = [schema, ...bases].find((part) => Object.keys(asObject(part.items)).length > 0)?.items;
    return items ? { ...merged, items } : merged;
  }
  const schema = visit(root, [], 0);
  return nodes <= MAX_NODES && JSON.stringify(schema).length <= MAX_SCHEMA_CHARACTERS ? schema : undefined;
}

const canBeObject = (schema: JsonObject) => !schema.type || typesIn(schema).includes('object');

/** The alternatives that a schema allows, each with what they share. */
function alternatives({ anyOf: choices, ...shared }: Schema): Schema[] {
  if (!canBeObject(shared)) return [];
  if (!choices) return [shared];
  return asArray(choices).flatMap((choice) => alternatives(asObject(choice)).map((own) => merge(shared, own)));
}

/** Anthropic allows 64 letters, digits, `_`, `.` and `-` in an argument's name. */
function portableNames(names: readonly string[]): Map<string, string> {
  const taken = new Set(names);
  return new Map(
    names.map((name) => {
      if (/^[\w.-]{1,64}$/.test(name)) return [name, name];
      const stem = name.replace(/[^\w.-]/g, '_').slice(0, 58) || '_';
      let free = stem;
      for (let count = 2; taken.has(free); count++) free = `${stem}_${count}`;
      taken.add(free);
      return [name, free];
    }),
  );
}

/** Throws, with the reason, for a schema that cannot be adapted. */
export function adaptSchema(given: unknown): AdaptedSchema {
  let simple: Schema | undefined;
  for (const depth of REFERENCE_DEPTHS) simple ??= simplify(asObject(given), depth);
  if (!simple) throw new Error('its input schema is too large');
  // No provider takes a choice at the top, so the alternatives become one object that has the properties of all.
  const forms = alternatives(simple);
  if (forms.length === 0) throw new Error('its input is not an object');
  const declared = forms.flatMap(propertiesIn);
  const names = portableNames(distinct([...declared.map(([name]) => name), ...forms.flatMap(requiredIn)]));
  const properties = [...names].map(([name, portable]) => [
    portable,
    anyOf(declared.filter(([key]) => key === name).map(([, schema]) => asObject(schema))),
  ]);
  const needs = distinct(forms.map((form) => requiredIn(form).map((name) => names.get(name))));
  const required = [...names.values()].filter((name) => needs.every((need) => need.includes(name)));
  const hasChoice = needs.every((need) => need.length > required.length);
  const choice = hasChoice && `Give ${needs.map((need) => `(${need.join(', ')})`).join(' or ')}.`;
  const description = [simple.description, choice].filter(Boolean).join(' ');
  const others = forms.length === 1 ? forms[0]?.additionalProperties : undefined;
  const originals = new Map([...names].map(([name, portable]) => [portable, name]));
  return {
    schema: {
      type: 'object',
      ...(description && { description }),
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
      ...(others !== undefined && { additionalProperties: others }),
    },
    restore: (input) =>
      Object.fromEntries(Object.entries(input).map(([name, value]) => [originals.get(name) ?? name, value])),
  };
}
