// What a rollout says of its subagents, each of which has a rollout of its own.
import { asObject, asString, tryParse } from '../../../base/json';
import { contentText, type RolloutRow, rolloutRows } from './rollout-rows';

export interface SubagentMention {
  thread: string;
  /** It has finished what it was asked. Otherwise it has been given work. */
  isDone: boolean;
}

const mentions = (isDone: boolean, ...threads: unknown[]): SubagentMention[] =>
  threads.flatMap((thread) => (typeof thread === 'string' && /^[\w-]{1,100}$/.test(thread) ? { thread, isDone } : []));

export function subagentsIn({ kind, fields }: RolloutRow): SubagentMention[] {
  if (kind === 'SubAgentActivity' || kind === 'sub_agent_activity')
    return mentions(fields.kind === 'completed', fields.agent_thread_id);
  if (kind === 'wire:function_call' && fields.name === 'send_input') {
    const { target, id } = asObject(tryParse(asString(fields.arguments) ?? ''));
    return mentions(false, target ?? id);
  }
  if (kind === 'wire:message') {
    const [, thread] =
      /^<subagent_notification>\s*\{"agent_(?:id|path)":"(.+?)"/.exec(contentText(fields.content)) ?? [];
    return mentions(true, thread);
  }
  // The results of `spawn_agent` and of `wait_agent`.
  const result = kind === 'wire:function_call_output' ? contentText(fields.output) : '';
  const { agent_id, status } = asObject(/^\{"(?:agent_id|status)"/.test(result) && tryParse(result));
  return [...mentions(false, agent_id), ...mentions(true, ...Object.keys(asObject(status)))];
}

export async function listSubagents(path: string): Promise<Set<string>> {
  const threads = new Set<string>();
  for await (const row of rolloutRows(path)) for (const { thread } of subagentsIn(row)) threads.add(thread);
  return threads;
}
