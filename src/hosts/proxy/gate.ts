// The MCP server of a routed host does not answer until the proxy is running, since the host connects to it right
// afterwards.
import { createInterface } from 'node:readline';
import { asObject, tryParse } from '../../base/json';
import type { Env } from '../../base/paths';
import { findRouteProblem } from './check-route';

/**
 * If the host must not connect, answers each of its requests with the reason until its input closes, and returns false.
 */
export async function passGate(env: Env, host: string): Promise<boolean> {
  const message = await findRouteProblem(env, host);
  if (!message) return true;
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method } = asObject(tryParse(line));
    // Codex shows the reason only if it comes from `initialize` alone, and not from its probe for a newer protocol too.
    const error = method === 'initialize' ? { code: -32_000, message } : { code: -32_601, message: 'Method not found' };
    if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, error })}\n`);
  }
  return false;
}
