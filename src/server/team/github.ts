// GitHub's web application flow, with state and PKCE. No scope is asked for, and GitHub's token is not kept.
import { CodeChallengeMethod, generateCodeVerifier, generateState, OAuth2Client } from 'arctic';
import * as z from 'zod';
import type { GithubApp } from './node';

const PROFILE = z.object({ id: z.int(), login: z.string() });
const REFUSAL = z
  .object({ error: z.string(), error_description: z.string().optional() })
  .transform(({ error, error_description = error }) => error_description.replace(/\.$/, ''));

export function githubFlow({ clientId, clientSecret, url }: GithubApp, publicUrl: string) {
  const site = url || 'https://github.com';
  const api = url ? `${url}/api/v3` : 'https://api.github.com';
  const client = new OAuth2Client(clientId, clientSecret, `${publicUrl}/login/github/callback`);
  return {
    begin() {
      const state = generateState();
      const verifier = generateCodeVerifier();
      const authorize = `${site}/login/oauth/authorize`;
      const url = client.createAuthorizationURLWithPKCE(authorize, state, CodeChallengeMethod.S256, verifier, []);
      return { url, state, verifier };
    },
    async finish(code: string, verifier: string): Promise<z.infer<typeof PROFILE>> {
      const tokens = await client.validateAuthorizationCode(`${site}/login/oauth/access_token`, code, verifier);
      // GitHub reports a refusal with status 200.
      if ('error' in tokens.data) throw new Error(REFUSAL.parse(tokens.data));
      const headers = {
        Authorization: `Bearer ${tokens.accessToken()}`,
        Accept: 'application/vnd.github+json',
        'User-Agent': 'grove',
      };
      const response = await fetch(`${api}/user`, { headers, signal: AbortSignal.timeout(15_000) });
      if (!response.ok) throw new Error(`status ${response.status}`);
      return PROFILE.parse(await response.json());
    },
  };
}
