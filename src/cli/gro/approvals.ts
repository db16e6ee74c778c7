// The question that asks for an approval, its answers, and the commands that list and remove rules.
import { findCheckout } from '../../base/checkout';
import { realPath } from '../../base/files';
import type { Env } from '../../base/paths';
import { oneLine } from '../../base/text';
import { keptRules } from '../../runtime/approvals/kept-rules';
import { readRule } from '../../runtime/approvals/rules';
import type { Approval, ToolRequest } from '../../runtime/options';
import { print, printJson, tell } from '../output';
import { escapeControls } from './render';

export function approvalQuestion({ name, rules, needsPerson }: ToolRequest): string {
  const question = `Allow ${oneLine(name)}? [y]es, [n]o and why`;
  if (needsPerson) return `${escapeControls(needsPerson)}\n${question}`;
  if (!rules) return question;
  return `${question}, or for ${escapeControls(rules.join(', '))}:\n[a]lways in this session, always in this [p]roject`;
}

/** Only `no` may go on, so that a prompt which begins with "yes" or "always" approves nothing. */
export function readApproval(line: string): Approval | undefined {
  const typed = line.trim().toLowerCase();
  if (/^no?[.!]+$/.test(typed)) return 'no';
  // In "no new dependencies" the first word belongs to the reason, which would mean the opposite without it.
  const reason = /^(?:(?:n\s|no?[,.:;!]+)\s*|(?=no\s))(\S.*)$/is.exec(line.trim())?.[1];
  if (reason) return { decline: reason };
  return (['yes', 'no', 'always', 'project'] as const).find((answer) => typed === answer || typed === answer[0]);
}

export const numbered = (lines: readonly string[]): string =>
  lines.map((line, at) => `${String(at + 1).padStart(2)}  ${escapeControls(line)}`).join('\n');

/** The rules that the user means by `all`, a number in the list, or a rule's text. */
export function chooseRules(rules: readonly string[], typed: string): readonly string[] {
  if (typed === 'all') return rules;
  const chosen = /^\d+$/.test(typed) ? rules[Number(typed) - 1] : rules.find((rule) => rule === readRule(typed)?.text);
  if (!chosen) throw new Error(`There is no approval "${typed}". Give a rule from the list, its number, or "all".`);
  return [chosen];
}

export const revokedText = (rules: readonly string[]): string =>
  rules.length > 0 ? `Revoked ${escapeControls(rules.join(', '))}.` : 'There is nothing to revoke.';

function keptHere(env: Env, folder: string) {
  const cwd = realPath(folder);
  return keptRules(env, findCheckout(cwd, env)?.root ?? cwd);
}

export async function listApprovals(env: Env, cwd: string, json: boolean): Promise<void> {
  const rules = keptHere(env, cwd)
    .list()
    .map(({ text }) => text);
  if (json) return printJson(rules);
  return rules.length > 0 ? print(numbered(rules)) : tell('No approvals are kept for this project.');
}

export function revokeApprovals(env: Env, cwd: string, typed: string): Promise<void> {
  const kept = keptHere(env, cwd);
  const rules = kept.list();
  const chosen = chooseRules(
    rules.map(({ text }) => text),
    typed,
  );
  for (const rule of rules) if (chosen.includes(rule.text)) kept.remove(rule);
  return print(revokedText(chosen));
}
