import { Agent } from 'node:http';
import { send } from '../../tests/support/proxied.mjs';
import { resolveField } from './row.mjs';

const agent = new Agent({ keepAlive: true });

export const http = (url, options) => send(url, { method: 'GET', agent, ...options });

/**
 * Returns a function that makes rows for one server. `connect` gives its `url` and `token`. A row's line is a method and a route's
 * pattern, whose parameters are taken from what was given; the row may have `query`, `body`, `headers` and `status`.
 * Its output is the answer's text, after the place that it redirects to.
 */
export const routeRowFactory =
  (server, connect) =>
  (line, check, { query, body, headers, status = 200, before, ...row } = {}) => ({
    name: `${server} ${line}`,
    check,
    ...row,
    async before(world) {
      const to = await connect(world);
      return { ...(await before?.(world, to)), to };
    },
    async run(world, given) {
      const [method, pattern] = line.split(',')[0].split(' ');
      const { url, token, id: team } = given.to;
      const path = pattern.replace(/:(\w+)/g, (_, name) => ({ team, ...given })[name]);
      const content = resolveField(body, world, given);
      const answer = await http(`${url}${path}?${new URLSearchParams(resolveField(query, world, given))}`, {
        method,
        headers: { origin: url, ...(resolveField(headers, world, given) ?? { authorization: `Bearer ${token}` }) },
        body: typeof content === 'object' ? JSON.stringify(content) : content,
      });
      if (answer.status !== status) throw new Error(`It answered ${answer.status}: ${answer.text}`);
      return (answer.headers.location ?? '') + answer.text;
    },
  });
