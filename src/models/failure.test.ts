import { expect, test } from 'vitest';
import { explainFailure } from './failure';

const model = { id: 'm', provider: 'openai', baseUrl: 'http://127.0.0.1/v1', info: {} };

const explain = (statusCode, message, fields = {}, responseHeaders = {}) =>
  explainFailure(
    Object.assign(new Error(message), {
      statusCode,
      responseHeaders,
      responseBody: JSON.stringify({ error: { message, ...fields } }),
    }),
    model,
    '',
  );

test.each([
  [400, 'prompt is too long: 213462 tokens > 200000 maximum', 'overflow'],
  [400, 'input length and `max_tokens` exceed context limit: 197000 + 21333 > 200000', 'overflow'],
  [400, 'Your input exceeds the context window of this model', 'overflow'],
  [400, 'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)', 'overflow'],
  [400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens", 'overflow'],
  [400, 'Please reduce the length of the messages or completion', 'overflow'],
  [400, 'the request exceeds the available context size, try increasing it', 'overflow'],
  [429, 'Request too large for m on tokens per min (TPM): Limit 30000, Requested 342389', 'overflow'],
  [429, 'Rate limit reached for model `m` on tokens per minute (TPM): Limit 6000, Used 5034', 'busy'],
  [429, 'Your team has either used all available credits or reached its monthly spending limit', 'quota'],
  [529, 'Overloaded', 'busy'],
])('%i "%s" is %s', (status, message, failure) => {
  expect(explain(status, message)).toMatchObject({ failure, isRetryable: failure === 'busy' });
});

test('a garbled tool call is tried again, whatever the model wrote in it', () => {
  const fields = { code: 'tool_use_failed', failed_generation: 'warn at the spend limit' };
  expect(explain(400, 'Failed to call a function', fields)).toMatchObject({ failure: 'busy', isRetryable: true });
});

test('a refusal inside a stream, or one that the provider calls final, is not tried again', () => {
  const inStream = explainFailure({ type: 'error', error: { code: 'invalid_prompt', message: 'No' } }, model, '');
  expect(inStream).toMatchObject({ isRetryable: false, message: 'openai refused the request: No.' });
  expect(explain(500, 'Broken', {}, { 'x-should-retry': 'false' }).isRetryable).toBe(false);
});

test("a time to try again is read by the provider's clock", () => {
  const headers = { date: 'Wed, 01 Jan 2020 00:00:00 GMT', 'retry-after': 'Wed, 01 Jan 2020 00:00:07 GMT' };
  expect(explain(429, 'Later', {}, headers).retryAfterMs).toBe(7000);
});
