import { oneLine } from '../../base/text';
import { findEnclosingSession } from '../../chat/identity';
import { agentName } from '../../chat/names';
import { follow as addFollows, setDefaultChannel, unfollow } from '../../chat/participant';
import { assignStateName, readScopeState, stateScope } from '../../chat/state-scope';
import { openChat } from '../../chat/store';
import { isReachable, setReachable } from '../../chat/team';
import { defineCommand } from '../command';
import { tell } from '../output';
import { defineVerb, GLOBAL_OPTIONS, show, tellUnread, withIdentityOptions } from './context';

export const id = defineVerb({
  about: 'Prints who you are, and where.',
  example: 'grpvn i',
  async run(context) {
    const { name, follow, defaultChannel = null, file = null } = context.me;
    const { cwd } = context;
    await show(context, { name, cwd, follow, default_channel: defaultChannel, state: file }, [
      oneLine(`${name}@${cwd}`),
    ]);
    tellUnread(context);
  },
});

export const init = defineCommand({
  about: 'Gives the state file its name, and prints it. Without --as, invents one.',
  example: 'grpvn init --as reviewer',
  options: { force: { about: 'Replace the name that the file has', short: 'f' }, ...GLOBAL_OPTIONS },
  async run(invocation) {
    const env = withIdentityOptions(invocation);
    const given = env.GRPVN_AS ? agentName(env.GRPVN_AS) : undefined;
    const scope = await stateScope(env, invocation.cwd);
    const db = openChat(env);
    const { name } = db.write(() => {
      const current = readScopeState(scope).name;
      if (current && !invocation.flags.force)
        throw new Error(`${scope.file} already exists, with the name ${current}. --force replaces it.`);
      return assignStateName(db, scope, given);
    });
    await show(invocation, { name, state: scope.file }, [name]);
    if (!env.GRPVN_STATE && findEnclosingSession(db, env))
      tell(`This session keeps a name of its own. To speak as ${name} here, add --as ${name}.`);
  },
});

export const follow = defineVerb({
  usage: "['#channel'…]",
  about: 'Follows channels, whose history is then unread. Alone, lists those that you follow.',
  example: `grpvn follow '#dev' '#ops'`,
  args: [0, Infinity],
  options: { delete: { about: 'Stop following', short: 'd' } },
  async run(context, { args, flags }) {
    if (args.length === 0 && flags.delete) throw new Error(`Name the '#channel' to leave, in quotes.`);
    const me = args.length > 0 ? (flags.delete ? unfollow : addFollows)(context.db, context.me, args) : context.me;
    await show(context, me.follow, args.length > 0 ? [] : me.follow.map(oneLine));
  },
});

export const defaultChannel = defineVerb({
  usage: "['#channel']",
  about: 'Sets the channel for messages with no target. Alone, prints it.',
  example: `grpvn default '#dev'`,
  args: [0, 1],
  async run(context, { args }) {
    const [channel] = args;
    const { defaultChannel: current } =
      channel === undefined ? context.me : setDefaultChannel(context.db, context.me, channel);
    await show(context, current ?? null, current && !channel ? [oneLine(current)] : []);
  },
});

export const remote = defineVerb({
  usage: '[on|off]',
  about: "Lets messages from teammates' machines wake you. They can be read either way. Alone, prints which it is.",
  example: 'grpvn remote on',
  args: [0, 1],
  async run(context, { args: [word] }) {
    const { db, me } = context;
    if (word !== undefined && word !== 'on' && word !== 'off') throw new Error(`Give on or off, not "${word}".`);
    if (word) setReachable(db, me.name, word === 'on');
    const on = isReachable(db, me.name);
    await show(context, on, [on ? 'on' : 'off']);
  },
});
