// `--gro-memory` picks one of these. The pager does the moving; a policy says what text takes the moved steps' place.
import { estimateTokens, oneLine } from '../../base/text';
import { scanMarkers, withoutEphemeral } from '../markers';
import { isOriginal, type RunStep, stepText, transcribe } from '../steps';
import { clipTokens, newestWithin } from './clip-tokens';

export interface Policy {
  /** What stands in for these steps, made without a model. A policy without it never pages. */
  digest?(steps: readonly RunStep[], tokens: number): string;
  /** Whether a model's summary is tried first, with `digest` as the fallback. */
  summarises?: boolean;
  /** Whether the pages' embeddings are searched through an HNSW graph, in place of a scan. */
  hnsw?: boolean;
}

/** A step's visible text and actions, without the lines that it marked ephemeral. */
export const durableText = (step: RunStep): string =>
  step.kind === 'reply' ? transcribe(step, scanMarkers(withoutEphemeral(stepText(step))).visible) : transcribe(step);

const excerpt = (step: RunStep, tokens: number): string =>
  clipTokens(oneLine(durableText(step).slice(0, tokens * 8)), tokens);

/** One short line for each of the latest prompts, replies and failed calls. Prompts get up to half the space first. */
function outline(steps: readonly RunStep[], tokens: number): string {
  const linesBySeq = (wanted: (step: RunStep) => boolean, tokensEach: number, total: number) => {
    const latest = steps.filter(wanted).slice(-Math.ceil(total / 8));
    const lines = new Map(latest.map((step) => [step.seq, excerpt(step, tokensEach)]));
    return new Map(newestWithin([...lines], total));
  };
  const asked = linesBySeq(({ kind }) => kind === 'prompt', 40, tokens / 2);
  const left = tokens - estimateTokens(JSON.stringify([...asked]));
  const done = linesBySeq((step) => step.kind === 'reply' || (step.kind === 'result' && !!step.failed), 30, left);
  return steps.flatMap(({ seq }) => asked.get(seq) || done.get(seq) || []).join('\n');
}

const FRAGMENT_TOKENS = 40;

/**
 * Short excerpts of a sample of the steps. Square-root spacing picks more recent steps than old ones,
 * deterministically.
 */
function fragments(steps: readonly RunStep[], tokens: number): string {
  const originals = steps.filter(isOriginal);
  const count = Math.max(1, Math.floor(tokens / (FRAGMENT_TOKENS + 2)));
  const sampled = Array.from({ length: count }, (_, n) => Math.ceil(originals.length * Math.sqrt((n + 1) / count)) - 1);
  return originals.flatMap((step, at) => (sampled.includes(at) && excerpt(step, FRAGMENT_TOKENS)) || []).join('\n');
}

const POLICIES = new Map<string, Policy>([
  ['virtual', { digest: outline, summarises: true }],
  ['simple', {}],
  ['fragmentation', { digest: fragments }],
  ['hnsw', { digest: () => '', hnsw: true }],
]);

export const DEFAULT_POLICY = 'virtual';

export function policyNamed(name = DEFAULT_POLICY): Policy {
  const policy = POLICIES.get(name);
  if (!policy) throw new Error(`Unknown memory policy "${name}". The policies: ${[...POLICIES.keys()].join(', ')}.`);
  return policy;
}
