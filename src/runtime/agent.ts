// Builds a session from the user's options, and wraps it in the `Agent` interface that the command and the library use.
import { setMaxListeners } from 'node:events';
import { realPath } from '../base/files';
import { type SpendTotal, totalSpend } from '../models/ledger';
import type { ModelChoice } from '../models/model-choice';
import { hasPrice } from '../models/usage';
import { hasLookUps } from './apply-markers';
import { Approvals } from './approvals/approvals';
import { chooseModels } from './choose-models';
import { type Cleanup, runCleanups } from './cleanups';
import { LiveContext } from './context';
import { openHost } from './host';
import { scanMarkers } from './markers';
import { ModelCaller } from './model-caller';
import type { AgentEvent, AllowedRule, PromptOptions, SessionOptions, TurnResult } from './options';
import { attachEmbeddings } from './paging/attach-embeddings';
import { Pages } from './paging/pages';
import { DEFAULT_POLICY, policyNamed } from './paging/policies';
import { closeOpenCalls } from './run-calls';
import { acquireRun, openRuns, recentPrompts } from './run-store';
import { Session } from './session';
import { stepText, toolCallsIn } from './steps';
import { systemPrompt } from './system-prompt';
import { gatherTools } from './tools/gather-tools';
import { openWorkspace } from './tools/workspace';
import { runTurn } from './turn';

export interface AgentStatus {
  session: string;
  model: string;
  provider: string;
  memory: string;
  /** The size of the next request. */
  contextTokens: number;
  /** The size at which old steps move to a page. */
  budget: number;
  pages: number;
  /** US dollars since the agent was created. Undefined for a model without a price. */
  cost?: number;
}

export interface Agent {
  /** Runs one turn. Rejects if the model cannot be called; the session stays usable. */
  prompt(text: string, options?: PromptOptions): Promise<TurnResult>;
  setModel(choice: ModelChoice): Promise<void>;
  /** Moves all that is in context to a page. */
  compact(signal?: AbortSignal): Promise<void>;
  status(): AgentStatus;
  /** The whole session's rows in the ledger, earlier runs included. */
  spend(): SpendTotal;
  listPages(): string;
  /** The rules by which calls run unasked. */
  approvals(): AllowedRule[];
  /** Removes a rule, also from those kept for the project. */
  revoke(rule: string): void;
  /** This folder's prompts, newest first. */
  recentPrompts(limit: number): string[];
  /** The last answer. Undefined in a new session, and in one whose last turn did not end. */
  lastAnswer(): string | undefined;
  /**
   * While idle, waits for a chat message that is meant for this agent. Gives the text for a prompt of origin `wake`.
   */
  untilWoken(signal: AbortSignal): Promise<string | undefined>;
  close(): Promise<void>;
}

async function openSession(options: SessionOptions, cleanups: Cleanup[]): Promise<Session> {
  const { env, model, provider, baseUrl, contextTokens, summarizerModel, resume } = options;
  const emit = (event: AgentEvent) => options.onEvent?.(event);
  const workspace = openWorkspace(options.cwd, env, options.addDirs);
  const approvals = new Approvals(options, workspace, emit);
  if (resume && options.persist === false) throw new Error('A session that is resumed is also saved.');
  const db = openRuns(env, options.persist);
  cleanups.push(() => db.close());
  const run = acquireRun(db, workspace.cwd, resume);
  cleanups.push(run.release);
  const host = openHost(options, workspace.cwd, run.id, emit);
  cleanups.push(host.grove.close);

  const memory = options.memory ?? (env.GRO_MEMORY || undefined);
  const caller = new ModelCaller(env, host, emit, options.maxCost);
  const given = { model, provider, baseUrl, contextTokens, summarizerModel, memory };
  const models = await chooseModels(run.state.choice, given, caller);
  const policy = policyNamed(models.choice.memory);

  const pages = new Pages(run);
  const tools = await gatherTools({ options, approvals, workspace, pages, host, emit }, cleanups);
  const system = systemPrompt(options, workspace, run.created, policy.digest !== undefined, tools.servers);
  const context = new LiveContext(run);
  const session = new Session(
    { options, approvals, context, pages, policy, host, caller, system, tools, workspace, emit },
    models,
  );
  approvals.warnOfUnknownTools(tools.current.map(({ name }) => name));
  cleanups.push(() => session.pager.cancel());
  cleanups.push(() => pages.embeddings?.close());
  await attachEmbeddings(session);
  return session;
}

