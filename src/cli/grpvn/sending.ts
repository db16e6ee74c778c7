import { isDropNotice, looksLikeId } from '../../chat/message';
import { isTarget } from '../../chat/names';
import { bodyTooLong, MAX_BODY_BYTES, type SendResult, send as sendMessage } from '../../chat/send';
import { markReadIfNext } from '../../chat/unread';
import { waitForAnswer } from '../../chat/wait';
import { isStderrTerminal, tell } from '../output';
import { parseDuration } from './arguments';
import { defineVerb, EXIT_NOTHING, show, showMessages, tellUnread, type VerbContext } from './context';

const USAGE = "['#channel'|@name|ID] TEXT";
const WHERE = 'With no target it goes to the default channel. The text - is read from standard input.';

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    // With room for a byte-order mark and a last line ending.
    if (size > MAX_BODY_BYTES + 5) throw bodyTooLong();
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks)).replace(/\r?\n$/, '');
}

async function post(context: VerbContext, [first = '', ...rest]: string[], question: boolean): Promise<SendResult> {
  const { db, env, cwd, me, presence } = context;
  const hasTarget = rest.length > 0 && (isTarget(first) || looksLikeId(first));
  const text = (hasTarget ? rest : [first, ...rest]).join(' ');
  const body = text === '-' ? await readInput() : text;
  const hops = presence ? presence.hops : isStderrTerminal() ? 0 : undefined;
  const sent = await sendMessage(
    db,
    env,
    me,
    { target: hasTarget ? first : undefined, body, question, hops, cwd },
    Date.now(),
  );
  context.me = sent.me;
  for (const warning of sent.warnings) tell(`[grpvn] ${warning}`);
  if (sent.answers) await (await import('../../session/chat/answers')).keepAnswerFromCommand(env, sent.answers);
  return sent;
}

export const send = defineVerb({
  usage: USAGE,
  about: `Sends a message. ${WHERE}`,
  example: `grpvn s '#dev' "tests are green"`,
  args: [1, Infinity],
  async run(context, { args }) {
    const { message } = await post(context, args, false);
    await show(context, message, []);
    tellUnread(context);
  },
});

export const ask = defineVerb({
  usage: USAGE,
  about: `Asks a question and prints its id. ${WHERE}`,
  example: 'grpvn q @codex-calm-birch "which port does the mock use?" --wait',
  args: [1, Infinity],
  options: {
    wait: { about: 'Also wait for the first answer, and print it' },
    timeout: { about: 'Give up waiting after this long, with exit code 2', value: 'TIME' },
  },
  async run(context, { args, flags }) {
    const { json } = context.flags;
    if (flags.timeout && !flags.wait) throw new Error('--timeout goes with --wait.');
    const timeout = parseDuration(flags.timeout ?? '0', '--timeout');
    const { message: question } = await post(context, args, true);
    if (!(flags.wait && json)) await show(context, question, [question.id]);
    const answer = flags.wait ? await waitForAnswer(context.db, question, { timeout }) : undefined;
    if (flags.wait && json) await show(context, { ...question, answer: answer ?? null }, []);
    else if (answer) await showMessages(context, [[answer]]);
    if (answer) markReadIfNext(context.db, context.me, answer);
    else if (flags.wait) process.exitCode = EXIT_NOTHING;
    if (answer && isDropNotice(answer)) process.exitCode = 1;
    tellUnread(context);
  },
});
