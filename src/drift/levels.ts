import { DRIFT_LEVELS } from '../base/settings';

export type Level = 'none' | (typeof DRIFT_LEVELS)[number];

export const levelRank = (level: Level): number => ['none', ...DRIFT_LEVELS].indexOf(level);

export const lowerLevel = (a: Level, b: Level): Level => (levelRank(a) < levelRank(b) ? a : b);

/** The lowest score that is on track. */
export const ON_TRACK = 7;

/** `before` is the level and score after the previous check. */
export function levelFor(score: number, before: { level: Level; score?: number }): Level {
  if (score >= ON_TRACK) return 'none';
  if (score >= 5) return (before.score ?? ON_TRACK) < ON_TRACK ? 'nudge' : 'none';
  if (score >= 3) return 'correct';
  return levelRank(before.level) >= levelRank('intervene') ? 'halt' : 'intervene';
}
