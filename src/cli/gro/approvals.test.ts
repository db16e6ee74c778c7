import { expect, test } from 'vitest';
import { readApproval } from './approvals';

test.each([
  ['n use pnpm', { decline: 'use pnpm' }],
  ['No, use pnpm', { decline: 'use pnpm' }],
  ['n .env is private', { decline: '.env is private' }],
  ['No new dependencies', { decline: 'No new dependencies' }],
  ['no!', 'no'],
  ['now add a test', undefined],
  ['yes, and then commit', undefined],
])('the answer "%s"', (line, expected) => expect(readApproval(line)).toEqual(expected));
