/** Past the limit, the entry that was set longest ago is dropped. */
export function setBounded<Value>(map: Map<string, Value>, key: string, value: Value, limit: number): void {
  map.delete(key);
  if (map.set(key, value).size > limit) map.delete(map.keys().next().value ?? key);
}
