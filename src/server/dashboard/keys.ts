// The secrets of one run of the local dashboard. Comparing their hashes gives nothing away by its timing.
import { hashSecret, newSecret } from '../team/secrets';

export function createKeys() {
  const token = newSecret();
  const tickets = new Set<string>();
  return {
    token,
    isToken: (secret: string) => hashSecret(secret) === hashSecret(token),
    /** Good for one exchange against the token. It is what goes on a browser's command line, which others can read. */
    newTicket(): string {
      const ticket = newSecret();
      tickets.add(hashSecret(ticket));
      return ticket;
    },
    spendTicket: (secret: string) => tickets.delete(hashSecret(secret)),
  };
}

export type Keys = ReturnType<typeof createKeys>;

/** A browser sends no fragment to any server, and puts none in a Referer. */
export const linkWith = (origin: string, secret: string): string => `${origin}/#token=${secret}`;
