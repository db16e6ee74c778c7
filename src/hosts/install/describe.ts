import { plural } from '../../base/text';
import type { ConfigChange } from './entries';

/** More rules or hooks than this are reported as a count, and not by name. */
const MAX_NAMED = 2;
const KINDS = ['rule', 'hook'];

const WORDS = {
  done: { add: 'added', update: 'updated', remove: 'removed' },
  planned: { add: 'would add', update: 'would update', remove: 'would remove' },
  found: { add: 'lacks', update: 'has an outdated form of', remove: 'still has' },
};

/** One phrase for each verb, such as `added the MCP server and 9 hooks`. */
export function describeChanges(changes: readonly ConfigChange[], tense: keyof typeof WORDS): string[] {
  return [...new Set(changes.map(({ verb }) => verb))].map((verb) => {
    const names = changes.filter((change) => change.verb === verb).map(({ what }) => what);
    const listed = KINDS.reduce((list, kind) => {
      const others = list.filter((name) => !name.split(' ').includes(kind));
      return list.length - others.length > MAX_NAMED ? [...others, plural(list.length - others.length, kind)] : list;
    }, names);
    return `${WORDS[tense][verb]} ${new Intl.ListFormat('en-GB').format(listed)}`;
  });
}
