import { plural } from '../../base/text';
import { hostEnvironment, modelForHost } from '../../hosts/own-models';
import { findAuthorName } from '../../memory/author';
import { estimateRewrite } from '../../memory/extract/question';
import { type RewriteOutcome, rewriteMemory } from '../../memory/extract/rewrite-memory';
import { type RewriteState, readRewriteState } from '../../memory/extract/rewrites';
import { listMemories } from '../../memory/memory-store';
import { type Asker, estimateCost } from '../../models/ask';
import { spentToday } from '../../models/daily-cap';
import { modelLabel } from '../../models/own-model';
import { dollars } from '../../models/usage';
import type { Grove } from '../../session/grove';
import { isExcluded, requirePlace } from '../../session/places';
import { defineCommand, JSON_OPTION } from '../command';
import { print, printJson, tell } from '../output';
import { progressBar } from '../progress';
import { askYesOrNo } from './ask';
import { countFlag } from './flags';
import { withGrove } from './with-grove';

interface RewriteBatch {
  asker: Asker;
  states: RewriteState[];
}

/** The user's own memories that no model has rewritten, newest first, grouped by the host whose model is used. */
async function planBatches(grove: Grove, cwd: string, limit: number): Promise<RewriteBatch[]> {
  const { db } = grove;
  const settings = grove.settings();
  if (isExcluded(cwd, grove.env, settings)) throw new Error('This folder is excluded. See `grov exclude --list`.');
  const { project, root } = requirePlace(grove, cwd);
  const author = findAuthorName(root, grove.env, settings);
  const byHost = new Map<string, RewriteState[]>();
  let count = 0;
  for (const memory of listMemories(db, project, false)) {
    const state = memory.author === author && readRewriteState(db, memory.id);
    if (!state || state.result) continue;
    if (!byHost.has(memory.host)) byHost.set(memory.host, []);
    byHost.get(memory.host)?.push(state);
    if (++count === limit) break;
  }
  const batches: RewriteBatch[] = [];
  for (const [host, states] of byHost) {
    const env = hostEnvironment(host, grove.env);
    // This command asks for its own yes.
    const { model, none } = await modelForHost('extract', host, env, { ...settings, spend: 'on' });
    const account = { project, purpose: 'extract' };
    if (model) batches.push({ asker: { db, env, model, account, attempts: 5, dailyCap: settings.dailyCap }, states });
    else
      tell(
        `No model for ${memories(states.length)} from ${host || 'elsewhere'}, as ${none}. GROV_EXTRACT_MODEL names one.`,
      );
  }
  return batches;
}

const memories = (count: number) => plural(count, 'memory', 'memories');

function estimateBatch({ asker: { model }, states }: RewriteBatch) {
  const calls = states.map(estimateRewrite);
  return {
    model: modelLabel(model),
    memories: states.length,
    input_tokens: calls.reduce((sum, { input }) => sum + input, 0),
    cost: calls.reduce((sum, { input, output }) => sum + estimateCost(model, input, output), 0),
  };
}

export const command = defineCommand({
  about: "Has a model rewrite this project's imported memories, and others that it has not. Shows an estimate first.",
  example: 'grov extract --limit 50',
  options: {
    yes: { about: 'Go ahead without asking', short: 'y' },
    limit: { about: 'Only the newest N', short: 'n', value: 'N' },
    ...JSON_OPTION,
  },
  run: ({ flags, env, cwd }) =>
    withGrove(env, async (grove) => {
      const batches = await planBatches(grove, cwd, countFlag('limit', flags.limit, Number.POSITIVE_INFINITY));
      const estimate = batches.map(estimateBatch);
      const left = Math.max(0, grove.settings().dailyCap - spentToday(grove.db, Date.now()));
      const say = flags.json ? tell : print;
      for (const { model, memories: count, input_tokens, cost } of estimate) {
        await say(
          `${memories(count)} would go to ${model}: about ${plural(input_tokens, 'input token')}, ${dollars(cost)}.`,
        );
      }
      if (batches.length > 0)
        await say(`${dollars(left)} of today's cap is left. Work stops there, and can be taken up again.`);
      if (batches.length === 0 || !(flags.yes || (await askYesOrNo('Send them?')))) {
        if (flags.json) return printJson({ estimate, sent: false });
        return print(batches.length > 0 ? 'Nothing was sent. `grov extract --yes` goes ahead.' : 'Nothing to rewrite.');
      }

      const counts: Record<RewriteOutcome, number> = { rewritten: 0, trivial: 0, unusable: 0, skipped: 0 };
      // Oldest first, so that a later memory can supersede an earlier one.
      const work = batches.flatMap(({ asker, states }) => states.toReversed().map((state) => ({ asker, state })));
      const bar = progressBar('Rewriting');
      try {
        for (const [done, { asker, state }] of work.entries()) {
          counts[await rewriteMemory(asker, state.captured.id, true)]++;
          bar.update(done + 1, work.length);
        }
      } finally {
        bar.end();
        const summary = `Rewrote ${memories(counts.rewritten)}; ${counts.trivial} held nothing worth keeping, and ${counts.unusable} got no valid answer.`;
        await (flags.json ? printJson({ estimate, sent: true, ...counts }) : print(summary));
      }
    }),
});
