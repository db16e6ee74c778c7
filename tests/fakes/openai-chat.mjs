// Chat Completions, as OpenAI, xAI, Groq and local servers speak it.
import { demandFits, openaiError } from './openai-responses.mjs';
import { automaticUsage } from './prompt-cache.mjs';
import { checkImages, checkOpenaiTools } from './tool-rules.mjs';
import { dataEvent, demand, newId, outputTokens, pieces } from './wire.mjs';

const promptParts = (body) => [body.tools ?? [], ...body.messages];

function checkToolPairs(messages) {
  let open = new Set();
  for (const message of [...messages, {}]) {
    if (message.role === 'tool') {
      demand(
        open.delete(message.tool_call_id),
        "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'.",
      );
      continue;
    }
    demand(
      open.size === 0,
      `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id': ${[...open]}`,
    );
    open = new Set(message.tool_calls?.map(({ id }) => id));
  }
}

export const chat = {
  name: 'chat',
  path: /\/chat\/completions$/,
  error: openaiError,
  check({ request: { body }, contextTokens }) {
    demand(typeof body.model === 'string', 'You must provide a model parameter.');
    demand(Array.isArray(body.messages) && body.messages.length > 0, "Missing required parameter: 'messages'.");
    demand(body.stream || !body.stream_options, "'stream_options' is only allowed when 'stream' is enabled.");
    demand(
      !(/^gpt-6/.test(body.model) && body.tools?.length && body.reasoning_effort !== 'none'),
      `Function tools with reasoning are not supported for ${body.model} in /v1/chat/completions. Use /v1/responses.`,
    );
    checkToolPairs(body.messages);
    checkOpenaiTools(
      body.tools?.flatMap((tool) => tool.function ?? []) ?? [],
      body.model.startsWith('grok-') ? 200 : 128,
    );
    checkImages(body.messages, body.model.includes('gpt-oss') ? [] : ['image/png', 'image/jpeg']);
    demandFits(promptParts(body), contextTokens);
  },
  usage: (call, answer) => automaticUsage(call, promptParts(call.request.body), answer, outputTokens(answer)),
  answer({ body, url, at, usage: { input, cacheRead, output } }, { thinking, text, tools = [], stop, chunks }) {
    const head = { id: newId('chatcmpl'), created: Math.floor(at / 1000), model: body.model };
    const usage = {
      prompt_tokens: input + cacheRead,
      prompt_tokens_details: { cached_tokens: cacheRead },
      completion_tokens: output,
      total_tokens: input + cacheRead + output,
    };
    const calls = tools.map(({ id = newId('call'), name, input }) => ({
      id,
      type: 'function',
      function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
    }));
    const finish_reason =
      { length: 'length', refusal: 'content_filter' }[stop] ?? (calls.length ? 'tool_calls' : 'stop');
    if (!body.stream) {
      const message = {
        role: 'assistant',
        content: text ?? null,
        reasoning_content: thinking,
        tool_calls: calls.length ? calls : undefined,
      };
      return { json: { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage } };
    }
    const chunk = (fields) => dataEvent({ ...head, object: 'chat.completion.chunk', ...fields });
    const choice = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
    const isXai = body.model.startsWith('grok-');
    const deltas = [
      { role: 'assistant', content: '' },
      ...pieces(thinking ?? '').map((reasoning_content) => ({ reasoning_content })),
      ...pieces(text ?? '', chunks).map((content) => ({ content })),
      // xAI sends each call in one piece.
      ...(isXai ? calls : []).map((call, index) => ({ tool_calls: [{ index, ...call }] })),
      ...(isXai ? [] : calls).flatMap((call, index) => [
        { tool_calls: [{ index, ...call, function: { ...call.function, arguments: '' } }] },
        ...pieces(call.function.arguments).map((piece) => ({
          tool_calls: [{ index, function: { arguments: piece } }],
        })),
      ]),
    ];
    return {
      events: deltas.map((delta) => choice(delta)),
      closing: [
        choice({}, finish_reason),
        ...(url.startsWith('/openai/') ? [chunk({ choices: [], x_groq: { usage } })] : []),
        ...(body.stream_options?.include_usage ? [chunk({ choices: [], usage })] : []),
        'data: [DONE]\n\n',
      ],
      failure: dataEvent(openaiError({ status: 500, message: 'The server had an error.' })),
    };
  },
};
