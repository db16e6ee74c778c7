import { call } from '../../../tests/support/gro.mjs';
import { sourcePath, word } from '../../made-up.mjs';
import { command, contains, resident, resolveField } from '../row.mjs';
import { SCRATCH } from '../world.mjs';

/** Resumes the world's long session, and lets `prepare` use it first. */
export async function longAgent({ library, repo, box, facts }, prepare, options) {
  const agent = await library.createAgent({ cwd: repo.dir, env: box.env, resume: facts.run, ...options });
  await prepare?.(agent);
  return agent;
}

/** The short session has no page until one is made. */
export const pagedAgent = (world, options) =>
  longAgent(world, (agent) => agent.status().pages > 0 || agent.compact().then(() => agent.prompt('Go on')), options);

/** A turn of the long session in which the model calls one tool. The output is the tool's result. */
const tool = (name, input, check, { first, sandbox = false, ...row } = {}) => ({
  name: `gro's tool ${name}`,
  check,

  ...row,
  async before(world) {
    const events = [];
    const options = { bash: true, sandbox, approve: () => 'yes', onEvent: (event) => events.push(event) };
    const agent = await pagedAgent(world, options);
    const { reply } = world.instant;
    const callNext = (makeCall) => {
      world.instant.reply = () => {
        world.instant.reply = reply;
        return makeCall();
      };
    };
    if (first) {
      callNext(() => first);
      await agent.prompt('Get ready');
      events.length = 0;
    }
    callNext(() => call(name, resolveField(input, world)));
    return { agent, events };
  },
  async run(_, { agent, events }) {
    await agent.prompt('Use the tool');
    const result = events.find(({ type }) => type === 'tool_result');
    if (result.failed) throw new Error(result.text);
    return result.text;
  },
  after: (_, { agent }) => agent.close(),
});

const scratchPath = ({ unique }) => `${SCRATCH}/${unique('file')}.js`;
const scratchFile = (world) => world.repo.write(scratchPath(world), 'export const rate = 1;\n');

export const GRO_TOOL_ROWS = [
  tool('read', { path: sourcePath(7) }, /compute\(/),
  tool('write', (world) => ({ path: scratchPath(world), content: 'export const rate = 2;\n' }), /file-\d+\.js/),
  tool('edit', (world) => ({ path: scratchFile(world), old: '1', new: '2' }), /file-\d+\.js/),
  tool(
    'glob',
    { pattern: `**/${word(7)}.js` },
    contains(() => sourcePath(7)),
  ),
  tool(
    'grep',
    { pattern: `^// ${sourcePath(7)}` },
    contains(() => sourcePath(7)),
  ),
  tool('bash', { command: 'echo $((6 * 7))' }, /42/),
  tool('bash', { command: 'echo $((6 * 7))' }, /42/, { name: "gro's tool bash in the sandbox", sandbox: true }),
  tool('job', { id: 1 }, /Job 1 has ended/, { first: call('bash', { command: 'true', background: true }) }),
  tool('page', { id: 'p1' }, /Read through the repository/),
  tool('search_pages', { query: 'Read through the repository' }, /repository/),
];

const resuming = ({ facts }) => ['--resume', facts.run, '-i'];
const slash = (name, check, row) => ({
  ...command('gro', check, { args: resuming, input: `${name}\n`, ...row }),
  name: `gro ${name}`,
});

export const GRO_COMMAND_ROWS = [
  command('gro --version', /^\d+\.\d+/),
  command('gro --help', /^Usage/),
  command('gro --print', /^Hello\./, { args: ['Say hello'] }),
  command('gro --interactive', /Hello\./, { input: 'Say hello\n' }),
  command('gro --resume', /^Hello\./, { args: ({ facts }) => [facts.run, 'Go on'] }),
  command('gro --continue', /^Hello\./, { args: ['Go on'] }),
  command(
    'gro --list',
    contains((_, { facts }) => facts.run),
  ),
  command('gro --delete', /^Erased session/, {
    async before({ library, repo, box }) {
      const agent = await library.createAgent({ cwd: repo.dir, env: box.env });
      await agent.prompt('Say hello');
      const { session } = agent.status();
      await agent.close();
      return session;
    },
    args: (_, session) => [session],
  }),
  command('gro --approvals', /^\[\]/, { args: ['--json'] }),
  command('gro --revoke', /nothing to revoke/, { args: ['all'] }),
  resident('gro --persistent', /is ready/, {
    args: ({ unique }) => ['--as', unique('worker'), '--join', '#channel-5'],
  }),
  slash('/model', /The model is/),
  slash('/memory', /policy virtual/),
  slash('/cost', /tokens in/),
  slash('/approvals', /Nothing is approved/),
  slash('/revoke', /nothing to revoke/, { input: '/revoke all\n' }),
  slash('/help', /Show this/),
  slash('/compact', /page/i, { input: 'Go on\n/compact\n' }),
];
