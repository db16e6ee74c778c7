// Which of a Claude Code session's subagents have work that is still to be read. One that is interrupted, or is running
// when the transcript ends, gives no result that names it, and yet its edits have been made.
import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { EventSource } from '../../base/events';
import { readText } from '../../base/files';
import { asObject, asString, type JsonObject, tryParse } from '../../base/json';
import { OPEN_TASKS } from '../../memory/capture/turn-builder';

export const isDelegation = (tool: string): boolean => tool === 'Agent' || tool === 'Task';

/** Some versions copy each of a subagent's rows into a progress row of the parent's. */
export function agentInProgress({ type, data }: JsonObject): string | undefined {
  const { type: kind, agentId } = asObject(data);
  return type === 'progress' && kind === 'agent_progress' ? asString(agentId) : undefined;
}

export const subagentFile = (folder: string, agent: string): string => join(folder, `agent-${basename(agent)}.jsonl`);

/** Goes by the `agent-ID.meta.json` that newer versions write next to a subagent's transcript. */
function agentStartedBy(folder: string, call: string): string | undefined {
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const agent = /^agent-(.+)\.meta\.json$/.exec(name)?.[1];
    if (agent && asObject(tryParse(readText(join(folder, name)) ?? '')).toolUseId === call) return agent;
  }
  return undefined;
}

interface Subagent {
  agent: string;
  /** That of the call which started it. */
  source: EventSource;
}

export interface OpenDelegations {
  begin(call: string, source: EventSource): void;
  noteProgress(row: JsonObject): void;
  /** The call's result has named its subagent. */
  end(call: string): void;
  /** The subagents of the calls that have not ended. */
  take(): Subagent[];
  /** With a source, the subagent has more to report. Without one, all its work has been read. */
  expect(agent: string, source: EventSource | undefined): void;
  notePrompt(): void;
  /** The subagents that are still expected, if their task can still be added to. */
  overdue(): Subagent[];
}

export function openDelegations(folder: string): OpenDelegations {
  const open = new Map<string, { agent?: string; source: EventSource }>();
  const expected = new Map<string, Subagent & { prompts: number }>();
  let prompts = 0;
  return {
    expect: (agent, source) => void (source ? expected.set(agent, { agent, source, prompts }) : expected.delete(agent)),
    notePrompt: () => void prompts++,
    overdue: () => [...expected.values()].filter((subagent) => prompts - subagent.prompts < OPEN_TASKS),
    begin: (call, source) => void open.set(call, { source }),
    noteProgress(row) {
      const delegation = open.get(asString(row.parentToolUseID) ?? '');
      if (delegation) delegation.agent ??= agentInProgress(row);
    },
    end: (call) => void open.delete(call),
    take() {
      const calls = [...open];
      open.clear();
      return calls.flatMap(([call, { agent = agentStartedBy(folder, call), source }]) =>
        agent ? { agent, source } : [],
      );
    },
  };
}
