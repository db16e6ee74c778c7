import { clip, estimateTokens } from '../../base/text';

/** About how many characters of `text` fit in `tokens`, once it is escaped as JSON for a request. */
export const charactersFor = (text: string, tokens: number): number =>
  Math.max(1, Math.floor((tokens * text.length) / estimateTokens(JSON.stringify(text))));

export function clipTokens(text: string, tokens: number): string {
  const start = clip(text, Math.ceil(tokens * 4));
  return clip(start, charactersFor(start, tokens));
}

/** As many items from the end of the list as fit in `tokens`. */
export function newestWithin<Item>(items: readonly Item[], tokens: number): Item[] {
  let left = tokens;
  const firstLeftOut = items.findLastIndex((item) => {
    left -= estimateTokens(JSON.stringify(item));
    return left < 0;
  });
  return items.slice(firstLeftOut + 1);
}
