import type { Agent } from 'node:http';
import type { Env } from '../base/paths';

/** The value of `HTTPS_PROXY`, unless `NO_PROXY` exempts this URL. */
function findForwardProxy(url: URL, env: Env): string | undefined {
  const proxy = env.https_proxy || env.HTTPS_PROXY;
  if (!proxy || url.protocol !== 'https:') return undefined;
  const names = [url.hostname, `${url.hostname}:${url.port || 443}`];
  const exempts = (rule: string) =>
    rule === '*' || names.some((name) => `.${name}`.endsWith(rule.replace(/^\*?\.?/, '.')));
  const rules = (env.no_proxy || env.NO_PROXY || '').toLowerCase().match(/[^\s,]+/g) ?? [];
  if (rules.some(exempts)) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

/** An agent that reaches `url` through the user's forward proxy, if one applies. */
export async function forwardAgent(url: URL, env: Env): Promise<Agent | undefined> {
  const proxy = findForwardProxy(url, env);
  if (!proxy) return undefined;
  if (!URL.canParse(proxy) || !proxy.startsWith('http')) throw new Error('HTTPS_PROXY must be an http or https URL.');
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  return new HttpsProxyAgent(proxy, { keepAlive: true });
}
