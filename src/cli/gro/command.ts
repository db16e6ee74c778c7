import { isatty } from 'node:tty';
import { VERSION } from '../../base/version';
import { currentGroFlag } from '../../older/aliases';
import { type Command, defineCommand } from '../command';
import { print, tell } from '../output';
import { agentOptions, FLAGS, outputFormat } from './flags';

const SILENT_INPUT_MS = 3000;
const MAX_INPUT_BYTES = 8 * 1024 * 1024;

/** Spells the flags as the parser needs them. It has no optional values, so a `-r` without an id gets an empty one. */
function normalizeFlags(argv: readonly string[]): string[] {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length;
  return argv.map((word, at) => {
    if (at >= end) return word;
    const lacksId = ['-r', '--resume'].includes(word) && /^(-|$)|\s/.test(argv[at + 1] ?? '');
    return lacksId ? '--resume=' : currentGroFlag(word);
  });
}

async function pipedInput(): Promise<string> {
  if (isatty(0)) return '';
  const hint = setTimeout(
    tell,
    SILENT_INPUT_MS,
    'gro: waiting for standard input to end; give it < /dev/null if there is none.',
  );
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > MAX_INPUT_BYTES) break;
    chunks.push(chunk);
  }
  clearTimeout(hint);
  if (size > MAX_INPUT_BYTES)
    throw new Error(
      'Standard input is larger than 8 MB. Save it as a file in the project, and name that in the prompt.',
    );
  return new TextDecoder().decode(Buffer.concat(chunks)).trimEnd();
}

const gro = defineCommand({
  usage: '[PROMPT]',
  about: 'A coding agent for any model, whose context never overflows. Piped input is added to the prompt.',
  example: 'git diff | gro -p "Review this"',
  args: [0, Infinity],
  options: FLAGS,
  async run(invocation) {
    const { args, flags, env, cwd } = invocation;
    const format = outputFormat(invocation);
    if (flags.version) return print(VERSION);
    if (flags['set-key'] !== undefined) {
      if (args.length > 0)
        throw new Error('The key is asked for, or read from standard input, to keep it out of your history.');
      return (await import('./set-key')).setKey(flags['set-key'], await pipedInput());
    }
    if (flags['mcp-login'] !== undefined) return (await import('./mcp-login')).mcpLogin(flags['mcp-login'], invocation);
    if (flags['mcp-logout'] !== undefined)
      return (await import('./mcp-login')).mcpLogout(flags['mcp-logout'], invocation);
    if (flags.delete === '') throw new Error('--delete needs the id of a session. `gro --list` shows them.');
    if (flags.all && !flags.list) throw new Error('--all goes with --list.');
    if (flags.delete) return (await import('./sessions')).deleteSession(env, cwd, flags.delete);
    if (flags.revoke !== undefined) return (await import('./approvals')).revokeApprovals(env, cwd, flags.revoke);
    if (flags.approvals) return (await import('./approvals')).listApprovals(env, cwd, format !== 'text');
    if (flags.list)
      return (await import('./sessions')).listSessions(env, flags.all ? undefined : cwd, format !== 'text');
    if (flags.interactive && (flags.print || format !== 'text'))
      throw new Error('-i cannot be used with -p or a JSON format.');
    if (flags.persistent && (flags.interactive || flags.print || format !== 'text'))
      throw new Error('--persistent answers in chat, so it cannot be used with -i, -p or a JSON format.');
    if (flags.persistent) return (await import('./persistent')).runPersistent(invocation);
    const workerFlag = (['join', 'as', 'lease'] as const).find((flag) => flags[flag]?.length);
    if (workerFlag) throw new Error(`--${workerFlag} goes with --persistent.`);

    const options = agentOptions(invocation);
    const typed = args.join(' ').trim();
    const isTerminal = isatty(0) && isatty(1) && !flags.print && format === 'text';
    if (isTerminal && flags.resume === '') options.resume = await (await import('./sessions')).pickSession(env, cwd);
    if (isTerminal || flags.interactive) {
      const once = typed !== '' && !flags.interactive;
      return (await import('./interactive')).runInteractive(options, typed, once);
    }
    const prompt = [typed, await pipedInput()].filter(Boolean).join('\n\n');
    if (!prompt && !options.resume)
      throw new Error('There is no prompt. Give one as an argument or on standard input.');
    return (await import('./print-mode')).runPrintMode(options, prompt, format);
  },
});

export const command: Command = (name, argv) => gro(name, normalizeFlags(argv));