export async function openAgent(options: SessionOptions): Promise<Agent> {
  const cleanups: Cleanup[] = [];
  const close = () => runCleanups(cleanups);
  const session = await openSession(options, cleanups).catch(async (error: unknown) => {
    await close().catch(() => {});
    throw error;
  });
  const { pager, parts } = session;
  const { context, pages, host, caller, workspace } = parts;
  const { run } = context;
  const closing = new AbortController();
  // Held for the first prompt, so that a session that never gets one stores no step.
  let pendingStartContext = (await host.send({ type: 'start', source: options.resume ? 'resume' : 'startup' })).context;
  let busy: Promise<unknown> | undefined;
  cleanups.push(async () => {
    closing.abort();
    await busy?.catch(() => {});
    await host.send({ type: 'end' });
  });

  /** Runs one operation at a time. Its signal also aborts when the agent is closed. */
  async function runExclusive<Result>(given: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<Result>) {
    if (closing.signal.aborted) throw new Error('The agent is closed.');
    if (busy) throw new Error('The agent is busy. Wait for its turn to end, or abort it.');
    const signal = given ? AbortSignal.any([given, closing.signal]) : closing.signal;
    // Each parallel tool call adds an abort listener, and Node warns of a leak past ten.
    setMaxListeners(0, signal);
    const running = work(signal);
    busy = running;
    return running.finally(() => {
      busy = undefined;
    });
  }

  return {
    close,
    untilWoken: host.untilWoken,
    prompt: (text, { signal, origin = 'human' } = {}) =>
      runExclusive(signal, async (signal) => {
        if (!text.trim()) throw new Error('The prompt is empty.');
        const startContext = pendingStartContext;
        pendingStartContext = undefined;
        workspace.idleSince = undefined;
        return runTurn(session, { text, origin, startContext }, signal).finally(() => {
          workspace.idleSince = Date.now();
        });
      }),
    setModel: (given) =>
      runExclusive(undefined, async () => {
        session.choose(await chooseModels(run.state.choice, given, caller));
        if (!pages.embeddings) await attachEmbeddings(session);
      }),
    compact: (signal) =>
      runExclusive(signal, async (signal) => {
        closeOpenCalls(session);
        if (context.live.length > 0) await session.reportMove(await pager.move(context.lastSeq + 1, signal));
      }),
    status: () => ({
      session: run.id,
      model: session.model.id,
      provider: session.model.provider,
      memory: run.state.choice.memory ?? DEFAULT_POLICY,
      contextTokens: pager.size,
      budget: pager.budget,
      pages: pages.count,
      cost: hasPrice(session.model.info) ? caller.spent : undefined,
    }),
    spend: () => totalSpend(host.grove.db, { host: 'gro', session: run.id }),
    approvals: () => parts.approvals.list(),
    revoke: (rule) => parts.approvals.revoke(rule),
    listPages: () => pages.list(1000),
    recentPrompts: (limit) => recentPrompts(run.db, realPath(options.cwd), limit),
    lastAnswer() {
      const last = context.live.findLast(({ step }) => step.kind !== 'note')?.step;
      if (last?.kind !== 'reply' || last.cut || toolCallsIn(last.parts).length > 0) return undefined;
      const { visible, markers } = scanMarkers(stepText(last));
      return hasLookUps(markers) ? undefined : visible.trim();
    },
  };
}
