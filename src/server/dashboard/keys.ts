// The secrets of one run of the local dashboard. They are compared as hashes, so timing reveals nothing about them.
import { hashSecret, newSecret } from '../team/secrets';

export function createKeys() {
  const token = newSecret();
  const tickets = new Set<string>();
  return {
    token,
    isToken: (secret: string) => hashSecret(secret) === hashSecret(token),
    /**
     * A ticket can be exchanged for the token once. The browser is started with a ticket, since other users can read
     * its command line.
     */
    newTicket(): string {
      const ticket = newSecret();
      tickets.add(hashSecret(ticket));
      return ticket;
    },
    spendTicket: (secret: string) => tickets.delete(hashSecret(secret)),
  };
}

export type Keys = ReturnType<typeof createKeys>;

/** The secret goes in the URL's fragment, which a browser sends neither to the server nor in a Referer. */
export const linkWith = (origin: string, secret: string): string => `${origin}/#token=${secret}`;
