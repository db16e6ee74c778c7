// Acts on the markers of a reply. @@important@@, @@importance@@ and @@ephemeral@@ are read at the next move instead.
import { errorMessage } from '../base/errors';
import { loadCatalog } from '../models/catalog';
import { inferProvider } from '../models/providers';
import { siblingModel } from '../models/resolve-model';
import type { Marker, MarkerName } from './markers';
import { MIN_REPLY_TOKENS } from './model-caller';
import { type LookUp, loadPage, releasePage, searchPages } from './paging/look-ups';
import type { Session } from './session';
import { quote } from './steps';

const MAX_LOOK_UPS = 8;

async function changeModel(session: Session, name: string): Promise<void> {
  const { pager, parts } = session;
  const { chosen } = session.models;
  const { options, caller, emit } = parts;
  const offered = [...loadCatalog(options.env)]
    .filter(([id, { provider = inferProvider(id), baseUrl }]) => provider === chosen.provider && !baseUrl)
    .flatMap(([id]) => (id.includes('embedding') ? [] : id));
  const ids = [...new Set([chosen.id, ...offered])];
  const id = ids.find((known) => known === name) ?? ids.find((known) => name && known.includes(name));
  if (!id) throw new Error(`The models you may use: ${ids.join(', ')}.`);
  if (id === session.model.id) return;
  const model = id === chosen.id ? chosen : siblingModel(chosen, options.env, id);
  await caller.check(model);
  if (caller.affordableTokens(model, pager.size) < MIN_REPLY_TOKENS)
    throw new Error("That model would pass the user's cost limit.");
  session.use(model);
  emit({ type: 'notice', text: `The agent switched to ${id}.` });
}

function setEffort({ parts: { context } }: Session, argument: string): void {
  const level = Number.parseFloat(argument);
  if (!(level >= 0 && level <= 1)) throw new Error('Give a number from 0 to 1.');
  context.run.state.effort = level < 1 / 3 ? 'low' : level < 2 / 3 ? 'medium' : 'high';
  context.run.save();
}

const LOOK_UPS: Partial<
  Record<MarkerName, (session: Session, argument: string, tokens: number) => LookUp | Promise<LookUp>>
> = {
  ref({ parts: { pages } }, reference, tokens) {
    const { text, copied } = loadPage(pages, reference, tokens);
    return { text: quote('page', '', text), copied };
  },
  search: ({ parts: { pages } }, query, tokens) => searchPages(pages, query, tokens),
};

const CHANGES: Partial<Record<MarkerName, (session: Session, argument: string) => unknown>> = {
  unref: ({ parts: { context } }, reference) => releasePage(context, reference),
  'model-change': changeModel,
  thinking: setEffort,
};

export const hasLookUps = (markers: readonly Marker[]): boolean => markers.some(({ name }) => LOOK_UPS[name]);

/** Returns whether the model asked for something, and so must be called again. */
export async function applyMarkers(session: Session, markers: readonly Marker[]): Promise<boolean> {
  const { context } = session.parts;
  const distinct = [...new Map(markers.map((marker) => [`${marker.name} ${marker.argument}`, marker])).values()];
  const lookUps = distinct.filter(({ name }) => LOOK_UPS[name]).slice(0, MAX_LOOK_UPS);
  for (const { name, argument } of [...distinct.filter(({ name }) => CHANGES[name]), ...lookUps]) {
    const heading = `[gro] ${name}(${JSON.stringify(argument)})`;
    let found: LookUp | undefined;
    try {
      await CHANGES[name]?.(session, argument);
      found = await LOOK_UPS[name]?.(session, argument, session.tokensPerResult(lookUps.length));
    } catch (error) {
      context.note(`${heading} failed. ${errorMessage(error)}`);
    }
    if (found) context.note(`${heading}:\n${found.text}`, found.copied);
  }
  return lookUps.length > 0;
}
