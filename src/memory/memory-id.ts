import { createHash, randomUUID } from 'node:crypto';
import type { Memory } from './memory';

/** The same source gives the same id on any machine, which is what makes a second import add nothing. */
export const derivedId = (...source: string[]): string =>
  createHash('sha256').update(JSON.stringify(source)).digest('hex').slice(0, 32);

export const freshId = (): string => derivedId(randomUUID());

/** What stays the same when a commit is rebased or picked, and so gets another hash. */
export const commitIdentity = ({ author, created_at, goal, reasoning_trace }: Memory): string =>
  derivedId(author, created_at, goal, ...reasoning_trace);
