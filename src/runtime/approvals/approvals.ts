// Decides whether a call may run: by the rules in force, or else by asking.
import { errorMessage } from '../../base/errors';
import { asObject, asString } from '../../base/json';
import { quoteWord } from '../../base/shell/quote';
import type { AgentEvent, AgentOptions, AllowedRule, ToolRequest } from '../options';
import { commandParts, type Folders } from './command-parts';
import { type KeptRules, keptRules } from './kept-rules';
import { allowsTool, covers, EVERY_TOOL, offeredRule, type Rule, requireRule, toolRule } from './rules';

/** The rules to add so that the call runs unasked. Empty if it does already, and undefined if no rule could cover it. */
export function missingRules(rules: readonly Rule[], { name, input }: ToolRequest, folders: Folders) {
  if (allowsTool(rules, name)) return [];
  if (name !== 'bash') return [toolRule(name)];
  const parts = commandParts(asString(input.command) ?? '', folders);
  if (!parts?.length) return undefined;
  const missing: Rule[] = [];
  for (const part of parts) {
    if ([...rules, ...missing].some((rule) => covers(rule, part))) continue;
    const offered = offeredRule(part);
    if (!offered) return undefined;
    missing.push(offered);
  }
  return missing;
}

/** What to tell the user of a call that was refused because nobody could be asked. */
export function howToAllow({ name, rules, needsPerson }: ToolRequest): string {
  if (needsPerson) return `${needsPerson} Only a person can allow that.`;
  return `${(rules ?? [name]).map((rule) => `--allow ${quoteWord(rule)}`).join(' ')} or -y allows it.`;
}

export class Approvals {
  #rules: Rule[];
  readonly #kept?: KeptRules;

  constructor(
    readonly options: AgentOptions,
    readonly project: Folders & { root: string },
    readonly emit: (event: AgentEvent) => void,
  ) {
    this.#rules = (options.allow ?? []).map(requireRule);
    if (options.keptApprovals) this.#kept = keptRules(options.env, project.root);
  }

  /** Kept rules are read each time, so that removing one reaches the sessions that are running. */
  #inForce(): Rule[] {
    return [...this.#rules, ...(this.#kept?.list() ?? [])];
  }

  /** Allowing commands implies a shell. Allowing every tool does not. */
  get needsShell(): boolean {
    return this.#rules.some(({ tool }) => tool === 'bash');
  }

  /** Whether commands can run although no person looks at any. */
  get isUnattended(): boolean {
    const { unattended, approve } = this.options;
    const rules = this.#inForce();
    return unattended || allowsTool(rules, 'bash') || (!approve && rules.some(({ command }) => command));
  }

  /** A misspelt name would otherwise show only as a refusal, much later. */
  warnOfUnknownTools(names: readonly string[]): void {
    for (const { tool } of this.#rules)
      if (tool !== EVERY_TOOL && !names.includes(tool))
        this.emit({ type: 'notice', text: `There is no tool "${tool}" to allow.` });
  }

  list(): AllowedRule[] {
    const rules = [
      ...(this.#kept?.list() ?? []).map(({ text }) => ({ rule: text, kept: true })),
      ...this.#rules.map(({ text }) => ({ rule: text, kept: false })),
    ];
    return rules.filter(({ rule }, at) => rules.findIndex((other) => other.rule === rule) === at);
  }

  revoke(text: string): void {
    const rule = requireRule(text);
    this.#rules = this.#rules.filter((other) => other.text !== rule.text);
    this.#kept?.remove(rule);
  }

  /** Throws what the model is to be told, unless the call may run. */
  async require(call: ToolRequest): Promise<void> {
    const missing = call.needsPerson ? undefined : missingRules(this.#inForce(), call, this.project);
    if (missing?.length === 0) return;
    const request = { ...call, rules: missing?.map(({ text }) => text) };
    const { options } = this;
    if (!options.approve || (call.needsPerson && options.unattended)) throw this.#refusal(request);
    const answer = await options.approve(request);
    if (answer === 'always' || answer === 'project') this.#add(missing ?? [], answer === 'project');
    else if (answer !== 'yes') {
      const reason = asString(asObject(answer).decline)?.trim();
      throw new Error(`The user declined this${reason ? `, and said: ${reason}` : '. Do not try it another way.'}`);
    }
  }

  #refusal(request: ToolRequest): Error {
    this.emit({ type: 'notice', text: `Refused ${request.name}: there is nobody to ask. ${howToAllow(request)}` });
    const commands = this.#inForce().flatMap(({ text, command }) => (command ? text : []));
    const allowed = request.name === 'bash' && commands.length > 0 && `Allowed: ${commands.slice(0, 30).join(', ')}.`;
    const refused = 'Refused: this needs approval, and there is nobody to ask. Do not try it again.';
    return new Error([refused, request.needsPerson ?? allowed].filter(Boolean).join(' '));
  }

  #add(rules: readonly Rule[], keep: boolean): void {
    if (keep && this.#kept) {
      try {
        for (const rule of rules) this.#kept.add(rule);
        return;
      } catch (error) {
        this.emit({ type: 'notice', text: `The approval holds only until gro exits: ${errorMessage(error)}` });
      }
    }
    this.#rules.push(...rules);
  }
}
