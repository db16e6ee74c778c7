// The older grov pointed hosts at its proxy. With that proxy gone, a host retries for minutes and then gives up.
import { asObject } from '../base/json';
import { type ConfigFormat, valueAt } from '../hosts/install/format';

export const OLDER_PROXY_URL = 'http://127.0.0.1:8080';

/** Takes the older grov's base URL out of a config. Any other text comes back as it is. */
export type BaseUrlRemover = (format: ConfigFormat, text: string) => string;

/** Removes a key, and its container if that leaves it empty, as the older grov did. */
function removeKey(format: ConfigFormat, text: string, container: string, key: string): string {
  const isAlone = Object.keys(asObject(valueAt(format.parse(text), [container]))).length === 1;
  return format.remove(text, isAlone ? [container] : [container, key]);
}

export const removeClaudeBaseUrl: BaseUrlRemover = (format, text) =>
  valueAt(format.parse(text), ['env', 'ANTHROPIC_BASE_URL']) === OLDER_PROXY_URL
    ? removeKey(format, text, 'env', 'ANTHROPIC_BASE_URL')
    : text;

export const removeCodexBaseUrl: BaseUrlRemover = (format, text) => {
  const config = asObject(format.parse(text));
  if (valueAt(config, ['model_providers', 'grov', 'base_url']) !== `${OLDER_PROXY_URL}/v1`) return text;
  // Codex refuses a config in which a profile names a provider that is not there.
  if (Object.values(asObject(config.profiles)).some((profile) => asObject(profile).model_provider === 'grov'))
    return text;
  const original = config._grov_original_provider;
  let edited = removeKey(format, text, 'model_providers', 'grov');
  if (original) edited = format.remove(edited, ['_grov_original_provider']);
  if (config.model_provider !== 'grov') return edited;
  return original ? format.set(edited, ['model_provider'], original) : format.remove(edited, ['model_provider']);
};
