import { mapStrings, redact } from '../base/redact';
import type { Field } from './fields';
import { MEMORY_FIELDS, type Memory } from './memory';

const holdsFreeText = (field: Field): boolean =>
  'listOf' in field
    ? Object.values(field.listOf).some(holdsFreeText)
    : 'type' in field && (field.type === 'text' || field.type === 'texts');

const FREE_TEXT_FIELDS = new Set(
  Object.entries(MEMORY_FIELDS).flatMap(([name, field]) => (holdsFreeText(field) ? name : [])),
);

/**
 * A copy whose free text is redacted. A stored memory needs this again before it leaves, since the release that stored
 * it may have known fewer secrets.
 */
export async function redactMemory<Fields extends { [Name in keyof Memory]?: unknown }>(
  memory: Fields,
): Promise<Fields> {
  // The same sentence is often the title, the goal and a conclusion.
  const known = new Map<string, Promise<string>>();
  function redactOnce(text: string): Promise<string> {
    const safe = known.get(text) ?? redact(text);
    known.set(text, safe);
    return safe;
  }
  const texts = Object.entries(memory).filter(([name]) => FREE_TEXT_FIELDS.has(name));
  return { ...memory, ...(await mapStrings(Object.fromEntries(texts), redactOnce)) };
}
