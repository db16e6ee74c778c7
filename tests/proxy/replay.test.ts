import fc from 'fast-check';
import { expect, inject, test } from 'vitest';
import { API_NAMES, conversation } from '../support/proxied.mjs';
import { LONG, rig } from './rig';

const TOPICS = ['invoice rounding', 'shipping zones', 'coupon expiry'];

const action = fc.record({
  chat: fc.nat(1),
  kind: fc.constantFrom('say', 'say', 'say', 'rewind', 'regenerate', 'restart', 'count', 'abandon'),
  topic: fc.nat(TOPICS.length - 1),
  tools: fc.nat(2),
  thinks: fc.boolean(),
  failsFirst: fc.boolean(),
});

/** The conversation as the model sees it. */
const seen = ({ body }) =>
  JSON.stringify(body.messages ?? body.input, (key, value) => {
    if (key === 'content' && typeof value === 'string') return [{ type: 'text', text: value }];
    return key === 'cache_control' ? undefined : value;
  }).slice(0, -1);

test.each(API_NAMES)(
  '%s: no mix of restarts, retries and rewinds voids a signature or loses the cache',
  async (api) => {
    let answer;
    let serial = 0;
    let injected = 0;
    const { tokenUrl, headers, repo, provider, last, restart, log } = await rig(() => answer);
    for (const [index, topic] of TOPICS.entries()) {
      repo.write(`src/${index}.js`, `export const rule = '${topic}';\n`);
      repo.grov('remember', `The rule for ${topic} was set by the auditors`, '--file', `src/${index}.js`);
    }

    const run = async (named, actions) => {
      const chats = [0, 1].map(() => {
        const own = named ? { ...headers, 'x-grov-session': `s${serial++}` } : headers;
        // `calls` holds, for each answered request on this branch, the length of its history and what the provider got.
        return Object.assign(conversation(api, tokenUrl, { headers: own }), { calls: [] });
      });

      async function step(chat, next, failsFirst) {
        const length = chat.history.length;
        answer = { status: 529 };
        const failed = failsFirst && (await chat.post()) && last();
        answer = next;
        await chat.step();
        if (failed) expect(last().raw.toString('latin1')).toBe(failed.raw.toString('latin1'));
        const previous = chat.calls.at(-1)?.request;
        if (previous) {
          expect(seen(last()).startsWith(seen(previous))).toBe(true);
          const { cacheRead, cacheWrite, input } = previous.usage;
          expect(last().usage.cacheRead).toBeGreaterThanOrEqual(
            api === 'messages' ? cacheRead + cacheWrite : cacheRead + input - 127,
          );
        }
        if (last().raw.toString() !== chat.sent) injected++;
        chat.calls.push({ length, request: last() });
      }

      for (const { chat: index, kind, topic, tools, thinks, failsFirst } of actions) {
        const chat = chats[index];
        const thinking = thinks ? 'Hm.' : undefined;
        const prompt = { role: 'user', content: `Explain the rule for ${TOPICS[topic]}` };
        const finish = () => step(chat, { thinking, text: `Answer ${serial++}.` }, failsFirst);
        if (kind === 'restart') await restart();
        if (kind === 'say' || kind === 'abandon') {
          if (chat.history.length === 0)
            chat.history.push({ role: 'user', content: `<system-reminder>${LONG}</system-reminder>` });
          chat.history.push(prompt);
          answer = { status: 500 };
          if (kind === 'abandon') await chat.post();
          for (let call = 0; call < tools; call++) {
            const read = { name: 'read', input: { path: `src/${(topic + call + 1) % TOPICS.length}.js` } };
            if (kind === 'say') await step(chat, { thinking, tools: [read] }, failsFirst);
          }
          if (kind === 'say') await finish();
        }
        if ((kind === 'rewind' || kind === 'regenerate') && chat.calls.length > 0) {
          const [undone] = chat.calls.splice(-1 - Math.min(tools, chat.calls.length - 1));
          chat.history.length = undone.length;
          if (kind === 'rewind' && chat.history.at(-1).content?.startsWith?.('Explain'))
            chat.history[undone.length - 1] = prompt;
          await finish();
        }
        if (kind === 'count' && api === 'messages' && chat.calls.length > 0) {
          await chat.post({ max_tokens: undefined }, '/count_tokens');
          expect(seen(last()).startsWith(seen(chat.calls.at(-1).request))).toBe(true);
        }
      }
    };
    await fc.assert(fc.asyncProperty(fc.boolean(), fc.array(action, { minLength: 6, maxLength: 14 }), run), {
      numRuns: inject('suite') === 'full' ? 16 : 5,
    });
    expect(provider.requests.flatMap(({ rejection }) => rejection ?? [])).toEqual([]);
    expect(injected).toBeGreaterThan(10);
    expect(log).toEqual([]);
  },
);
