import { LONG_SESSION } from '../records.mjs';
import { mentionsMemory, sample } from '../row.mjs';
import { FOLLOWED, ME } from '../world.mjs';
import { longAgent, pagedAgent } from './gro.mjs';

const call = (name, run, check, row) => ({
  name: `library ${name}`,
  check,
  ...row,
  run: (world, given) => run(world.library[name.split(',')[0]], world, given),
});

const placed = (world) => ({ ...sample(world), place: world.library.requirePlace(world.grove, world.repo.dir) });
const identify = ({ library, grove, box, asMe, repo }) =>
  library.identify(grove.chat, { ...box.env, ...asMe }, repo.dir);
const unread = { before: async (world) => ({ id: await world.leaveUnread(), me: await identify(world) }) };
const isUnread = ({ library, grove }, me) => library.peekUnread(grove.chat, me).length > 0;

const method = (name, run, check, row) => ({
  name: `library agent.${name}`,
  before: longAgent,
  after: (_, agent) => agent.close(),
  runs: 5,
  check,
  ...row,
  run: (world, agent) => run(agent, world),
});
const closing = { after: (_world, _given, agent) => agent.close() };
const MODEL = 'claude-sonnet-4-5';

export const LIBRARY_ROWS = [
  call(
    'openGrove',
    (openGrove, { box }) => {
      const grove = openGrove(box.env);
      const answers = [grove.db, grove.chat].map((store) => store.value('SELECT 1'));
      grove.close();
      return answers.join();
    },
    /^1,1$/,
  ),
  call(
    'requirePlace',
    (requirePlace, { grove, repo }) => requirePlace(grove, repo.dir),
    ({ root }, { repo }) => root === repo.dir,
  ),
  call(
    'findHits',
    (findHits, { grove }, { place, query }) => findHits(grove.db, place.project, { text: query, limit: 10 }),
    (hits, { grove }, { id }) =>
      hits.some(({ key }) => grove.db.value('SELECT id FROM memories WHERE key = ?', key) === id),
    { before: placed },
  ),
  call('consult', (consult, { grove }, { place, query }) => consult(grove, place, { text: query }), mentionsMemory, {
    before: placed,
  }),
  call(
    'handleEvent',
    (handleEvent, { grove, repo, unique }, { query }) =>
      handleEvent(grove, {
        host: 'bench',
        session: LONG_SESSION,
        agent: unique('agent'),
        turn: 'turn',
        cwd: repo.dir,
        at: Date.now(),
        type: 'prompt',
        text: query,
        origin: 'human',
      }),
    mentionsMemory,
    { before: sample },
  ),
  call(
    'identify',
    (_, world) => identify(world),
    ({ name }) => name === ME,
  ),
  call(
    'follow',
    (follow, { grove }, { me, channel }) => follow(grove.chat, me, [channel]),
    (me, _, { channel }) => me.follow.includes(channel),
    {
      before: async ({ library, grove, box, repo, unique }) => ({
        me: await library.identify(grove.chat, { ...box.env, GRPVN_AS: unique('follower') }, repo.dir),
        channel: FOLLOWED[0],
      }),
    },
  ),
  call(
    'send',
    (send, { grove, box, repo, words }, { me }) =>
      send(grove.chat, box.env, me, { target: FOLLOWED[1], body: words(16), cwd: repo.dir }, Date.now()),
    ({ message }) => message.seq > 0,
    unread,
  ),
  call(
    'peekUnread',
    (peek, { grove }, { me }) => peek(grove.chat, me),
    ([first], _, { id }) => first.id === id,
    unread,
  ),
  call(
    'markRead',
    (markRead, { grove }, { me, messages }) => markRead(grove.chat, me, messages),
    (_, world, { me }) => !isUnread(world, me),
    {
      async before(world) {
        const { me } = await unread.before(world);
        return { me, messages: world.library.peekUnread(world.grove.chat, me) };
      },
    },
  ),
  call(
    'waitForUnread',
    (wait, { grove }, { me }) => wait(grove.chat, me, { timeout: 5000 }),
    ([{ count }]) => count === 1,
    unread,
  ),
  call(
    'waitForAnswer',
    (wait, { grove }, { question }) => wait(grove.chat, question, { timeout: 5000 }),
    (answer, _, { id }) => answer.id === id,
    {
      async before(world) {
        const { library, grove, box, repo } = world;
        const draft = { target: FOLLOWED[1], body: world.words(9), question: true, cwd: repo.dir };
        const { message } = await library.send(grove.chat, box.env, await identify(world), draft, Date.now());
        return { question: message, id: await world.post(message.id) };
      },
    },
  ),
  call(
    'createAgent',
    (create, { repo, box }) => create({ cwd: repo.dir, env: box.env }),
    (agent) => agent.status().pages === 0,
    closing,
  ),
  call(
    'createAgent, resuming the long session',
    (_, world) => longAgent(world),
    (agent) => agent.lastAnswer(),
    {
      ...closing,
    },
  ),
  method(
    'status',
    (agent) => agent.status(),
    ({ session }, { facts }) => session === facts.run,
  ),
  method(
    'spend',
    (agent) => agent.spend(),
    ({ calls }, { size }) => calls > size.steps / 2,
  ),
  method(
    'recentPrompts',
    (agent) => agent.recentPrompts(3),
    (prompts) => prompts.length === 3,
  ),
  method('lastAnswer', (agent) => agent.lastAnswer(), /^(Done|Hello)\.$/),
  method(
    'setModel',
    (agent) => agent.setModel({ model: MODEL }),
    (_, __, agent) => agent.status().model === MODEL,
  ),
  method(
    'prompt',
    (agent) => agent.prompt('Go on'),
    ({ text }) => text === 'Hello.',
  ),
  method(
    'close',
    (agent) => agent.close(),
    (_, __, agent) =>
      agent
        .prompt('Go on')
        .catch(() => 'refused')
        .then((end) => end === 'refused'),
  ),
  method(
    'compact',
    (agent) => agent.compact(),
    (_, __, agent) => agent.lastAnswer() === undefined,
    {
      before: (world) => longAgent(world, (agent) => agent.prompt(world.words(300))),
      after: async (_, agent) => (await agent.prompt('Go on')) && agent.close(),
    },
  ),
  // The large session has more pages, and as many are listed as fit.
  method('listPages', (agent) => agent.listPages(), /\bp\d+\b/, { before: pagedAgent }),
  method('approvals', (agent) => JSON.stringify(agent.approvals()), /^\[\]$/),
  method('revoke', (agent) => agent.revoke('bash(ls *)') ?? JSON.stringify(agent.approvals()), /^\[\]$/),
  method('untilWoken', (agent) => agent.untilWoken(AbortSignal.timeout(5000)), /writer/, {
    async before(world) {
      world.repo.grov('config', 'wake', 'on');
      const agent = await longAgent(world, (agent) => agent.prompt('Go on'), { attended: true });
      await world.post(
        `@${world.grove.chat.value('SELECT name FROM grove_sessions WHERE session = ?', world.facts.run)}`,
      );
      return agent;
    },
    after: ({ repo }, agent) => repo.grov('config', 'wake', 'off') && agent.close(),
  }),
];
