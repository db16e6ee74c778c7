// What `grov team` can do.
import { age, oneLine } from '../../base/text';
import { shortId } from '../../memory/memory';
import type { Revision } from '../../server/team/curation';
import type { ApiCall } from '../../sync/client';
import type { Account, Role } from '../../sync/protocol';
import { columns, type Option } from '../command';
import { didYouMean } from '../near-miss';
import { TEAM_OPTION } from './choose-team';

interface TeamRequest {
  call: ApiCall;
  /** Calls a route of the chosen team. */
  inTeam<Answer>(method: string, path: string[], body?: object, query?: string): Promise<Answer>;
  /** The action's argument. */
  word: string;
  role: Role;
  days?: number;
  memoryId(): Promise<string>;
}

interface TeamActionResult {
  /** What --json prints. */
  data: unknown;
  text: string;
}

export interface TeamAction {
  /** The placeholder for its one argument, if it has one. */
  takes?: string;
  about: string;
  /** What follows the action's name in its example. */
  example?: string;
  /** By default, --team alone. */
  options?: Readonly<Record<string, Option>>;
  run(request: TeamRequest): Promise<TeamActionResult>;
}

type Member = Account & { role: Role };
type Token = { id: string; kind: string; label: string; created_at: number; current: boolean };

const listResult = <Item>(items: Item[], none: string, line: (item: Item) => string): TeamActionResult => ({
  data: items,
  text: items.map(line).join('\n') || none,
});

async function changeMember({ inTeam, word }: TeamRequest, method: string, body?: object): Promise<unknown> {
  const members = await inTeam<Member[]>('GET', ['members']);
  const member = members.find(({ name, handle }) => [name.toLowerCase(), handle].includes(word.toLowerCase()));
  const hint =
    didYouMean(
      word.toLowerCase(),
      members.map(({ handle }) => handle),
    ) || ' `grov team` lists them.';
  if (!member) throw new Error(`The team has no member "${word}".${hint}`);
  return inTeam(method, ['members', member.id], body);
}

const reviewAction = (approve: boolean): TeamAction => ({
  takes: 'NUMBER',
  about: approve ? 'Give a proposed memory to the team' : 'Erase a proposed memory from the server',
  example: '42',
  async run({ inTeam, word }) {
    if (!/^\d+$/.test(word)) throw new Error('Give the number that `grov team pending` shows before the title.');
    return { data: await inTeam('POST', ['proposals', word], { approve }), text: approve ? 'Approved.' : 'Rejected.' };
  },
});

async function allProposals({ inTeam }: TeamRequest): Promise<Revision[]> {
  for (const all: Revision[] = []; ; ) {
    const page = await inTeam<Revision[]>('GET', ['proposals'], undefined, `?after=${all.at(-1)?.seq ?? 0}`);
    if (page.length === 0) return all;
    all.push(...page);
  }
}

function proposalText({ seq, by, entry: { project, record } }: Revision): string {
  const { id, task, files, reasoning_trace, decisions, constraints, commands, dead_ends = [], keywords = [] } = record;
  const statements = [
    ...reasoning_trace,
    ...constraints,
    ...dead_ends,
    keywords.join(', '),
    ...[...decisions, ...commands].map((part) => Object.values(part).join(' ')),
  ];
  const head = `${seq}  ${task} (${shortId(id)}, ${by} in ${project.name})`;
  return [head, ...new Set([...statements, files.map(({ path }) => path).join(' ')])]
    .filter(Boolean)
    .map(oneLine)
    .join('\n    ');
}

export const ACTIONS: Readonly<Record<string, TeamAction> & { members: TeamAction }> = {
  members: {
    about: 'List the members, with their names in chat',
    async run({ inTeam }) {
      const members = await inTeam<Member[]>('GET', ['members']);
      const text = columns(members.map(({ name, role, handle }) => [name, `${role.padEnd(6)}  @${handle}/`]));
      return { data: members, text };
    },
  },
  invite: {
    about: 'Print an invitation',
    example: '--days 1',
    options: {
      ...TEAM_OPTION,
      owner: { about: 'Make its holder an owner' },
      days: { about: 'How long it lasts; 7 by default', value: 'N' },
    },
    async run({ inTeam, role, days }) {
      const invitation = await inTeam<{ url: string }>('POST', ['invitations'], { role, days });
      return { data: invitation, text: invitation.url };
    },
  },
  role: {
    takes: 'NAME',
    about: 'Make someone a member, or with --owner an owner',
    example: 'reviewer --owner',
    options: { ...TEAM_OPTION, owner: { about: 'Make them an owner' } },
    run: async (request) => ({
      data: await changeMember(request, 'PATCH', { role: request.role }),
      text: `${request.word}: ${request.role}`,
    }),
  },
  remove: {
    takes: 'NAME',
    about: 'Remove a member, or yourself',
    example: 'contractor',
    run: async (request) => ({ data: await changeMember(request, 'DELETE'), text: `Removed ${request.word}.` }),
  },
  review: {
    takes: 'on|off',
    about: 'Require review before a memory is given to others',
    example: 'on',
    async run({ inTeam, word }) {
      if (word !== 'on' && word !== 'off') throw new Error(`Review is on or off, not "${word}".`);
      return { data: await inTeam('PATCH', [], { review: word === 'on' }), text: `Review is ${word}.` };
    },
  },
  pending: {
    about: 'List what waits for review',
    run: async (request) => listResult(await allProposals(request), 'Nothing waits for review.', proposalText),
  },
  approve: reviewAction(true),
  reject: reviewAction(false),
  retract: {
    takes: 'ID',
    about: "Erase a memory from the server and every replica; an owner may erase anyone's",
    example: '3fa85f6457',
    run: async ({ inTeam, memoryId }) => ({
      data: await inTeam('DELETE', ['memories', await memoryId()]),
      text: 'Retracted.',
    }),
  },
  tokens: {
    about: 'List your sign-ins',
    run: async ({ call }) =>
      listResult(await call<Token[]>('GET', '/me/tokens'), '', ({ id, kind, label, created_at, current }) =>
        [id, kind.padEnd(7), age(created_at, Date.now()), label, current ? '(this one)' : ''].join('  ').trim(),
      ),
  },
  revoke: {
    takes: 'ID',
    about: 'End one of your sign-ins',
    example: '9c1e4b7a02d3f865',
    run: async ({ call, word }) => ({
      data: await call('DELETE', `/me/tokens/${encodeURIComponent(word)}`),
      text: 'Revoked.',
    }),
  },
};
