// The text of the plugin that stands in for hooks in OpenCode.
import { WRITTEN_BY } from './guides';

export const opencodePlugin = (launcher: { command: string; args: string[] }, sessionField: string): string =>
  String.raw`// ${WRITTEN_BY}. It tells Grove what each session does, and passes Grove's answers on.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const LAUNCHER = ${JSON.stringify(launcher)};
const TIMEOUT_MS = 5000;
const isHeadless = process.argv.includes('run');

function start(role) {
  const options = { stdio: ['pipe', 'pipe', 'ignore'], windowsHide: true };
  const child = spawn(LAUNCHER.command, [...LAUNCHER.args, 'hook', 'opencode', role], options);
  child.on('error', () => {}).stdin.on('error', () => {});
  return child;
}

/** One process answers every event, a line for a line. If it is gone or late, the answer is empty. */
function connect() {
  let child;
  const waiting = [];
  function ask(payload) {
    if (!child) {
      child = start('stream');
      createInterface({ input: child.stdout }).on('line', (line) => waiting.shift()?.(line));
      child.on('close', () => {
        child = undefined;
        for (const answer of waiting.splice(0)) answer('');
      });
    }
    child.stdin.write(JSON.stringify(payload) + '\n');
    return new Promise((answer) => {
      waiting.push(answer);
      setTimeout(answer, TIMEOUT_MS, '').unref();
    }).then(JSON.parse).catch(() => ({}));
  }
  return { ask, close: () => child?.stdin.end() };
}

export const Grove = async ({ client, directory }) => {
  const grove = connect();
  const sessions = new Map();
  const quietly = (request) => request.then(({ data }) => data, () => undefined);

  async function enter(id) {
    if (!sessions.has(id)) {
      const { parentID } = (await quietly(client.session.get({ path: { id } }))) ?? {};
      const session = { id, held: [], removed: [] };
      session.root = parentID ? (await enter(parentID)).root : session;
      sessions.set(id, session);
    }
    return sessions.get(id);
  }

  /** Context waits in "held" until there is a prompt or a tool result to carry it. */
  async function tell(session, hook_event_name, fields) {
    if (!session) return {};
    const source = { session_id: session.root.id, agent_id: session.id, turn_id: session.root.turn, cwd: directory };
    const advice = await grove.ask({ hook_event_name, ...source, ...fields });
    if (advice.context) session.held.push(advice.context);
    if (advice.notice) quietly(client.tui.showToast({ body: { message: advice.notice, variant: 'info' } }));
    return advice;
  }

  async function providerOf({ providerID: id, modelID }) {
    const provider = (await quietly(client.config.providers()))?.providers.find((known) => known.id === id);
    if (!provider) return undefined;
    const key = provider.options?.apiKey ?? provider.key;
    const baseUrl = provider.options?.baseURL || provider.models?.[modelID]?.api?.url;
    return { id, baseUrl, sendsVariable: !!key && provider.env?.some((name) => process.env[name] === key) };
  }

  const prompt = ({ id, agent, model }, text) =>
    quietly(client.session.promptAsync({ path: { id }, body: { agent, model, parts: [{ type: 'text', text }] } }));

  async function onIdle(session) {
    const { turn, wasHeld, hasFailed } = session;
    session.isBusy = session.wasHeld = session.hasFailed = false;
    if (session.root !== session) return tell(session, 'SubagentStop', { agent_type: session.agent });
    const advice = await tell(session, hasFailed ? 'Interrupt' : 'Stop', { stop_hook_active: wasHeld || isHeadless });
    if (isHeadless || session.turn !== turn) return;
    session.wasHeld = !!advice.continue;
    if (advice.continue) return prompt(session, advice.continue);
    let notice = '';
    session.waiter = start('wake').on('close', () => notice && prompt(session, notice));
    session.waiter.stdout.on('data', (text) => (notice += text));
    session.waiter.stdin.end(JSON.stringify({ session_id: session.id, cwd: directory }));
  }

  function end(session) {
    sessions.delete(session.id);
    session.waiter?.kill();
    return session.root === session && tell(session, 'SessionEnd');
  }

  return {
    async 'chat.message'({ sessionID }, { message, parts }) {
      const session = await enter(sessionID);
      const isNew = !session.turn;
      session.waiter?.kill();
      Object.assign(session, { turn: message.id, agent: message.agent, model: message.model, isBusy: true });
      if (session.root !== session || parts.length === 0) return;
      if (isNew) await tell(session, 'SessionStart');
      if (session.removed.length > 0) await tell(session, 'Rewind', { turns: session.removed.splice(0) });
      const typed = parts.filter(({ synthetic }) => !synthetic);
      let text = typed.length > 0 ? typed.map((part) => part.text ?? '').join('\n') : '<task-notification>';
      // "opencode run" puts its argument in quotes.
      if (isHeadless) text = text.replace(/^"(.*)"$/s, '$1');
      await tell(session, 'UserPromptSubmit', { prompt: text, provider: await providerOf(message.model) });
      const context = session.held.splice(0).join('\n\n');
      const place = { id: parts.at(-1).id + 'g', sessionID, messageID: message.id };
      if (context) parts.push({ ...place, type: 'text', text: context, synthetic: true });
    },

    async 'tool.execute.before'({ tool, sessionID, callID }, { args }) {
      const session = sessions.get(sessionID);
      const { deny } = await tell(session, 'PreToolUse', { tool_name: tool, tool_use_id: callID, tool_input: args });
      if (deny) throw new Error(deny);
      if (session && tool.startsWith('grove_')) args.${sessionField} = session.root.id;
    },

    async 'tool.execute.after'({ tool, sessionID, callID, args }, result) {
      const session = sessions.get(sessionID);
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args };
      await tell(session, 'PostToolUse', { ...call, tool_response: { ...result?.metadata, output: result?.output } });
      const text = result && session?.held.splice(0).join('\n\n');
      if (text && Array.isArray(result.content)) result.content.push({ type: 'text', text });
      else if (text) result.output += '\n\n' + text;
    },

    async 'experimental.text.complete'({ sessionID }, { text }) {
      const session = sessions.get(sessionID);
      if (!session?.isCompacting) tell(session, 'Say', { text });
    },

    async 'experimental.session.compacting'({ sessionID }) {
      (await enter(sessionID)).isCompacting = true;
    },

    async 'shell.env'({ sessionID }, { env }) {
      if (sessions.has(sessionID)) env.OPENCODE_SESSION_ID = sessions.get(sessionID).root.id;
    },

    async event({ event: { type, properties } }) {
      // What the user has undone is removed when the next prompt is sent.
      if (type === 'message.removed') (await enter(properties.sessionID)).removed.push(properties.messageID);
      const session = sessions.get(properties?.sessionID ?? properties?.info?.id);
      if (!session) return;
      const { tool, callID, state } = properties.part ?? {};
      if (state?.status === 'error')
        tell(session, 'PostToolUseFailure', { tool_name: tool, tool_use_id: callID, tool_input: state.input, error: state.error });
      if (type === 'session.compacted' || type === 'session.idle') session.isCompacting = false;
      if (type === 'session.compacted') tell(session, 'PostCompact');
      if (type === 'session.error' || type === 'session.compacted') session.hasFailed = type === 'session.error';
      if (type === 'session.idle' && session.isBusy) await onIdle(session);
      if (type === 'session.deleted') await end(session);
    },

    async dispose() {
      await Promise.all([...sessions.values()].map(end));
      grove.close();
    },
  };
};
`;
