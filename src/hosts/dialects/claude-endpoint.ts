import type { Endpoint } from '../../base/events';
import type { Env } from '../../base/paths';

/** Claude Code passes its own environment to hooks, including the variables set in its settings. */
export function claudeEndpoint(env: Env): Endpoint | undefined {
  const usesCloudProvider = Object.entries(env).some(
    ([name, value]) =>
      /^CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|\w*AWS)/.test(name) && !/^(0|false|)$/i.test(value ?? ''),
  );
  if (usesCloudProvider) return undefined;
  // With ANTHROPIC_AUTH_TOKEN the session signs in to a gateway, which must not be sent the API key.
  const key = env.ANTHROPIC_API_KEY && !env.ANTHROPIC_AUTH_TOKEN ? 'variable' : undefined;
  return { provider: 'anthropic', baseUrl: env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com', key };
}
