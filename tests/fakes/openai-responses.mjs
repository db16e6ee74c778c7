// The OpenAI Responses API.
import { automaticUsage } from './prompt-cache.mjs';
import { checkImages, checkOpenaiTools } from './tool-rules.mjs';
import { countTokens, demand, namedEvent, newId, outputTokens, pieces, seal, unseal } from './wire.mjs';

export const openaiError = ({ status, code, message }) => ({
  error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: null, code: code ?? null },
});

export const demandFits = (parts, limit) =>
  demand(countTokens(parts) <= limit, 'Your input exceeds the context window of this model.', {
    code: 'context_length_exceeded',
  });

const inputItems = ({ input }) => (typeof input === 'string' ? [{ role: 'user', content: input }] : input);
const conversationItems = (body, stored) => [...(stored.get(body.previous_response_id) ?? []), ...inputItems(body)];
const promptParts = ({ request: { body }, stored }) => [
  body.tools ?? [],
  body.instructions ?? '',
  ...conversationItems(body, stored).map(({ id, status, ...item }) => item),
];

function checkItems(items) {
  const open = new Set();
  for (const item of items) {
    if (/^(function|custom_tool)_call$/.test(item.type)) open.add(item.call_id);
    if (/^(function|custom_tool)_call_output$/.test(item.type)) {
      demand(open.delete(item.call_id), `No tool call found for function call output with call_id ${item.call_id}.`);
    }
    if (item.type === 'item_reference' || (item.type === 'reasoning' && !item.encrypted_content)) {
      demand(false, `Item with id '${item.id}' not found. Items are not persisted when \`store\` is set to false.`, {
        status: 404,
      });
    }
    if (item.type === 'reasoning') {
      demand(unseal(item.encrypted_content), `The encrypted content for item ${item.id} could not be verified.`, {
        code: 'invalid_encrypted_content',
      });
    }
    for (const { type } of item.role && Array.isArray(item.content) ? item.content : []) {
      const allowed = item.role === 'assistant' ? /^(output_text|refusal)$/ : /^input_/;
      demand(allowed.test(type), `Invalid value: '${type}' in a message of role '${item.role}'.`);
    }
  }
  demand(open.size === 0, `No tool output found for function call ${[...open][0]}.`);
}

function outputItems(body, { thinking, text, tools = [] }) {
  const encrypted = body.include?.includes('reasoning.encrypted_content');
  const reasoning = () => ({
    type: 'reasoning',
    id: newId('rs'),
    summary: thinking ? [{ type: 'summary_text', text: thinking }] : [],
    ...(encrypted && { encrypted_content: seal(newId('thought')) }),
  });
  const status = 'completed';
  const content = [{ type: 'output_text', text, annotations: [] }];
  return [
    ...(thinking === undefined ? [] : [reasoning()]),
    ...(text ? [{ type: 'message', id: newId('msg'), status, role: 'assistant', content }] : []),
    ...tools.map(({ id: call_id = newId('call'), name, namespace, input }) =>
      typeof input === 'string'
        ? { type: 'custom_tool_call', id: newId('ctc'), status, call_id, name, namespace, input }
        : {
            type: 'function_call',
            id: newId('fc'),
            status,
            call_id,
            name,
            namespace,
            arguments: JSON.stringify(input),
          },
    ),
  ];
}

function* itemEvents(item, output_index, count) {
  const at = { item_id: item.id, output_index };
  const added = (empty) => ['output_item.added', { output_index, item: { ...item, ...empty } }];
  function* stream(name, field, whole, place) {
    for (const delta of pieces(whole, count)) yield [`${name}.delta`, { ...at, ...place, delta }];
    yield [`${name}.done`, { ...at, ...place, [field]: whole }];
  }
  function* streamPart(partName, textName, part, place) {
    yield [`${partName}.added`, { ...at, ...place, part: { ...part, text: '' } }];
    yield* stream(textName, 'text', part.text, place);
    yield [`${partName}.done`, { ...at, ...place, part }];
  }
  if (item.type === 'reasoning') {
    yield added({ summary: [] });
    for (const part of item.summary)
      yield* streamPart('reasoning_summary_part', 'reasoning_summary_text', part, { summary_index: 0 });
  } else if (item.type === 'message') {
    yield added({ status: 'in_progress', content: [] });
    yield* streamPart('content_part', 'output_text', item.content[0], { content_index: 0 });
  } else if (item.type === 'function_call') {
    yield added({ status: 'in_progress', arguments: '' });
    yield* stream('function_call_arguments', 'arguments', item.arguments);
  } else {
    yield added({ status: 'in_progress', input: '' });
    yield* stream('custom_tool_call_input', 'input', item.input);
  }
  yield ['output_item.done', { output_index, item }];
}

export const responses = {
  name: 'responses',
  path: /\/responses$/,
  error: openaiError,
  check(call) {
    const {
      request: { body },
      stored,
      contextTokens,
    } = call;
    demand(typeof body.model === 'string', "Missing required parameter: 'model'.");
    demand(Array.isArray(inputItems(body)), "Missing required parameter: 'input'.");
    demand(
      !body.previous_response_id || stored.has(body.previous_response_id),
      `Previous response with id '${body.previous_response_id}' not found.`,
    );
    demand((body.max_output_tokens ?? 16) >= 16, "Invalid 'max_output_tokens': expected a value >= 16.");
    checkItems(conversationItems(body, stored));
    checkOpenaiTools(body.tools?.filter(({ type }) => type === 'function') ?? []);
    checkImages(body.input);
    demandFits(promptParts(call), contextTokens);
  },
  usage: (call, answer) => automaticUsage(call, promptParts(call), answer, outputTokens(answer)),
  answer({ body, at, usage: { input, cacheRead, output: generated } }, answer, stored) {
    const output = outputItems(body, answer);
    const reason = { length: 'max_output_tokens', refusal: 'content_filter' }[answer.stop];
    const begun = {
      id: newId('resp'),
      object: 'response',
      created_at: Math.floor(at / 1000),
      model: body.model,
      status: 'in_progress',
      output: [],
      error: null,
      incomplete_details: null,
      usage: null,
    };
    const response = {
      ...begun,
      status: reason ? 'incomplete' : 'completed',
      incomplete_details: reason ? { reason } : null,
      output,
      usage: {
        input_tokens: input + cacheRead,
        input_tokens_details: { cached_tokens: cacheRead },
        output_tokens: generated,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: input + cacheRead + generated,
      },
    };
    if (body.store !== false)
      stored.set(response.id, [
        ...conversationItems(body, stored),
        ...output.filter(({ type }) => type !== 'reasoning'),
      ]);
    if (!body.stream) return { json: response };
    let sequence = 0;
    const event = ([type, data]) => namedEvent(`response.${type}`, { sequence_number: sequence++, ...data });
    const failed = { ...begun, status: 'failed', error: { code: 'server_error', message: 'The server had an error.' } };
    return {
      events: [
        ['created', { response: begun }],
        ['in_progress', { response: begun }],
        ...output.flatMap((item, index) => [...itemEvents(item, index, answer.chunks)]),
      ].map(event),
      closing: [event([response.status, { response }])],
      failure: event(['failed', { response: failed }]),
    };
  },
};
