// gro's sandbox hides Grove's stores, which hold other projects' memories and other agents' messages.
import { type Env, grovHome } from './paths';

/** In that sandbox, names the hidden folder. A test that gives Grove another home there is free to use it. */
export const HIDDEN_STORE_VARIABLE = 'GRO_HIDDEN_STORE';

/** What each program says there. */
export const USE_TOOLS: Readonly<Record<'grov' | 'grpvn', string>> = {
  grov: "Nothing was done: gro's sandbox hides the store. Use the memory_remember, memory_search or other memory_* tools.",
  grpvn:
    "Nothing was done: gro's sandbox hides the store. Use the chat_send, chat_read, chat_ask or other chat_* tools.",
};

export function refuseInGroSandbox(program: keyof typeof USE_TOOLS, env: Env): void {
  if (env[HIDDEN_STORE_VARIABLE] === grovHome(env)) throw new Error(USE_TOOLS[program]);
}
