// `gro --persistent`. What the worker does is logged on standard error; its answers go to the chat.
import { oneLine } from '../../base/text';
import type { AgentEvent } from '../../runtime/options';
import { runWorker } from '../../runtime/worker/worker';
import { MAX_CLAIM_MS } from '../../sync/protocol';
import { tell } from '../output';
import { agentOptions, type GroInvocation, splitAtCommas } from './flags';
import { TURN_ENDINGS } from './render';

function leaseMs(typed: string | undefined): number | undefined {
  if (typed === undefined) return undefined;
  const ms = Math.round(Number(typed) * 1000);
  if (ms >= 1000 && ms <= MAX_CLAIM_MS) return ms;
  throw new Error(`--lease must be from 1 to ${MAX_CLAIM_MS / 1000} seconds, not "${typed}".`);
}

export async function runPersistent(invocation: GroInvocation): Promise<void> {
  const { flags, args } = invocation;
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => stop.abort());
  const log = (line: string) => tell(`${new Date().toISOString()} ${oneLine(line)}`);
  function onEvent(event: AgentEvent): void {
    if (event.type === 'notice') log(event.text);
    if (event.type === 'retry') log(`${event.reason} Trying again.`);
  }

  const options = agentOptions(invocation);
  const appendSystemPrompt = [options.appendSystemPrompt, args.join(' ')].filter(Boolean).join('\n\n');
  const workerOptions = {
    name: flags.as,
    channels: splitAtCommas(flags.join),
    leaseMs: leaseMs(flags.lease),
  };
  const ending = await runWorker(
    { ...options, appendSystemPrompt, onEvent },
    { ...workerOptions, stopping: stop.signal, log },
  );
  const { exitCode, message = 'Stopped.' } = ending === 'spent' ? TURN_ENDINGS.max_cost : TURN_ENDINGS.done;
  log(message);
  process.exitCode = exitCode;
}
