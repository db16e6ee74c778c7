// Models send numbers as text, null for what they mean to leave out, and JSON inside a JSON string. A value is
// converted only where the schema rules it out as it stands, so text stays text wherever text is allowed.
import { asArray, asObject, isObject, type JsonObject, tryParse } from '../base/json';

/** The keys under which a model wraps all its arguments. */
const WRAPPERS = ['arguments', 'args', 'input', 'parameters'];
const DECIMAL = /^[+-]?\d+(\.\d+)?$/;

/** What is inside text that was encoded as JSON, however many times. Other values are returned as they are. */
export function decodeJson(value: unknown): unknown {
  const inner = typeof value === 'string' ? tryParse(value) : undefined;
  return inner === undefined ? value : decodeJson(inner);
}

const typeOf = (value: unknown) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);

/** The schemas of which a value must fit one, each with a single `type` or none. */
function alternatives(schema: JsonObject): JsonObject[] {
  const branches = asArray(schema.anyOf ?? schema.oneOf);
  if (schema.type === undefined && branches.length > 0) return branches.map(asObject).flatMap(alternatives);
  const types = [schema.type, schema.nullable === true ? 'null' : []].flat();
  return types.map((type) => ({ ...schema, type: type === 'integer' ? 'number' : type }));
}

const allows = (schema: JsonObject, value: unknown) =>
  alternatives(schema).filter(({ type }) => type === undefined || type === typeOf(value));

/** Each returns undefined for text that does not stand for its type. */
const FROM_TEXT: Record<string, (text: string) => unknown> = {
  number(text) {
    const number = DECIMAL.test(text.trim()) ? Number(text) : decodeJson(text);
    // A long id would lose its last digits.
    return typeof number === 'number' && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : undefined;
  },
  boolean: (text) => decodeJson(text.toLowerCase()),
  object: decodeJson,
  array(text) {
    const list = decodeJson(text);
    if (Array.isArray(list)) return list;
    // A list that was cut off or badly quoted is not one item.
    return /^\s*\[\s*["'{]/.test(text) ? undefined : [text];
  },
};

function fitValue(schema: JsonObject, value: unknown): unknown {
  const [fitting, other] = allows(schema, value);
  if (fitting) {
    if (other) return value;
    if (Array.isArray(value)) return value.map((item) => fitValue(asObject(fitting.items), item));
    return isObject(value) ? fitFields(fitting, value) : value;
  }
  if (typeof value !== 'string') return value;
  for (const { type } of alternatives(schema)) {
    const converted = Object.hasOwn(FROM_TEXT, String(type)) ? FROM_TEXT[String(type)]?.(value) : undefined;
    if (converted !== undefined && typeOf(converted) === type) return fitValue(schema, converted);
  }
  return value;
}

function fitFields({ properties, required }: JsonObject, fields: JsonObject): JsonObject {
  const entries = Object.entries(fields).flatMap(([name, value]) => {
    const schema = asObject(asObject(properties)[name]);
    const isBlank = value === null || value === '' || value === 'null';
    const isLeftOut = isBlank && allows(schema, value).length === 0 && !asArray(required).includes(name);
    return isLeftOut ? [] : [[name, fitValue(schema, value)]];
  });
  return Object.fromEntries(entries);
}

function unwrap(schema: JsonObject, input: JsonObject): JsonObject {
  const isField = (name: string) => Object.hasOwn(asObject(schema.properties), name);
  const [key = '', other] = Object.keys(input);
  if (other !== undefined || !WRAPPERS.includes(key) || isField(key)) return input;
  const inner = asObject(decodeJson(input[key]));
  return Object.keys(inner).some(isField) ? inner : input;
}

/** A tool's arguments as the model meant them. What cannot be understood is left for the tool to refuse. */
export function understandInput(schema: JsonObject, given: unknown): unknown {
  const input = decodeJson(given) ?? {};
  return isObject(input) ? fitFields(schema, unwrap(schema, input)) : input;
}
