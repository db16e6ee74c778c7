// How `grov recall` shows a ranking.
import { clip, oneLine } from '../../base/text';
import type { Briefing } from '../../memory/briefing';
import { shortId } from '../../memory/memory';
import type { Recalled } from '../../memory/recall';
import { colorize } from '../output';

const MAX_SHOWN_TERMS = 12;

const rounded = (value: number): number => Number(value.toFixed(4));
const isBriefed = ({ memory }: Recalled, briefing?: Briefing): boolean =>
  !!briefing?.entries.some((entry) => entry.memory.id === memory.id);

/** The ranking's fields, which the JSON output adds to each memory. */
export function describeVerdicts(result: Recalled, briefing?: Briefing): object {
  const { score, confidence, relevant, repeats, why } = result;
  return {
    score: rounded(score),
    confidence: rounded(confidence),
    relevant,
    briefed: isBriefed(result, briefing),
    repeats,
    why,
  };
}

export function resultLine(result: Recalled, briefing?: Briefing): string {
  const { memory, verdict, score } = result;
  const cells = [
    score.toFixed(2).padStart(6),
    isBriefed(result, briefing) ? 'briefed' : '       ',
    colorize('dim', shortId(memory.id)),
  ];
  return [...cells, verdict.freshness.padEnd(8), clip(oneLine(memory.task), 80)].join('  ');
}

function explainBriefing(result: Recalled, briefing?: Briefing): string {
  if (isBriefed(result, briefing)) return 'briefed';
  if (result.repeats) return `not briefed: it repeats ${shortId(result.repeats)}`;
  if (result.relevant) return 'not briefed: no room is left';
  return briefing ? 'not briefed: too weak beside the best' : 'not briefed: nothing fits the prompt well enough';
}

export function explainResult(result: Recalled, briefing?: Briefing): string {
  const { terms = [], parts = {} } = result.why ?? {};
  const shown = Object.entries(parts)
    .filter(([, part]) => Math.abs(part) >= 0.005)
    .sort((a, b) => b[1] - a[1])
    .map(
      ([name, part]) =>
        `${name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)} ${part > 0 ? '+' : ''}${part.toFixed(2)}`,
    );
  const more = terms.length > MAX_SHOWN_TERMS ? ` and ${terms.length - MAX_SHOWN_TERMS} more` : '';
  return [
    resultLine(result, briefing),
    `Terms: ${terms.slice(0, MAX_SHOWN_TERMS).join(', ') || 'none'}${more}`,
    `Score: ${shown.join(', ')}`,
    `Confidence: ${result.confidence.toFixed(2)}; ${explainBriefing(result, briefing)}`,
  ].join('\n        ');
}
