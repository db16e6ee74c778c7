// `--gro-memory` picks one of these. The mechanism is the pager's; a policy says what stands in for a page.
import { estimateTokens, oneLine } from '../../base/text';
import { scanMarkers, withoutEphemeral } from '../markers';
import { isOriginal, type RunStep, stepText, transcribe } from '../steps';
import { clipTokens, newestWithin } from './clip-tokens';

export interface Policy {
  /** What stands in for these steps, made without a model. A policy without it never pages. */
  digest?(steps: readonly RunStep[], tokens: number): string;
  /** Whether the summariser is asked first. */
  summarises?: boolean;
  /** Whether pages are searched by meaning through an HNSW graph. */
  hnsw?: boolean;
}

/** A step's visible text and actions, without the lines that it marked ephemeral. */
export const lasting = (step: RunStep): string =>
  step.kind === 'reply' ? transcribe(step, scanMarkers(withoutEphemeral(stepText(step))).visible) : transcribe(step);

const brief = (step: RunStep, tokens: number): string =>
  clipTokens(oneLine(lasting(step).slice(0, tokens * 8)), tokens);

/** What was asked, said and done, with the prompts given the first claim on the space. */
function outline(steps: readonly RunStep[], tokens: number): string {
  const lines = (wanted: (step: RunStep) => boolean, each: number, all: number) => {
    const latest = steps.filter(wanted).slice(-Math.ceil(all / 8));
    return newestWithin(
      latest.map((step) => [step.seq, brief(step, each)] as const),
      all,
    );
  };
  const asked = lines(({ kind }) => kind === 'prompt', 40, tokens / 2);
  const left = tokens - estimateTokens(JSON.stringify(asked));
  const done = lines((step) => step.kind === 'reply' || (step.kind === 'result' && !!step.failed), 30, left);
  return [...asked, ...done]
    .sort(([a], [b]) => a - b)
    .flatMap(([, line]) => line || [])
    .join('\n');
}

const FRAGMENT_TOKENS = 40;

/** Samples at the square roots of even spacing: the density grows with recency, and no chance is involved. */
function fragments(steps: readonly RunStep[], tokens: number): string {
  const originals = steps.filter(isOriginal);
  const count = Math.max(1, Math.floor(tokens / (FRAGMENT_TOKENS + 2)));
  const places = Array.from({ length: count }, (_, n) => Math.ceil(originals.length * Math.sqrt((n + 1) / count)) - 1);
  return originals.flatMap((step, at) => (places.includes(at) && brief(step, FRAGMENT_TOKENS)) || []).join('\n');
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
