import { createHash, randomBytes } from 'node:crypto';

export const newId = (): string => randomBytes(8).toString('hex');

/** The prefix lets `redact` recognise a token that leaks into a transcript. */
export const newSecret = (): string => `grove_${randomBytes(32).toString('base64url')}`;

/** A secret has 256 random bits, so a fast hash with no salt is enough. */
export const hashSecret = (text: string): string => createHash('sha256').update(text).digest('base64url');
