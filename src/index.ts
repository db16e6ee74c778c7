export type { Advice, SessionEvent, ToolUse } from './base/events';
export { VERSION } from './base/version';
export { identify } from './chat/identity';
export type { Message } from './chat/message';
export { follow, type Participant } from './chat/participant';
export { send } from './chat/send';
export { markRead, peekUnread } from './chat/unread';
export { waitForAnswer, waitForUnread } from './chat/wait';
export type { Memory } from './memory/memory';

export { findHits } from './memory/recall';

export type { Agent, AgentStatus } from './runtime/agent';
export { createAgent } from './runtime/create-agent';
export type {
  AgentEvent,
  AgentOptions,
  AllowedRule,
  Approval,
  PromptOptions,
  ToolRequest,
  TurnResult,
} from './runtime/options';
export type { AgentTool, ToolOutcome } from './runtime/tools/tool';
export { type Grove, openGrove } from './session/grove';
export { handleEvent } from './session/handle-event';
export { type Answer, consult, type Question } from './session/memory/consult';
export { requirePlace } from './session/places';
