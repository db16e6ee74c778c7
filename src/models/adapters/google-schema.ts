// Gemini takes a narrower schema than the others: every value has one type, and only the keywords of that type.
import { asArray, asObject, type JsonObject } from '../../base/json';

const ANY_VALUE = ['string', 'number', 'boolean', 'object'];
const FORMATS = ['date-time', 'int32', 'int64', 'float', 'double'];

const typeOfValue = (value: unknown) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);

function withType(schema: JsonObject, type: unknown): JsonObject {
  if (type === 'array') return { type, items: geminiSchema(asObject(schema.items)) };
  if (type === 'object') {
    const properties = Object.entries(asObject(schema.properties));
    const required = asArray(schema.required).filter((name) => properties.some(([key]) => key === name));
    return {
      type,
      properties: Object.fromEntries(properties.map(([name, property]) => [name, geminiSchema(asObject(property))])),
      ...(required.length > 0 && { required }),
    };
  }
  const values = asArray(schema.enum).filter((value) => typeof value === 'string' && value !== '');
  return {
    type,
    ...(type === 'string' && values.length > 0 && { enum: values }),
    ...(FORMATS.includes(String(schema.format)) && { format: schema.format }),
  };
}

export function geminiSchema(given: JsonObject): JsonObject {
  // The adapter resolves these itself.
  if (given.$ref || given.$defs || given.definitions || given.allOf) return given;
  const { anyOf, oneOf, description, ...rest } = given;
  const schema: JsonObject = 'const' in rest ? { ...rest, enum: [rest.const] } : rest;
  const values = asArray(schema.enum);
  const types = [schema.type ?? (values.length > 0 ? [...new Set(values.map(typeOfValue))] : ANY_VALUE)].flat();
  const branches = asArray(anyOf ?? oneOf);
  const choices =
    branches.length > 0
      ? branches.flatMap((branch): JsonObject[] => {
          const properties = { ...asObject(schema.properties), ...asObject(asObject(branch).properties) };
          const choice = geminiSchema({ ...schema, ...asObject(branch), properties });
          return choice.anyOf ? asArray(choice.anyOf).map(asObject) : [choice];
        })
      : types.map((type) => withType(schema, type));
  // Only text can be listed in `enum`, so other values are listed in words.
  const listed = values.some((value) => !value || typeof value !== 'string') && `One of ${JSON.stringify(values)}.`;
  const about = [description, listed].filter(Boolean).join(' ');
  // No keyword may stand beside `anyOf`, so the description goes on the first choice.
  const described = choices.map((choice, at) => (at === 0 && about ? { ...choice, description: about } : choice));
  return described.length > 1 ? { anyOf: described } : (described[0] ?? {});
}
