// Google's generateContent and streamGenerateContent.
import { automaticUsage } from './prompt-cache.mjs';
import { checkGeminiTools, checkImages } from './tool-rules.mjs';
import { countTokens, dataEvent, demand, newId, outputTokens, pieces, seal, unseal } from './wire.mjs';

const STATUSES = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
};
const FOREIGN_HISTORY = 'skip_thought_signature_validator';

export const googleError = ({ status, code, message }) => ({
  error: { code: status, message, status: code ?? STATUSES[status] ?? 'INTERNAL' },
});

const promptParts = (body) => [body.tools ?? [], body.systemInstruction ?? '', ...body.contents];
const partsWith = (content, field) => content?.parts.filter((part) => part[field]) ?? [];

function checkContents(contents) {
  for (const [at, content] of contents.entries()) {
    demand(content.parts?.length > 0, `contents[${at}].parts must not be empty.`);
    demand(['user', 'model', undefined].includes(content.role), 'Please use a valid role: user, model.');
  }
  const turnStart = contents.findLastIndex(
    (content) => content.role !== 'model' && !partsWith(content, 'functionResponse').length,
  );
  for (const [at, content] of [...contents, undefined].entries()) {
    demand(
      partsWith(content, 'functionResponse').length === partsWith(contents[at - 1], 'functionCall').length,
      'Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.',
    );
    const [first] = partsWith(content, 'functionCall');
    // Only the calls of the current turn must be signed.
    demand(
      at < turnStart || !first || first.thoughtSignature,
      `Function call is missing a thought_signature in functionCall parts, position ${at}.`,
    );
    for (const { thoughtSignature } of partsWith(content, 'thoughtSignature')) {
      demand(thoughtSignature === FOREIGN_HISTORY || unseal(thoughtSignature), 'Corrupted thought signature.');
    }
  }
}

export const gemini = {
  name: 'gemini',
  path: /\/models\/(?<model>[^/:]+):(generateContent|streamGenerateContent)$/,
  error: googleError,
  check({ request: { body }, contextTokens }) {
    demand(Array.isArray(body.contents) && body.contents.length > 0, 'contents is not specified');
    checkContents(body.contents);
    checkGeminiTools(body.tools);
    checkImages(body.contents, ['image/png', 'image/jpeg', 'image/webp']);
    const tokens = countTokens(promptParts(body));
    demand(
      tokens <= contextTokens,
      `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${contextTokens}).`,
    );
  },
  usage: (call, answer) => automaticUsage(call, promptParts(call.request.body), answer, outputTokens(answer)),
  answer({ url, model, usage: { input, cacheRead, output } }, { thinking, text, tools = [], stop, chunks }) {
    const streamed = url.includes(':streamGenerateContent');
    const responseId = newId('gen');
    const parts = [
      ...(thinking ? [{ text: thinking, thought: true }] : []),
      ...pieces(text ?? '', streamed ? chunks : 1).map((text) => ({ text })),
      // Among parallel calls only the first is signed.
      ...tools.map(({ name, input }, index) => ({
        functionCall: { name, args: input },
        ...(index === 0 && { thoughtSignature: seal(responseId) }),
      })),
    ];
    const chunk = (parts, finishReason) => ({
      candidates: [{ index: 0, content: { role: 'model', parts }, finishReason }],
      usageMetadata: {
        promptTokenCount: input + cacheRead,
        ...(cacheRead > 0 && { cachedContentTokenCount: cacheRead }),
        ...(finishReason && { candidatesTokenCount: output }),
        totalTokenCount: input + cacheRead + (finishReason ? output : 0),
      },
      modelVersion: model,
      responseId,
    });
    const finishReason = { length: 'MAX_TOKENS', refusal: 'SAFETY' }[stop] ?? 'STOP';
    if (!streamed) return { json: chunk(parts, finishReason) };
    return {
      events: parts.map((part) => dataEvent(chunk([part]))),
      closing: [dataEvent(chunk([{ text: '' }], finishReason))],
      failure: dataEvent(googleError({ status: 503, message: 'The model is overloaded.' })),
    };
  },
};
