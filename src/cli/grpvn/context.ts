// What every verb starts from: the store, the participant who speaks, and a way to print messages.

import type { Database } from '../../base/database';
import { keepListener } from '../../base/listener';
import type { Env } from '../../base/paths';
import { messageLine, unreadLine } from '../../chat/format';
import { findEnclosingSession, identify } from '../../chat/identity';
import type { Message } from '../../chat/message';
import type { Participant } from '../../chat/participant';
import { findSessionOrParent, type Presence } from '../../chat/presence';
import { openChat } from '../../chat/store';
import { type Command, defineCommand, type Invocation, JSON_OPTION, type Option, type Options } from '../command';
import { print, printJson, tell } from '../output';
import { parseCount } from './arguments';

/** Every verb takes them all, as in the Go grpvn. */
export const GLOBAL_OPTIONS = {
  as: { about: 'Speak as this agent (GRPVN_AS)', short: 'a', value: 'NAME' },
  state: { about: 'The file with name, follows and default channel (GRPVN_STATE)', short: 's', value: 'FILE' },
  scope: { about: '"project" gives each project a state file; or "host" (GRPVN_SCOPE)', value: 'SCOPE' },
  limit: { about: 'At most this many messages', short: 'n', value: 'N' },
  full: { about: 'Print whole ids', short: 'F' },
  ts: { about: 'Print times, in milliseconds since 1970', short: 't' },
  human: { about: 'Print messages as a table', short: 'H' },
  color: { about: 'Colour in the table: auto, always or never', short: 'c', value: 'WHEN' },
  ...JSON_OPTION,
} as const;

type VerbInvocation = Invocation<typeof GLOBAL_OPTIONS>;

/** The exit code for "nothing unread" and "timed out". */
export const EXIT_NOTHING = 2;

export interface VerbContext extends Pick<VerbInvocation, 'flags' | 'cwd'> {
  db: Database;
  env: Env;
  me: Participant;
  /** The host session that the command runs in. */
  presence?: Presence;
  limit?: number;
}

/** The options that choose an identity are read as the variables that they override. */
export const withIdentityOptions = ({ env, flags }: VerbInvocation): Env => ({
  ...env,
  ...(flags.as && { GRPVN_AS: flags.as }),
  ...(flags.state && { GRPVN_STATE: flags.state }),
  ...(flags.scope && { GRPVN_SCOPE: flags.scope }),
});

async function openContext(invocation: VerbInvocation): Promise<VerbContext> {
  const { flags, cwd } = invocation;
  const limit = parseCount(flags.limit, '--limit');
  if (!['auto', 'always', 'never'].includes(flags.color ?? 'auto'))
    throw new Error(`--color takes auto, always or never, not "${flags.color}".`);
  const env = withIdentityOptions(invocation);
  const db = openChat(env);
  const key = findEnclosingSession(db, env);
  const presence =
    key &&
    (findSessionOrParent(db, key) ?? (await (await import('../../session/chat/join')).joinUnasked(db, env, key, cwd)));
  return { db, env, cwd, flags, limit, presence, me: await identify(db, env, cwd, presence) };
}

interface VerbDefinition<Spec extends Options> extends Omit<Parameters<typeof defineCommand>[0], 'options' | 'run'> {
  options?: Spec;
  run(context: VerbContext, invocation: Invocation<Spec>): Promise<void>;
}

/** A command that is run as some participant. */
export const defineVerb = <const Spec extends Options = Record<never, Option>>(verb: VerbDefinition<Spec>): Command =>
  defineCommand({
    ...verb,
    options: { ...verb.options, ...GLOBAL_OPTIONS },
    async run(invocation) {
      const context = await openContext(invocation);
      await keepListener(context.env);
      await verb.run(context, invocation as Invocation<Spec>);
      context.db.leaveOpenUntilExit();
    },
  });

/** Prints data as JSON if that was asked for, and otherwise its lines, if it has any. */
export async function show({ flags }: Pick<VerbContext, 'flags'>, data: unknown, lines: string[]): Promise<void> {
  if (flags.json) await printJson(data);
  else if (lines.length > 0) await print(lines.join('\n'));
}

export async function showMessages({ db, me, flags }: VerbContext, pages: Iterable<Message[]>): Promise<void> {
  if (flags.json) return printJson([...pages].flat());
  const table = flags.human && (await import('./table')).messageTable(me, flags.color);
  for (const page of pages) {
    if (page.length > 0)
      await print(table ? table(page) : page.map((row) => messageLine(db, me, row, flags)).join('\n'));
  }
}

/** Prints the unread counts on stderr, so that an agent that only ever sends still learns of them. */
export function tellUnread({ db, me }: VerbContext): void {
  const line = unreadLine(db, me);
  if (line) tell(`[grpvn] unread: ${line} — run \`grpvn r\``);
}
