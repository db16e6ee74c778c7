// A worker's conversation with its model, and what each way of ending a turn means for the task.
import { errorMessage } from '../../base/errors';
import { realPath } from '../../base/files';
import { isDiskFull } from '../../base/store-error';
import { classifyFailure } from '../../models/failure';
import { type Agent, openAgent } from '../agent';
import type { SessionOptions, TurnResult } from '../options';
import { openRuns, type RunState } from '../run-store';

export interface TaskOutcome {
  /**
   * A `failed` task may succeed if retried, and an `unanswerable` one will not. The other kinds do not count against
   * the task: the provider is `offline`, the worker has `spent` its cost limit, or it has hit a `fatal` error that
   * would fail every task, such as a refused key or a full disk.
   */
  kind: 'answer' | 'failed' | 'unanswerable' | 'interrupted' | 'offline' | 'spent' | 'fatal';
  /** The answer, or the reason why there is none. */
  text: string;
}

const OUTCOME_BY_STOP: Readonly<Record<TurnResult['stop'], (text: string) => TaskOutcome>> = {
  done: (text) => (text ? { kind: 'answer', text } : { kind: 'failed', text: 'The model gave an empty answer.' }),
  length: (text) => ({ kind: 'answer', text: `${text}\n[Cut off at the most that the model may write at once.]` }),
  refused: () => ({ kind: 'unanswerable', text: 'The model declined to answer.' }),
  max_turns: () => ({ kind: 'unanswerable', text: "It needs more model calls than the worker's limit for one task." }),
  loop: () => ({ kind: 'unanswerable', text: 'The model kept repeating a call that gave nothing new.' }),
  max_cost: () => ({ kind: 'spent', text: 'Its worker reached its cost limit.' }),
  interrupted: () => ({ kind: 'interrupted', text: 'Its worker was stopped.' }),
};

const KIND_BY_FAILURE: Readonly<Record<string, TaskOutcome['kind']>> = {
  key: 'fatal',
  model: 'fatal',
  quota: 'fatal',
  network: 'offline',
};

export const failedOutcome = (error: unknown): TaskOutcome => ({
  kind: isDiskFull(error) ? 'fatal' : (KIND_BY_FAILURE[classifyFailure(error) ?? ''] ?? 'failed'),
  text: errorMessage(error),
});

/** Undefined if this folder has no such session. */
function savedChoice({ env, cwd, persist }: SessionOptions, id: string): RunState['choice'] | undefined {
  const db = openRuns(env, persist);
  try {
    const state = db.value<string>('SELECT state FROM runs WHERE id = ? AND cwd = ?', id, realPath(cwd));
    return state === undefined ? undefined : JSON.parse(state).choice;
  } finally {
    db.close();
  }
}

export class WorkerSession {
  /** The session's id, kept here because a closed agent cannot be asked for it. */
  id: string;
  #spentBefore = 0;

  private constructor(
    readonly options: SessionOptions,
    public agent: Agent,
  ) {
    this.id = agent.status().session;
  }

  /** Resumes the session `last` if it still exists, unless the options name another session. */
  static async open(options: SessionOptions, last: string | undefined): Promise<WorkerSession> {
    const resume = options.resume ?? (last && savedChoice(options, last) ? last : undefined);
    return new WorkerSession(options, await openAgent({ ...options, resume }));
  }

  async attempt(prompt: string, signal: AbortSignal): Promise<TaskOutcome> {
    const outcome = await this.agent
      .prompt(prompt, { signal, origin: 'peer' })
      .then(({ stop, text }) => OUTCOME_BY_STOP[stop](text), failedOutcome);
    if (outcome.kind !== 'failed' && outcome.kind !== 'unanswerable') return outcome;
    return this.#startNewSession().then(
      () => outcome,
      (error) => ({ kind: 'fatal', text: errorMessage(error) }),
    );
  }

  /** Whatever made the turn fail is in the context, and would go to the model again with every later task. */
  async #startNewSession(): Promise<void> {
    const { options, agent, id } = this;
    const choice = savedChoice(options, id);
    this.#spentBefore += agent.status().cost ?? 0;
    await agent.close();
    const maxCost = options.maxCost === undefined ? undefined : options.maxCost - this.#spentBefore;
    this.agent = await openAgent({ ...options, ...choice, resume: undefined, maxCost });
    this.id = this.agent.status().session;
  }
}
