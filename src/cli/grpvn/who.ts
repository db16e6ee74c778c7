import { agentLine, liveAgents } from '../../session/chat/who';
import { openGrove } from '../../session/grove';
import { tell } from '../output';
import { defineVerb, show } from './context';

export const command = defineVerb({
  about: 'Lists the live agents: name, host, project, branch, state, last sign of life, task and files being edited.',
  example: 'grpvn who',
  async run(context) {
    const now = Date.now();
    const agents = liveAgents(openGrove(context.env), now);
    await show(
      context,
      agents,
      agents.map((agent) => agentLine(agent, context.me.name, now)),
    );
    if (agents.length === 0) tell('No agent is live. Sessions appear here once `grov init` has wired their host.');
  },
});
