import { secretsInCommands } from './commands';
import { secretsByFormat } from './formats';
import { secretsByName } from './named-values';
import { randomValues } from './random-values';
import type { Span } from './span';

/** Where the secrets in a text are, in no order. They may overlap. */
export function findSecrets(text: string): Span[] {
  // In JSON, the `n` of a line break would join the next word. The replacement keeps every offset.
  const plain = text.replace(/(?<!\\)\\[nt]/g, (sign) => (sign === '\\n' ? ' \n' : ' \t'));
  return [...secretsByFormat(plain), ...secretsByName(plain), ...secretsInCommands(plain), ...randomValues(plain)];
}
