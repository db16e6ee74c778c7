// One task from Grove's chat, from its lease to its answer.
import { sleepUnlessAborted } from '../../base/backoff';
import { errorCode } from '../../base/errors';
import { logFault } from '../../base/fault-log';
import { keepRenewing } from '../../base/lease';
import { notifyWaiters } from '../../base/notify';
import { clip, oneLine, plural } from '../../base/text';
import { LEASE_LOST, MAX_FAILURES, releaseLease, renewLease, type TaskLease } from '../../chat/leases';
import { DROPPED, isQuestion, shortId } from '../../chat/message';
import { isChannel } from '../../chat/names';
import { type Participant, reloadParticipant } from '../../chat/participant';
import { updatePresence } from '../../chat/presence';
import { MAX_BODY_BYTES, send } from '../../chat/send';
import { notifyPath } from '../../chat/store';
import { countHops, type TaskQueue, threadAbove } from '../../chat/tasks';
import { findTargetTeam } from '../../chat/team';
import { markReadIfNext } from '../../chat/unread';
import { keepAnswers } from '../../session/chat/answers';
import type { Grove } from '../../session/grove';
import type { Grant } from '../../sync/protocol';
import { taskPrompt } from './prompts';
import { failedOutcome, type TaskOutcome, type WorkerSession } from './worker-session';

export interface Worker {
  grove: Grove;
  me: Participant;
  session: WorkerSession;
  queue: TaskQueue;
  leaseMs: number;
  stopping: AbortSignal;
  log(line: string): void;
}

/** After releasing a task, a worker waits this long before taking it again, so that others get a chance. */
const HOLD_OFF_MS = 1000;
/** The longest wait before asking the server again, since a teammate may release a task long before its lease ends. */
const ASK_AGAIN_MS = 2000;
const TRUNCATION_NOTE = '\n[Cut off at the size limit of a message.]';

function truncateToMessageSize(text: string): string {
  // With room for the note, and for redaction to lengthen the text.
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_BODY_BYTES - 2048));
  return read < text.length ? text.slice(0, read) + TRUNCATION_NOTE : text;
}

/**
 * Takes or renews the team server's lease, or releases it if `ms` is 0. Outside a shared channel it is always granted.
 */
async function claimInTeam({ grove, me }: Worker, { task }: TaskLease, ms: number): Promise<Grant> {
  const team = isChannel(task.target) && isQuestion(task) && findTargetTeam(grove.chat, task.target);
  if (!team) return { granted: true };
  return (await import('../../session/replica')).claimAcrossTeam(grove, team, task.id, me.name, ms);
}

/** Renews the local lease and the team server's until `end` is called. `lost` aborts if either goes to someone else. */
function keepLease(worker: Worker, lease: TaskLease) {
  const { grove, leaseMs } = worker;
  const lost = new AbortController();
  async function renew(): Promise<void> {
    const grant = renewLease(grove.chat, lease, Date.now() + leaseMs) && (await claimInTeam(worker, lease, leaseMs));
    if (!grant || !(grant.granted || grant.retry_ms)) lost.abort();
  }
  const end = keepRenewing(leaseMs, renew, (error) => logFault(grove.env, 'renewing a lease', error));
  return { lost: lost.signal, end };
}

/** Returns false if the worker has lost the lease. While the team server cannot be reached, it waits. */
async function postAnswer(worker: Worker, lease: TaskLease, text: string, signal: AbortSignal): Promise<boolean> {
  const { grove, me, session, leaseMs } = worker;
  const { task, token } = lease;
  for (;;) {
    const { granted, retry_ms } = await claimInTeam(worker, lease, leaseMs);
    if (granted) break;
    if (!retry_ms || !(await sleepUnlessAborted(Math.min(retry_ms, ASK_AGAIN_MS), signal))) return false;
  }
  const draft = {
    target: task.id,
    body: truncateToMessageSize(text),
    hops: countHops(grove.chat, task) + 1,
    cwd: session.options.cwd,
  };
  try {
    const { answers } = await send(
      grove.chat,
      grove.env,
      reloadParticipant(grove.chat, me),
      { ...draft, token },
      Date.now(),
    );
    if (answers) await keepAnswers(grove, [answers]);
    return true;
  } catch (error) {
    if (errorCode(error) === LEASE_LOST) return false;
    throw error;
  }
}

function attempt(worker: Worker, { task, failures, setback }: TaskLease, isRetry: boolean, signal: AbortSignal) {
  const { grove, me, session } = worker;
  const { chat } = grove;
  if (failures >= MAX_FAILURES)
    return { kind: 'unanswerable', text: repeatedFailureText(failures, setback) } satisfies TaskOutcome;
  chat.write(() => {
    // Messages that the model sends in this turn count one hop more than the task, which bounds chains of agents.
    updatePresence(chat, { host: 'gro', session: session.id }, { idle: 0, hops: countHops(chat, task) + 1 });
    if (!isChannel(task.target)) markReadIfNext(chat, me, task);
  });
  return session.attempt(taskPrompt(task, threadAbove(chat, task), isRetry), signal);
}

const repeatedFailureText = (failures: number, last: string | null): string =>
  `It failed ${plural(failures, 'time')}. The last time: ${last}`;

/** Undefined if the team server did not grant the task to this worker. */
export async function runTask(worker: Worker, lease: TaskLease): Promise<TaskOutcome | undefined> {
  const { grove, queue, leaseMs, stopping, log } = worker;
  const { chat } = grove;
  const { task } = lease;
  const grant = await claimInTeam(worker, lease, leaseMs);
  if (!grant.granted) {
    if (!grant.retry_ms) queue.forget(task);
    return void releaseLease(chat, lease, Date.now() + Math.min(grant.retry_ms ?? 0, ASK_AGAIN_MS));
  }

  const id = shortId(chat, task.id);
  const isRetry = lease.setback !== null || grant.retry === true;
  log(`${id} ${isRetry ? 'retried' : 'taken'}, from ${task.sender}: ${clip(oneLine(task.body), 80)}`);
  const { lost, end } = keepLease(worker, lease);
  const signal = AbortSignal.any([stopping, lost]);
  let outcome: TaskOutcome;
  try {
    outcome = await attempt(worker, lease, isRetry, signal);
    if (outcome.kind === 'failed' && lease.failures + 1 >= MAX_FAILURES)
      outcome = { kind: 'unanswerable', text: repeatedFailureText(lease.failures + 1, outcome.text) };
    const { kind, text } = outcome;
    if (kind === 'answer' || kind === 'unanswerable') {
      if (await postAnswer(worker, lease, kind === 'answer' ? text : DROPPED + text, signal)) {
        log(kind === 'answer' ? `${id} answered` : `${id} dropped. ${text}`);
        return outcome;
      }
      outcome = { kind: 'interrupted', text: 'Its worker lost the lease.' };
    }
  } catch (error) {
    outcome = failedOutcome(error);
  } finally {
    end();
  }

  const failures = lease.failures + (outcome.kind === 'failed' ? 1 : 0);
  log(lost.aborted ? `${id} went to another agent` : `${id} given back. ${outcome.text}`);
  await claimInTeam(worker, lease, 0);
  releaseLease(chat, { ...lease, failures, setback: outcome.text }, Date.now() + (stopping.aborted ? 0 : HOLD_OFF_MS));
  notifyWaiters(notifyPath(chat));
  return outcome;
}
