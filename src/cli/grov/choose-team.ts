import { oneLine } from '../../base/text';
import type { ApiCall } from '../../sync/client';
import type { Me, Membership } from '../../sync/protocol';

export const TEAM_OPTION = { team: { about: "The team's id or name, if you are in several", value: 'ID' } } as const;

export async function chooseTeam(call: ApiCall, typed: string | undefined): Promise<Membership> {
  const { teams } = await call<Me>('GET', '/me');
  const named = teams.find(({ id, name }) => id === typed || name.toLowerCase() === typed?.toLowerCase());
  const team = typed === undefined && teams.length === 1 ? teams[0] : named;
  if (team) return { ...team, name: oneLine(team.name) };
  if (teams.length === 0) throw new Error('You are in no team. Ask for an invitation, and give it to `grov login`.');
  const lead = typed === undefined ? 'Name a team with --team.' : `You are in no team "${typed}".`;
  throw new Error(`${lead} Yours: ${teams.map(({ name }) => name).join(', ')}.`);
}
