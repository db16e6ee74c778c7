// What the providers refuse in a tool's definition, and in an image.
import { demand } from './wire.mjs';

const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];
const CHOICES = ['anyOf', 'oneOf', 'allOf'];

/** A schema and all those inside it. */
function subschemas(schema) {
  if (!(schema instanceof Object)) return [];
  const inner = [
    ...['properties', '$defs', 'definitions'].flatMap((key) => Object.values(schema[key] ?? {})),
    ...[...CHOICES, 'items', 'prefixItems', 'additionalProperties'].flatMap((key) => schema[key] ?? []),
  ];
  return [schema, ...inner.flatMap(subschemas)];
}

/** The ways in which servers most often break JSON Schema 2020-12. */
const isValid = (root) =>
  subschemas(root).every(
    ({ type = [], required = [], items, exclusiveMinimum = 0, exclusiveMaximum = 0 }) =>
      [type].flat().every((name) => TYPES.includes(name)) &&
      Array.isArray(required) &&
      !Array.isArray(items) &&
      [exclusiveMinimum, exclusiveMaximum].every((bound) => typeof bound === 'number'),
  );

export function checkAnthropicTools(tools = []) {
  for (const [at, { input_schema: schema }] of tools.entries()) {
    if (!schema) continue;
    const path = `tools.${at}.custom.input_schema`;
    demand(schema.type === 'object', `${path}.type: Input should be 'object'`);
    demand(
      !CHOICES.some((key) => key in schema),
      `${path}: input_schema does not support oneOf, allOf, or anyOf at the top level`,
    );
    demand(
      Object.keys(schema.properties ?? {}).every((name) => /^[\w.-]{1,64}$/.test(name)),
      `${path}.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'`,
    );
    demand(isValid(schema), `${path}: JSON schema is invalid. It must match JSON Schema draft 2020-12`);
  }
}

/** `functions` are the definitions, each with its `name` and `parameters`. */
export function checkOpenaiTools(functions, most = 128) {
  demand(functions.length <= most, `Invalid 'tools': array too long. Expected an array with maximum length ${most}.`);
  for (const [at, { name, parameters: schema }] of functions.entries()) {
    demand(/^[\w-]{1,64}$/.test(name), `Invalid 'tools[${at}].name': string does not match pattern.`);
    if (!schema) continue;
    const invalid = `Invalid schema for function '${name}'`;
    demand(
      schema.type === 'object' && ![...CHOICES, 'enum', 'not'].some((key) => key in schema),
      `${invalid}: schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.`,
    );
    demand(schema.properties, `${invalid}: In context=(), object schema missing properties.`);
    demand(isValid(schema), `${invalid}: it is not valid under any of the given schemas.`);
    for (const { type, items } of subschemas(schema))
      demand(![type].flat().includes('array') || items, `${invalid}: array schema missing items.`);
  }
}

export function checkGeminiTools(tools = []) {
  const functions = tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations);
  demand(functions.length <= 512, 'At most 512 function declarations can be specified.');
  for (const [at, { name, parameters }] of functions.entries()) {
    const path = `GenerateContentRequest.tools[0].function_declarations[${at}]`;
    demand(/^[a-zA-Z_][\w.:-]{0,63}$/.test(name), `${path}.name: Invalid function name.`);
    for (const { type, anyOf, items, properties, required = [], enum: values = [], $ref } of subschemas(parameters)) {
      const kind = String(type).toLowerCase();
      const check = (condition, fault) => demand(condition, `${path}.parameters: ${fault}`);
      check(!$ref, 'Unknown name "$ref"');
      check(anyOf || TYPES.includes(kind), "schema didn't specify the schema type field");
      check(!anyOf || !(type || items || properties), 'when using any_of, it must be the only field set');
      check((kind === 'array') === Boolean(items) && !Array.isArray(items), 'items: missing field');
      check(kind === 'object' || !properties, 'properties: only allowed for OBJECT type');
      check(Array.isArray(required) && required.every((key) => properties?.[key]), 'required: property is not defined');
      check(
        values.every((value) => value && typeof value === 'string'),
        'enum: must be strings, and not empty',
      );
    }
  }
}

const SIGNATURES = { 'image/png': 'iVBOR', 'image/jpeg': '/9j/', 'image/gif': 'R0lGOD', 'image/webp': 'UklGR' };

/** The inline images of a request to any of the APIs, as `{ type, data }`. */
export function imagesIn(value) {
  if (typeof value === 'string') {
    const [start, type] = /^data:(image\/\w+);base64,/.exec(value) ?? [];
    return start ? [{ type, data: value.slice(start.length) }] : [];
  }
  if (!(value instanceof Object)) return [];
  const type = value.media_type ?? value.mimeType;
  return type?.startsWith?.('image/') && value.data
    ? [{ type, data: value.data }]
    : Object.values(value).flatMap(imagesIn);
}

export function checkImages(prompt, types = Object.keys(SIGNATURES)) {
  for (const { type, data } of imagesIn(prompt)) {
    demand(types.includes(type), `The model does not support an image of the type ${type}.`);
    demand(data.startsWith(SIGNATURES[type]), `Image does not match the provided media type ${type}`);
  }
}
