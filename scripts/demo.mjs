// Shows Grove at work in a throwaway home and repository, through the built commands.

import { startProvider } from '../tests/fakes/provider.mjs';
import { chatSession } from '../tests/support/chat-session.mjs';
import { call, groAt, jobsDone, withSummaries } from '../tests/support/gro.mjs';
import { CART, hookedSession } from '../tests/support/hooked-session.mjs';
import { createWriter } from '../tests/support/long-session.mjs';
import { createSandbox } from '../tests/support/sandbox.mjs';

const box = createSandbox();
const repo = box.repo('shop', { 'src/cart.js': CART });

const heading = (text) => console.log(`\n== ${text}\n`);
const show = (text) => console.log(text.trimEnd().replace(/^/gm, '   '));
function shell(name, ...args) {
  console.log(`$ ${[name, ...args.map((arg) => (/[\s#]/.test(arg) ? `'${arg}'` : arg))].join(' ')}`);
  const { status, stdout, stderr } = repo.run(name, args);
  if (status !== 0) throw new Error(`${name} exited with ${status}: ${stderr}`);
  if (stdout) show(stdout);
  return stdout;
}

function newSession(prompt) {
  const { notice, context } = hookedSession(repo).prompt(prompt);
  if (!context) throw new Error('The session was told nothing.');
  console.log(`> ${prompt}\n\nThe user sees:`);
  show(notice);
  console.log('The model is given:');
  show(context);
}

function memory() {
  heading('An agent finishes a turn. (A script plays Claude Code, and fires the real hooks.)');
  const prompt = 'Raise the tax to 0.2';
  const answer = 'Raised the tax to 0.2. I kept it a constant because the invoices import it.';
  hookedSession(repo).turn(prompt, answer, (agent) => agent.edit('src/cart.js', '0.1', '0.2'));
  console.log(`> ${prompt}\n< ${answer}\n`);
  shell('grov', 'status');

  heading('A new session is briefed.');
  newSession('Why is the tax in the cart a constant?');

  heading('The code changes, and the memory is flagged.');
  repo.write('src/cart.js', CART.replace('0.1', 'taxFor(region)'));
  shell('grov', 'status');
  newSession('Why is the tax in the cart a constant?');
}

async function chat() {
  heading('Two agents open another project, and find each other with no set-up.');
  const api = box.repo('api', { 'config.js': 'export const port = 3000;\n' });
  const claude = chatSession(api);
  const codex = chatSession(api, { host: 'codex' });
  const grpvn = (agent, ...args) => {
    console.log(`${agent.name}$ grpvn ${args.map((arg) => (/\s/.test(arg) ? `'${arg}'` : arg)).join(' ')}`);
    const output = agent.grpvn.ok(...args);
    if (output) show(output);
    return output;
  };
  show(codex.introduction);
  const portLine = (port) => `export const port = ${port};`;
  claude.prompt('Move the server off port 3000');
  claude.edit('config.js', portLine(3000), portLine(4010));
  claude.stop();
  grpvn(codex, 'who');

  heading("One is about to overwrite the other's line, and is stopped once.");
  show(codex.edit('config.js', portLine(4010), portLine(8080)).deny);

  heading('It asks. The idle agent is woken, and answers.');
  const waiter = claude.startWaiter();
  const question = grpvn(codex, 'q', `@${claude.name} why does the server use port 4010?`);
  show((await waiter.done).stderr);
  grpvn(claude, 'r');
  grpvn(claude, 's', question, 'The payment mock only calls back to 4010.');
  grpvn(codex, 'status', question);
  grpvn(codex, 'r');

  heading('The answer is now a memory of the project.');
  show(api.grov('recall', 'Which port does the payment mock call?'));
}

async function gro() {
  heading('gro pages its context. (A script plays the model, with a budget of only 6,000 tokens.)');
  const writer = createWriter();
  const fact = 'The staging database is called kestrel, and listens on port 6543.';
  const answers = [call('read', { path: 'src/cart.js' }), { text: 'Noted.' }];
  const provider = await startProvider(withSummaries(() => answers.shift() ?? { text: writer.filler(1000) }));
  async function session(args, input) {
    const { status, stdout, stderr } = await groAt(repo, provider.url).run(args, { input });
    if (status !== 0) throw new Error(`gro exited with ${status}: ${stderr}`);
    return stdout;
  }
  try {
    console.log(`$ gro -i --context-tokens 6000\n> ${fact}\n> (twenty more turns)\n> /cost`);
    const prompts = [fact, ...Array.from({ length: 20 }, () => writer.filler(200)), '/cost'];
    const output = await session(['-i', '--context-tokens', '6000'], prompts.join('\n'));
    show(output.match(/^(Moved |\$).*/gm).join('\n'));

    console.log("\n$ gro -c 'Where do I connect to reach kestrel?'\n\nThe model is given, from disk:");
    await session(['-c', 'Where do I connect to reach kestrel?']);
    const blocks = provider.requests.findLast(({ body }) => body.tools).body.messages.at(-1).content;
    const recalled = blocks.find(({ text }) => text.includes(fact));
    if (!recalled) throw new Error('The fact was not recalled.');
    show(recalled.text);
    await jobsDone(box);
  } finally {
    provider.close();
  }
}

try {
  for (const part of [memory, chat, gro]) await part();
} finally {
  box.remove();
}
