import { inferProvider, PROVIDERS, providerNamed } from '../models/providers';
import { type Model, resolveModel, siblingModel } from '../models/resolve-model';
import type { ModelCaller } from './model-caller';
import type { RunState } from './run-store';

type SavedModelChoice = RunState['choice'];

export interface Models {
  /** What to store, so that a resumed session goes on in the same way. */
  choice: SavedModelChoice;
  chosen: Model;
  summariser: Model;
}

/** Merges the new options over the saved ones. A change of provider drops the saved model, base URL and summariser. */
function nextChoice(earlier: SavedModelChoice, given: SavedModelChoice): SavedModelChoice {
  const inferred = given.model ? inferProvider(given.model) : undefined;
  const wasLocal = earlier.provider && PROVIDERS[providerNamed(earlier.provider)].local;
  const named = given.provider ?? (inferred === 'local' && wasLocal ? undefined : inferred);
  const { contextTokens, memory } = earlier;
  const kept = named && named !== earlier.provider ? { contextTokens, memory } : earlier;
  return { ...kept, ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) };
}

/** Applies the user's new choices over the earlier ones. Fails if a model's key or a needed price is missing. */
export async function chooseModels(
  earlier: SavedModelChoice,
  given: SavedModelChoice,
  caller: ModelCaller,
): Promise<Models> {
  const { env } = caller;
  const choice = nextChoice(earlier, given);
  const chosen = resolveModel(choice, env);
  await caller.check(chosen);
  const { summarizerModel: id } = choice;
  const named = id ? resolveModel({ model: id }, env, chosen.provider) : undefined;
  const isSibling =
    !named || named.provider === chosen.provider || (named.provider === 'local' && PROVIDERS[chosen.provider].local);
  const summariser = isSibling ? siblingModel(chosen, env, id) : named;
  if (named) await caller.check(summariser);
  return { choice: { ...choice, model: chosen.id, provider: chosen.provider }, chosen, summariser };
}
