// Runs the actions of an event's handler: each only if its feature is on, and none at the cost of another.
import type { Advice, SessionEvent } from '../base/events';
import { wakeListener } from '../base/listener';
import { type EventContext, hasPlace, isInProject, type ProjectContext } from './context';

// biome-ignore lint/suspicious/noConfusingVoidType: most actions have no advice to return
type ActionResult = Advice | undefined | void;

type EventAction<Context, Event> = (context: Context, event: Event) => ActionResult | Promise<ActionResult>;

export interface Features<Event> {
  memory(action: EventAction<ProjectContext, Event>): Promise<void>;
  drift(action: EventAction<ProjectContext, Event>): Promise<void>;
  chat(action: EventAction<EventContext, Event>): Promise<void>;
  /** For what concerns memory and drift correction alike. */
  models(action: EventAction<EventContext, Event>): Promise<void>;
  /** As `memory`, for work that a later event does as well, and that is skipped while this one's writes are spooled. */
  upkeep(action: EventAction<ProjectContext, Event>): Promise<void>;
  /** Has the sync listener send what is queued. A hook never talks to the team server itself. */
  wakeSync(): Promise<void>;
}

/** `run` collects the advice of some work, or logs its failure under the feature's name. */
export function bindFeatures<Event extends SessionEvent>(
  context: EventContext,
  event: Event,
  run: (feature: string, work: () => ActionResult | Promise<ActionResult>) => Promise<void>,
): Features<Event> {
  const { grove, settings } = context;
  const where =
    (feature: 'memory' | 'drift', applies: typeof hasPlace) => async (action: EventAction<ProjectContext, Event>) => {
      if (settings[feature] && applies(context)) await run(feature, () => action(context, event));
    };
  return {
    memory: where('memory', hasPlace),
    drift: where('drift', isInProject),
    async models(action) {
      if (isInProject(context)) await run('models', () => action(context, event));
    },
    async chat(action) {
      if (settings.chat) await run('chat', () => action(context, event));
    },
    async upkeep(action) {
      if (!context.spooled) await where('memory', hasPlace)(action);
    },
    wakeSync: () => run('team', async () => void (await wakeListener(grove.env))),
  };
}
