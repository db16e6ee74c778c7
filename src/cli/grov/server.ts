import { once } from 'node:events';
import type { Env } from '../../base/paths';
import type { Logger } from '../../server/team/engine';
import { inviteAsOperator, serveTeams } from '../../server/team/serve';
import { DEFAULT_PORT } from '../../sync/server-url';
import { type Command, defineCommand, JSON_OPTION } from '../command';
import { didYouMean } from '../near-miss';
import { print, printJson, tell } from '../output';
import { portFlag } from './flags';

const PUBLIC_URL = { 'public-url': { about: 'Where people reach it; or GROVE_PUBLIC_URL', value: 'URL' } } as const;

const readPublicUrl = (flags: { 'public-url'?: string }, env: Env) => flags['public-url'] ?? env.GROVE_PUBLIC_URL;

const log: Logger = (level, event, fields) =>
  process.stdout.write(`${JSON.stringify({ time: new Date().toISOString(), level, event, ...fields })}\n`);

const serve = defineCommand({
  usage: '[invite]',
  about: `Runs the team server: on SQLite, or with DATABASE_URL on PostgreSQL. It logs JSON lines to stdout.
GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET turn on GitHub sign-in. \`grov server invite\` lets people in.`,
  example: 'grov server --host 0.0.0.0 --public-url https://grove.example.com --trust-proxy',
  options: {
    port: { about: `${DEFAULT_PORT} by default; 0 for any that is free`, value: 'N' },
    host: { about: 'The address to listen on; 127.0.0.1 by default', value: 'H' },
    ...PUBLIC_URL,
    'tls-cert': { about: 'Serve HTTPS with this PEM certificate chain', value: 'FILE' },
    'tls-key': { about: 'Its private key', value: 'FILE' },
    'trust-proxy': { about: "Take a caller's address from X-Forwarded-For" },
  },
  args: [0, 1],
  async run({ args: [word], flags, env }) {
    if (word)
      throw new Error(`Unknown action "${word}".${didYouMean(word, ['invite']) || ' See `grov server --help`.'}`);
    const { host, 'tls-cert': cert, 'tls-key': key } = flags;
    if (!cert !== !key) throw new Error('Give both --tls-cert and --tls-key.');
    const tls = cert && key ? { cert, key } : undefined;
    const options = {
      port: portFlag(flags.port),
      host,
      publicUrl: readPublicUrl(flags, env),
      trustProxy: flags['trust-proxy'],
    };
    // The server must keep running if the reader of its log goes away.
    process.stdout.on('error', () => {});
    const stopSignal = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    const { node, close } = await serveTeams(env, { ...options, tls }, log);
    if (process.stderr.isTTY)
      tell(`Serving ${node.publicUrl}. To let the first person in: grov server invite --team NAME --owner`);
    if (host && !options.publicUrl && !/^(localhost$|127\.|::1$)/.test(host))
      tell('Other machines are turned away until --public-url names the HTTPS address that they use.');
    await stopSignal;
    await close();
  },
});

const invite = defineCommand({
  about: "Prints an invitation that works once, and makes the team if need be. Run it with the server's environment.",
  example: 'grov server invite --team acme --owner',
  options: {
    team: { about: "The team's name", value: 'NAME' },
    owner: { about: 'Make its holder an owner' },
    days: { about: 'How long it lasts; 7 by default', value: 'N' },
    user: { about: 'Sign its holder in to this account, whose owner lost their tokens', value: 'NAME' },
    ...PUBLIC_URL,
    ...JSON_OPTION,
  },
  async run({ flags, env }) {
    if (!flags.team) throw new Error('Name the team: grov server invite --team NAME');
    const invitation = await inviteAsOperator(env, flags.team, {
      role: flags.owner ? 'owner' : 'member',
      days: flags.days === undefined ? undefined : Number(flags.days),
      user: flags.user,
      publicUrl: readPublicUrl(flags, env),
    });
    if (flags.json) return printJson(invitation);
    await print(invitation.url);
    if (invitation.new_team)
      tell(`Made the team "${flags.team}".${flags.owner ? '' : ' It has no owner yet: invite one with --owner.'}`);
    tell('It works once. Open it in a browser, or run: grov login URL --name NAME');
  },
});

export const command: Command = (name, argv) =>
  argv[0] === 'invite' ? invite(`${name} invite`, argv.slice(1)) : serve(name, argv);
